package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

func (a *app) callerCommands() []*cobra.Command {
	return []*cobra.Command{a.beginCommand(), a.attemptCommand(), a.reportCommand()}
}

func (a *app) beginCommand() *cobra.Command {
	var request requestFlags
	command := &cobra.Command{
		Use: "begin DEST PATH", Short: "Record a write that you will send yourself",
		Long: `Record a write that your own program sends. Without --key, one is struck for you.
Ask with "attempt" before each send, and "report" after it. indoubt checks the write and never sends it.`,
		Example: `  indoubt begin orders /refunds -d @refund.json --json`,
		Args:    cobra.ExactArgs(2), ValidArgsFunction: firstArgument(a.completeDestination),
		RunE: func(command *cobra.Command, args []string) error {
			write, err := a.readWrite(command, &request, args)
			if err != nil {
				return err
			}
			operations, err := a.connect(command.Context())
			if err != nil {
				return err
			}
			intent, err := operations.Begin(command.Context(), write)
			if err != nil {
				return err
			}
			return output(a, intent, func() {
				a.say("%s", headline(intent))
				a.say("key: %s", intent.Key)
			})
		},
	}
	request.addTo(command)
	return command
}

func (a *app) attemptCommand() *cobra.Command {
	var data []string
	command := &cobra.Command{
		Use: "attempt ID -d DATA", Short: "Ask for leave to send a begun write once",
		Long:    `Ask for leave to send a begun write once, with its original key and bytes. Send only if this exits 0, and before send_by.`,
		Example: `  indoubt attempt 7 -d @refund.json --json`,
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.completeIntent(queue.Queued, queue.Unknown),
		RunE: a.onIntent(func(ctx context.Context, operations service.Operations, id queue.ID, _ []string) error {
			body, err := a.readData(data)
			if err != nil {
				return err
			}
			leave, err := operations.Attempt(ctx, id, body)
			if err != nil {
				return err
			}
			return output(a, leave, func() {
				a.say("intent %d: make attempt %d by %s", leave.ID, leave.Attempt, localTime(leave.SendBy.Time))
				a.say("key: %s", leave.Key)
			})
		}),
	}
	addDataFlag(command, &data)
	return command
}

func (a *app) reportCommand() *cobra.Command {
	var report service.Report
	command := &cobra.Command{
		Use: "report ID success|uncertain|reject", Short: "Say how your own attempt ended",
		Example: `  indoubt report 7 success --remote-id re_1182
  indoubt report 7 uncertain --attempt 2`,
		Args: cobra.ExactArgs(2),
		ValidArgsFunction: func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 1 {
				return []string{string(queue.Success), string(queue.Uncertain), string(queue.Reject)}, cobra.ShellCompDirectiveNoFileComp
			}
			return a.completeIntent(queue.Sending, queue.Unknown, queue.Review)(command, args, typed)
		},
		RunE: a.onIntent(func(ctx context.Context, operations service.Operations, id queue.ID, args []string) error {
			report.ID, report.Outcome = id, queue.Report(args[0])
			return a.printIntent(operations.Report(ctx, report))
		}),
	}
	command.Flags().IntVar(&report.Attempt, "attempt", 0, "the attempt's `number` (default: the latest)")
	command.Flags().StringVar(&report.RemoteID, "remote-id", "", "the `id` that the publisher gave the record")
	return command
}
