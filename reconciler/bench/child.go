package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// self runs this program again with the same options.
func self(args ...string) *exec.Cmd {
	options := []string{"-cache", *cache, fmt.Sprint("-scale=", *scale), fmt.Sprint("-profile=", *profiles)}
	return exec.Command(must(os.Executable()), append(options, args...)...)
}

// child is a process that answers each order with a line, and ends with its input.
type child struct {
	*exec.Cmd
	orders  io.WriteCloser
	answers *bufio.Reader
}

func startChild(command *exec.Cmd) *child {
	command.Stderr = os.Stderr
	started := &child{Cmd: command, orders: must(command.StdinPipe()), answers: bufio.NewReader(must(command.StdoutPipe()))}
	check(command.Start())
	return started
}

func (c *child) answer() string { return strings.TrimSpace(must(c.answers.ReadString('\n'))) }

func (c *child) ask(order string) string {
	must(fmt.Fprintln(c.orders, order))
	return c.answer()
}

func (c *child) close() {
	check(c.orders.Close())
	check(c.Wait())
}
