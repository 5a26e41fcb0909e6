package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

const exitCodesHelp = `Exit codes: 0 confirmed; 2 bad input, nothing registered; 3 did not run and will not;
4 may have run; 5 not sent yet, and still to be sent; 6 refused.`

func (a *app) sendCommands() []*cobra.Command {
	return []*cobra.Command{a.sendCommand(), a.waitCommand()}
}

func (a *app) sendCommand() *cobra.Command {
	var request requestFlags
	var patience time.Duration
	command := &cobra.Command{
		Use:   "send DEST PATH --key K",
		Short: "Record a write and send it",
		Long: `Record a write, send it, and return after the first attempt's outcome.
Running it again with the same key is always safe: it finds the same intent.

` + exitCodesHelp,
		Example: `  indoubt send orders /refunds --key refund-1182 -d '{"amount": 4900}'
  indoubt send orders /refunds --key refund-1183 -d @refund.json --wait 2m --json`,
		Args: cobra.ExactArgs(2), ValidArgsFunction: firstArgument(a.completeDestination),
		RunE: func(command *cobra.Command, args []string) error {
			write, err := a.readWrite(command, &request, args)
			if err != nil {
				return err
			}
			operations, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			return a.send(command.Context(), operations, write, patience)
		},
	}
	request.addTo(command)
	command.Flags().Var(durationFlag{&patience}, "wait", "wait this long for a verdict or review")
	return command
}

func (a *app) send(ctx context.Context, operations service.Operations, write service.Write, patience time.Duration) error {
	registered, err := operations.Submit(ctx, write)
	if errors.Is(err, service.ErrGone) || errors.Is(err, context.Canceled) {
		return inDoubt(err, "run the same command again, with the same key")
	} else if err != nil {
		return err
	}
	wait := service.Wait{ID: registered.ID, Until: service.UntilOutcome}
	if patience > 0 {
		wait.Until, wait.Timeout = service.UntilVerdict, patience
	}
	return a.awaitAndTell(ctx, operations, wait, registered.Replay)
}

func (a *app) awaitAndTell(ctx context.Context, operations service.Operations, wait service.Wait, replay bool) error {
	intent, err := operations.Wait(ctx, wait)
	if err != nil {
		return inDoubt(err, fmt.Sprintf("`indoubt show %d` says what is known", wait.ID))
	}
	intent.Replay = replay
	// The exit code matters more than the words, which may have nowhere to go.
	_ = output(a, intent, func() {
		a.say("%s", headline(intent))
		if intent.State == queue.Confirmed && len(intent.Flags) == 0 {
			return
		}
		if detail, err := operations.Show(ctx, intent.ID); err == nil && detail.State == intent.State {
			a.printStory(detail)
		}
	})
	return statusOf(intent.State)
}

func (a *app) waitCommand() *cobra.Command {
	var timeout time.Duration
	command := &cobra.Command{
		Use: "wait ID", Short: "Wait for an intent's verdict, or until it needs a person",
		Long:    "Wait until an intent is settled or in review.\n\n" + exitCodesHelp,
		Example: "  indoubt wait 7 --timeout 5m",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.completeIntent(queue.Queued, queue.Sending, queue.Unknown),
	}
	command.RunE = a.onIntent(func(ctx context.Context, operations service.Operations, id queue.ID, _ []string) error {
		if command.Flags().Changed("timeout") {
			// To the service, zero is no limit.
			timeout = max(timeout, time.Nanosecond)
		}
		return a.awaitAndTell(ctx, operations, service.Wait{ID: id, Timeout: timeout}, false)
	})
	command.Flags().Var(durationFlag{&timeout}, "timeout", "give up after this long (default: never)")
	return command
}
