package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

type describedEntry string

func (e describedEntry) Install(context.Context) (string, error) {
	return "installed " + string(e), nil
}

func (e describedEntry) Uninstall(context.Context) (string, error) {
	return "", errors.New("cannot remove " + string(e))
}

func TestServiceCommandsActOnTheHomesOwnEntry(t *testing.T) {
	t.Setenv("INDOUBT_HOME", "")
	usual, other := t.TempDir(), t.TempDir()
	program := Program{
		DefaultHome: func() (string, error) { return usual, nil },
		Autostart: AutostartHooks{Entry: func(serving Serving, isDefault bool) (LoginEntry, error) {
			return describedEntry(fmt.Sprint(serving.Home, " ", isDefault, " ", serving.Gateway)), nil
		}},
	}
	for _, each := range []struct {
		args  []string
		code  int
		words string
	}{
		{[]string{"service", "install"}, 0, "installed " + usual + " true"},
		{[]string{"service", "install", "--home", usual + "/"}, 0, "installed " + usual + " true"},
		{[]string{"service", "install", "--home", other}, 0, "installed " + other + " false"},
		{[]string{"service", "install", "--gateway", ":8787"}, 0, "installed " + usual + " true :8787"},
		{[]string{"service", "install", "--json"}, 0, `{"installed":true,`},
		{[]string{"service", "uninstall"}, 1, "cannot remove"},
		{[]string{"service", "instal"}, 2, "unknown command"},
	} {
		if code, stdout, stderr := runHooked(t, program, each.args...); code != each.code || !strings.Contains(stdout+stderr, each.words) {
			t.Errorf("%v: exit %d, %q, %q", each.args, code, stdout, stderr)
		}
	}
}
