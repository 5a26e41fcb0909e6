package secrets

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
)

const (
	secretService   = "org.freedesktop.secrets"
	servicePath     = "/org/freedesktop/secrets"
	loginCollection = dbus.ObjectPath(servicePath + "/collection/login")
	loginPassword   = "correct horse"
)

// busConfig lists no service folders, so the bus can start nothing: no prompter, and no keyring but ours.
const busConfig = `<busconfig><type>session</type><listen>unix:path=%s</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`

// session is a private bus and home, which no real keyring can be reached from.
type session struct {
	t    *testing.T
	home string
	bus  *dbus.Conn
}

func startSession(t *testing.T) *session {
	t.Helper()
	for _, program := range []string{"dbus-daemon", "gnome-keyring-daemon"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "true" {
			t.Fatal(err)
		} else if err != nil {
			t.Skipf("%v; `make test` installs it", err)
		}
	}
	home, err := os.MkdirTemp("", "keyring") // t.TempDir may be too long for a socket
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	s, config := &session{t: t, home: home}, filepath.Join(home, "bus.conf")
	must(t, os.WriteFile(config, fmt.Appendf(nil, busConfig, home+"/bus"), 0o600))
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+home+"/bus")

	daemon := exec.Command("dbus-daemon", "--nofork", "--print-address", "--config-file", config)
	printed, err := daemon.StdoutPipe()
	must(t, err)
	s.run(daemon)
	_, err = bufio.NewReader(printed).ReadString('\n')
	must(t, err)
	s.bus, err = dbus.ConnectSessionBus()
	must(t, err)
	shared, err := dbus.SessionBus()
	must(t, err)
	t.Cleanup(func() { _, _ = s.bus.Close(), shared.Close() })
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *session) run(command *exec.Cmd) {
	command.Env = []string{"HOME=" + s.home, "XDG_RUNTIME_DIR=" + s.home, "DBUS_SESSION_BUS_ADDRESS=" + os.Getenv("DBUS_SESSION_BUS_ADDRESS")}
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(s.t, command.Start())
	s.t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
}

func (s *session) startKeyring() {
	daemon := exec.Command("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	daemon.Stdin = strings.NewReader(loginPassword)
	s.run(daemon)
	s.eventually("the keyring starts", systemKeyring{}.Unlocked)
}

func (s *session) eventually(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatal("timed out before " + what)
		}
	}
}

func (s *session) lock() {
	must(s.t, s.bus.Object(secretService, servicePath).Call("org.freedesktop.Secret.Service.Lock", 0, []dbus.ObjectPath{loginCollection}).Err)
}

// unlock gives the password as a person would, but without a prompt.
func (s *session) unlock() {
	service := s.bus.Object(secretService, servicePath)
	var output dbus.Variant
	var transfer dbus.ObjectPath
	must(s.t, service.Call("org.freedesktop.Secret.Service.OpenSession", 0, "plain", dbus.MakeVariant("")).Store(&output, &transfer))
	password := struct {
		Session           dbus.ObjectPath
		Parameters, Value []byte
		ContentType       string
	}{transfer, nil, []byte(loginPassword), "text/plain"}
	must(s.t, service.Call("org.gnome.keyring.InternalUnsupportedGuiltRiddenInterface.UnlockWithMasterPassword", 0, loginCollection, password).Err)
}

func (s *session) newStore() *Store { return New(Options{Scope: s.home, Deadline: time.Minute}) }

func TestGnomeKeyringUnlocked(t *testing.T) {
	s := startSession(t)
	s.startKeyring()
	store := s.newStore()
	wantFailure(t, store, "keyring", "indoubt secret set orders")
	for _, value := range []string{token, "pässwörd 鍵", strings.Repeat("k", MaxKeyringSize)} {
		must(t, store.Write(t.Context(), "orders", value))
		wantSecret(t, store, "keyring", value)
		wantSecret(t, s.newStore(), "keyring", value)
	}
}

func TestGnomeKeyringLockedThenUnlocked(t *testing.T) {
	s := startSession(t)
	s.startKeyring()
	earlier := s.newStore()
	must(t, earlier.Write(t.Context(), "orders", token))
	s.lock()

	wantSecret(t, earlier, "keyring", token)
	store := s.newStore()
	wantFailure(t, store, "keyring", "the keyring is locked: unlock it")
	if err := store.Write(t.Context(), "orders", "other"); !errors.Is(err, errLocked) {
		t.Fatalf("Write to a locked keyring: %v", err)
	}

	s.unlock()
	s.eventually("the store notices the unlocking", func() bool {
		value, _ := store.Read(t.Context(), "orders", "keyring")
		return value == token
	})
}

func TestABusWithoutAKeyring(t *testing.T) {
	wantFailure(t, startSession(t).newStore(), "keyring", "no keyring runs")
}

func TestNoBus(t *testing.T) {
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path="+t.TempDir()+"/none")
	wantFailure(t, New(Options{Deadline: time.Minute}), "keyring", "no keyring runs")
}

func TestNoBusIsLaunched(t *testing.T) {
	for _, name := range []string{"bus", "dbus-session"} {
		if _, err := os.Stat(fmt.Sprintf("/run/user/%d/%s", os.Getuid(), name)); err == nil {
			t.Skip("without an address, this user's own bus would be found")
		}
	}
	folder := t.TempDir()
	must(t, os.WriteFile(folder+"/dbus-launch", []byte("#!/bin/sh\n: >\"$0.ran\"\n"), 0o700))
	t.Setenv("PATH", folder)
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "")
	wantFailure(t, New(Options{Deadline: time.Minute}), "keyring", "no keyring runs")
	if _, err := os.Stat(folder + "/dbus-launch.ran"); err == nil {
		t.Fatal("dbus-launch was run")
	}
}
