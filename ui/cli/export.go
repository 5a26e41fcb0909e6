package cli

import (
	"bytes"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/indoubt/indoubt/reconciler/service"
)

func (a *app) exportCommand() *cobra.Command {
	var options service.ExportOptions
	command := &cobra.Command{
		Use: "export", Short: "Write the intents that match, or their history, to standard output",
		Long: `Write the intents that match to standard output, each with its last decision and its request. Such a file can be imported.
A CSV cell that a spreadsheet would run gets a leading '.`,
		Example: `  indoubt export --format csv --state review > review.csv
  indoubt export --format jsonl --history --since 7d`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	command.Flags().StringVar((*string)(&options.Format), "format", string(service.FormatCSV), "csv or jsonl")
	command.Flags().BoolVar(&options.History, "history", false, "one row for each event: who did what, on which evidence")
	completeWords(command, "format", service.FormatCSV, service.FormatJSONLines)
	readFilter := a.addFilterFlags(command)
	command.RunE = a.connected(func(ctx context.Context, operations service.Operations, _ []string) (err error) {
		if options.Filter, err = readFilter(); err != nil {
			return err
		}
		if !a.json {
			_, err = operations.Export(ctx, a.Stdout, options)
			return err
		}
		if command.Flags().Changed("format") && options.Format != service.FormatJSONLines {
			return badInput("--json gives one JSON array, and cannot go with --format %s; leave one out", options.Format)
		}
		array := &jsonArray{to: a.Stdout, before: "["}
		options.Format = service.FormatJSONLines
		if _, err = operations.Export(ctx, array, options); err != nil {
			// The array is left open, so that no script takes a part for the whole.
			a.json = array.before == "["
			return err
		}
		return array.close()
	})
	return command
}

// jsonArray turns JSON Lines into one array as they pass.
type jsonArray struct {
	to io.Writer
	// before is owed ahead of the next byte.
	before string
}

func (j *jsonArray) Write(lines []byte) (int, error) {
	if len(lines) == 0 {
		return 0, nil
	}
	items, ended := bytes.CutSuffix(lines, []byte("\n"))
	_, err := j.to.Write(append([]byte(j.before), bytes.ReplaceAll(items, []byte("\n"), []byte(",\n"))...))
	if j.before = ""; ended {
		j.before = ",\n"
	}
	return len(lines), err
}

func (j *jsonArray) close() error {
	end := "]\n"
	if j.before == "[" {
		end = "[]\n"
	}
	_, err := io.WriteString(j.to, end)
	return err
}
