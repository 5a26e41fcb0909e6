package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

var onTheWire = []queue.State{queue.Unknown, queue.Review, queue.Confirmed, queue.Abandoned, queue.Rejected}

func (a *app) reissueCommand() *cobra.Command {
	var order service.ReissueOrder
	var data []string
	var waiting patience
	command := &cobra.Command{
		Use: "reissue ID --note T", Short: "Make a write anew under another key",
		Long: `Send a new write in the place of an intent: under a new key, with the same path and headers, and the same
or a corrected body. Unless the old one was rejected or has failed, both may run, so that risk must be accepted.
Running it again is safe: a second reissue is refused while the first stands.
Where a second person must approve it, it prints the old intent, sends nothing and exits 0.

` + exitCodesHelp,
		Example: `  indoubt reissue 7 --note "the bank has no trace of it"
  indoubt reissue 8 --note "wrong currency" --key refund-1183-b -d @refund.json`,
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeIntent(onTheWire...),
	}
	command.RunE = a.onIntent(func(ctx context.Context, operations service.Operations, id queue.ID, _ []string) (err error) {
		switch {
		case blank(order.Note):
			return badInput("reissue needs a note for the history: say what you saw, with --note")
		case command.Flags().Changed("key") && order.Key == "":
			return badInput("--key is empty; if it comes from a variable, see that the variable is set")
		}
		order.ID = id
		order.Body, err = a.readData(data)
		if err != nil {
			return err
		}
		return a.reissue(ctx, operations, order, waiting)
	})
	flags := command.Flags()
	flags.StringVarP(&order.Note, "note", "m", "", "your grounds, for the history")
	flags.StringVar(&order.Actor, "as", "", asHelp)
	flags.StringVarP(&order.Key, "key", "k", "", "the new write's key (default: a fresh one)")
	flags.StringArrayVarP(&data, "data", "d", nil, "a corrected `body`, or @FILE, or @- for standard input")
	flags.BoolVar(&order.AcceptDuplicateRisk, "accept-duplicate-risk", false, "send it although the old one may have run")
	flags.Var(versionFlag{&order.IfVersion}, "if-version", "refuse if state or evidence has changed since this version")
	waiting.addTo(command)
	return command
}

func (a *app) reissue(ctx context.Context, operations service.Operations, order service.ReissueOrder, waiting patience) error {
	corrections, err := service.CorrectionsOf(operations)
	if err != nil {
		return err
	}
	fresh, err := corrections.Reissue(ctx, order)
	if errors.Is(err, service.ErrGone) || errors.Is(err, context.Canceled) {
		return inDoubt(err, fmt.Sprintf("`indoubt show %d` says whether it was reissued", order.ID))
	}
	if err != nil {
		return err
	}
	if awaitsApproval(queue.Reissue, fresh) {
		return a.printRequest(fresh)
	}
	return a.awaitAndTell(ctx, operations, waiting.waitFor(fresh.ID), waiting.goal(), false)
}
