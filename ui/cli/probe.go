package cli

import (
	"bufio"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/indoubt/indoubt/reconciler/service"
)

func (a *app) probeCommands() []*cobra.Command {
	var order service.ProbeOrder
	var data, otherData []string
	var consent bool
	command := &cobra.Command{
		Use: "probe DEST", Short: "Find out, with real writes, whether a publisher honours keys",
		Long: `Accepting a key is not honouring it. A probe sends one test write twice under one key and once with
another body, runs the check, and reports what the publisher did. It leaves real records there, and lists them.
If the key is ignored, the destination gives no lease from then on. Exits 0 only if the key is honoured.`,
		Example: `  indoubt probe payments
  indoubt probe orders --path /notes -d '{"text": "a"}' --other-data '{"text": "b"}' --measure 10m --yes`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: firstArgument(a.completeDestination),
		RunE: a.connected(func(ctx context.Context, operations service.Operations, args []string) (err error) {
			order.Destination = args[0]
			if order.Body, err = a.readData(data); err != nil {
				return err
			}
			if order.OtherBody, err = a.readData(otherData); err != nil {
				return err
			}
			if !consent {
				if err := a.askProbeConsent(ctx, order.Destination); err != nil {
					return err
				}
			}
			result, err := operations.Probe(ctx, order)
			if err == nil {
				err = output(a, result, func() { a.printProbe(order.Destination, result) })
			}
			if err == nil && result.Verdict != service.Honoured {
				return exitFailed
			}
			return err
		}),
	}
	flags := command.Flags()
	flags.StringVar(&order.Path, "path", "", "where to write (default: the profile's test write)")
	addDataFlag(command, &data)
	flags.StringArrayVar(&otherData, "other-data", nil, "the second `body`, or @FILE")
	flags.Var(durationFlag{&order.MeasureUpTo}, "measure", "repeat at growing gaps for this long, to measure the window")
	flags.BoolVarP(&consent, "yes", "y", false, "consent to the real writes without being asked")
	return []*cobra.Command{command}
}

func (a *app) askProbeConsent(ctx context.Context, name string) error {
	refusal := badInput("a probe writes for real to %s; consent with --yes", name)
	if _, isTerminal := a.terminalInput(); !isTerminal {
		return refusal
	}
	answer, _ := a.ask(ctx, "A probe leaves real test records at the publisher. Go on? [y/N] ", func() (string, error) {
		return bufio.NewReader(a.Stdin).ReadString('\n')
	})
	if answer = strings.ToLower(answer); answer != "y" && answer != "yes" {
		return refusal
	}
	return nil
}

func (a *app) printProbe(name string, result service.ProbeResult) {
	a.say("%s: %s", name, result.Verdict)
	for _, finding := range result.Findings {
		a.say("  %s", finding)
	}
	if len(result.Records) > 0 {
		a.say("  Records left there: %s", strings.Join(result.Records, ", "))
	}
}
