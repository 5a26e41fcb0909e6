package cli

import (
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/service"
)

// requestFlags describes a write as curl would.
type requestFlags struct {
	write   service.Write
	data    []string
	headers []string
}

func (f *requestFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.write.Key, "key", "k", "", "the write's name, such as refund-1182; a repeat must give the same one")
	flags.StringVarP(&f.write.Method, "method", "X", "", "the HTTP method (default POST)")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "a header as 'Name: value'; never a credential")
	flags.Var(timeFlag{value: &f.write.NotAfter}, "not-after", "the last time to send: a time, or a length of time from now")
	addDataFlag(command, &f.data)
}

func addDataFlag(command *cobra.Command, data *[]string) {
	command.Flags().StringArrayVarP(data, "data", "d", nil, "the exact `body`, or @FILE, or @- for standard input")
}

// readWrite takes the arguments DEST PATH.
func (a *app) readWrite(command *cobra.Command, flags *requestFlags, args []string) (service.Write, error) {
	write := flags.write
	write.Destination, write.Path = args[0], args[1]
	if command.Flags().Changed("key") && write.Key == "" {
		return write, badInput("--key is empty; if it comes from a variable, see that the variable is set")
	}
	for _, line := range flags.headers {
		name, value, found := strings.Cut(line, ":")
		if !found {
			// The text is not repeated, in case it is a secret.
			return write, badInput("a header has no colon; write -H 'Name: value'")
		}
		write.Headers = append(write.Headers, queue.Header{Name: name, Value: strings.Trim(value, " \t")})
	}
	var err error
	if write.Body, err = a.readData(flags.data); err != nil {
		return write, err
	}
	return write, write.Validate()
}

func (a *app) readData(data []string) ([]byte, error) {
	if len(data) == 0 {
		return nil, nil
	}
	if len(data) > 1 {
		return nil, badInput("the body is given %d times; give it once, whole", len(data))
	}
	path, isFile := strings.CutPrefix(data[0], "@")
	if !isFile {
		return []byte(data[0]), nil
	}
	source := a.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, badInput("cannot read the body: %v; give a file that exists, or the body itself", err)
		}
		defer func() { _ = file.Close() }()
		source = file
	}
	body, err := io.ReadAll(io.LimitReader(source, service.BodyBytesMax+1))
	if err != nil {
		return nil, badInput("cannot read the body: %v", err)
	}
	return body, service.Write{Body: body}.Validate()
}
