package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

const fieldWidth = 60

func (a *app) showCommand() *cobra.Command {
	var bodyOnly bool
	command := &cobra.Command{
		Use: "show ID", Short: "Show an intent with its evidence and history",
		Example: "  indoubt show 7\n  indoubt show 7 --body > refund.json",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.completeIntent(),
		RunE: a.onIntent(func(ctx context.Context, operations service.Operations, id queue.ID, _ []string) error {
			if bodyOnly {
				return a.printBody(ctx, operations, id)
			}
			detail, err := operations.Show(ctx, id)
			if err != nil {
				return err
			}
			return output(a, detail, func() {
				a.printDetail(detail)
				if detail.Approval != nil || a.mayDecide(ctx, operations) {
					a.printChoices(detail)
				}
			})
		}),
	}
	command.Flags().BoolVar(&bodyOnly, "body", false, "print only the body: exactly, unless to a terminal")
	return command
}

func (a *app) printBody(ctx context.Context, operations service.Operations, id queue.ID) error {
	body, err := operations.Body(ctx, id)
	switch {
	case err != nil:
		return err
	case a.json:
		return printJSON(a.Stdout, map[string][]byte{"body": body})
	}
	return a.printBytes(body)
}

// printBytes is exact, unless a terminal would obey what it prints.
func (a *app) printBytes(body []byte) error {
	if !writesToTerminal(a.Stdout) {
		_, err := a.Stdout.Write(body)
		return err
	}
	for line := range strings.Lines(string(body)) {
		a.say("%s", strings.TrimSuffix(line, "\n"))
	}
	return nil
}

func writesToTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

func (a *app) printStory(detail service.Detail) {
	for _, sentence := range detail.Story {
		a.say("  %s", sentence)
	}
}

func (a *app) printDetail(detail service.Detail) {
	a.say("%s", headline(detail.Intent))
	a.printStory(detail)
	a.say("")
	fields := a.table()
	for _, field := range [][2]string{
		{"summary", detail.Summary}, {"destination", detail.Destination}, {"request", detail.Method + " " + detail.URL},
		{"amount", amountInWords(detail.Amount)},
		{"key", string(detail.Key)}, {"key on the wire", string(detail.WireKey)}, {"reference", string(detail.Reference)},
		{"body", fmt.Sprintf("%d bytes, SHA-256 %s", detail.BodySize, detail.BodySHA256)},
		{"lease", leaseInWords(detail.Intent)}, {"not after", localTime(detail.NotAfter.Time)}, {"link", string(detail.Link)},
		{"outcome", outcomeInWords(detail.Intent)}, {"sender", detail.Sender}, {"owner", detail.Owner},
		{"version", fmt.Sprint(detail.Version)},
	} {
		if field[1] != "" {
			fields.row(field[0], field[1])
		}
	}
	fields.flush()
	a.printAnswerStart(detail.ID, detail.Answer)
	for _, record := range detail.Found {
		a.printRecord(detail.Evidence, record)
	}
	a.say("")
	history := a.table("TIME", "ACTOR", "EVENT", "STATE", "GROUNDS")
	for _, event := range detail.History {
		if event.Bulk != 0 {
			event.Grounds += fmt.Sprintf(" (bulk action %d)", event.Bulk)
		}
		history.row(localTime(event.At), event.Actor, string(event.Kind), string(event.State), event.Grounds)
	}
	history.flush()
}

func outcomeInWords(intent service.Intent) string {
	if intent.OutcomeStatus == "" {
		return string(intent.Outcome)
	}
	return fmt.Sprintf("%s (%s)", intent.Outcome, intent.OutcomeStatus)
}

func (a *app) printRecord(grade queue.Grade, record queue.Record) {
	a.say("")
	a.say("%s", strings.TrimSpace(fmt.Sprintf("%s: record %s %s", grade, record.ID, record.Link)))
	a.printSource(record.Source)
	if len(record.Fields) == 0 {
		return
	}
	fields := a.table("  FIELD", "SENT", "FOUND", "SAME")
	for _, field := range record.Fields {
		same := map[bool]string{true: "yes", false: "NO"}[field.Same]
		fields.row("  "+field.Name, queue.Shorten(field.Sent, fieldWidth), queue.Shorten(field.Found, fieldWidth), same)
	}
	fields.flush()
}

func (a *app) printSource(source queue.Source) {
	switch source.Kind {
	case queue.FromStatement:
		a.say("  from %s (SHA-256 %s)", source.Describe(), source.SHA256)
	case queue.FromWebhook:
		a.say("  from %s", source.Describe())
	case queue.FromCheck:
		a.say("  from a check: %s", source.URL)
	}
}

func (a *app) printChoices(detail service.Detail) {
	var actions []queue.Action
	switch {
	case detail.Approval != nil:
		a.printApproval(detail)
		return
	case detail.State.Decidable():
		actions = []queue.Action{queue.Confirm, queue.OrderRetry, queue.Abandon, queue.MarkRejected, queue.Cancel}
	case slices.Contains(detail.Flags, queue.Disputed):
		actions = []queue.Action{queue.Dispute, queue.Acknowledge}
	case slices.Contains(detail.Flags, queue.Failed):
		actions = []queue.Action{queue.Reissue, queue.Acknowledge}
	case detail.State == queue.Rejected && detail.ReissuedAs == nil:
		actions = []queue.Action{queue.Reissue}
	default:
		return
	}
	a.say("")
	for _, action := range actions {
		choice, possible := detail.Choice(action)
		if !possible {
			continue
		}
		line := fmt.Sprintf("indoubt %s %d --if-version %d", action, detail.ID, detail.Version)
		if choice.Risky {
			line += " --accept-duplicate-risk"
		}
		if action.NeedsNote() {
			line += " --note '...'"
		}
		a.say("%s", line)
		a.say("  %s", choice.Consequence)
		if choice.Approval != "" {
			a.say("  It needs a second person, because %s.", choice.Approval)
		}
	}
}

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use: "check ID", Short: "Read back now; this never writes to the publisher",
		Example: "  indoubt check 7",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.completeIntent(onTheWire...),
		RunE: a.onIntent(func(ctx context.Context, operations service.Operations, id queue.ID, _ []string) error {
			intent, err := operations.Check(ctx, id)
			if err != nil {
				return err
			}
			return output(a, intent, func() {
				a.say("%s", headline(intent))
				detail, err := operations.Show(ctx, id)
				if err != nil {
					return
				}
				if detail.Outcome != "" {
					a.printStory(detail)
				} else if len(detail.Checks) > 0 {
					last := detail.Checks[len(detail.Checks)-1]
					told := strings.TrimSpace(fmt.Sprintf("%s %s", last.Searched, last.Trouble))
					a.say("  %s", strings.TrimSpace(fmt.Sprintf("%s: %s", last.Grade, told)))
				}
			})
		}),
	}
}
