//go:build unix

package hardship

import (
	"bytes"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/sandbox"
	"github.com/indoubt/indoubt/reconciler/service"
)

func TestBackupWhileRunningAndRestore(t *testing.T) {
	m := newMachine(t, lease)
	m.expect(2, "there is no store", "backup", "copy.db")
	m.queueTwo()
	m.expect(0, "3 intents", "backup", "copy.db")
	m.expect(2, "exists already", "backup", "copy.db")
	m.sendTwo()
	m.send(0, "intent 4", "newer")
	m.expect(6, "indoubt stop", "restore", "copy.db")
	m.stop()

	m.expect(0, "4 intents", "backup", "closed.db")
	m.expect(1, "not running", "status")
	m.expect(2, "there is no file", "restore", "absent.db")
	m.expect(2, "not a sound backup", "restore", m.path("destinations/d.toml"))
	m.expect(0, "keys newer than the copy are gone (1 intent)", "restore", "copy.db")
	m.expect(0, "restored from an older copy", "doctor")
	m.expectReviewed()
	m.expect(2, "no intent 4", "show", "4")
}

func TestAfterARestoreChecksStillProveWhatRan(t *testing.T) {
	m := newMachine(t, lease+check)
	m.queueTwo()
	m.expect(0, "", "backup", "copy.db")
	m.sendTwo()
	m.stop()
	m.succeed(os.RemoveAll(m.home))
	m.expect(0, "2 went to review", "restore", "copy.db")
	m.destination(m.publisher.URL(), lease+check)
	m.serve()
	m.eventually("a check proves intent 2", func() bool { return m.show(2).State == queue.Confirmed })
	m.wire(3)
}

func TestRetentionRemovesOnlyTheBodiesOfSettledIntents(t *testing.T) {
	m := newMachine(t, check)
	m.serve()
	m.send(0, "confirmed", "confirmed")
	m.publisher.Fail(sandbox.Status(400), sandbox.LoseRequest, sandbox.LoseRequest)
	m.send(3, "rejected", "rejected")
	m.send(4, "", "doubtful")
	m.send(4, "", "abandoned")
	m.expect(0, "", "abandon", "4", "--note", "given up")
	m.expect(0, "0 intents", "prune", "--older-than", "1h")
	m.expect(2, "--older-than", "prune")
	history := len(m.show(1).History)

	m.write(m.path("settings.toml"), []byte("[retention]\nbodies = \"soon\"\n"))
	m.expect(1, "settings.toml:2", "doctor")
	m.write(m.path("settings.toml"), []byte("[retention]\nbodies = \"100ms\"\n"))
	m.eventually("the settled lose their bodies", func() bool { return !m.show(1).HasBody && !m.show(2).HasBody })
	m.send(0, "confirmed", "later")
	m.expect(0, "", "confirm", "3", "--note", "seen")
	m.eventually("those that settle later lose theirs", func() bool { return !m.show(5).HasBody && !m.show(3).HasBody })
	if pruned := m.show(1); !m.show(4).HasBody || len(pruned.History) != history+1 || pruned.BodySHA256 != queue.HashBody([]byte(bodyOf("confirmed"))) {
		t.Errorf("an abandoned intent lost its body, or a settled one more than that: %+v", pruned)
	}
	m.send(0, "the key was known", "confirmed")
	m.expect(6, "another body", "send", "d", "/records", "--key", "confirmed", "-d", "{}")
	m.expect(6, "retention", "reopen", "2")
	m.wire(5)

	m.expect(0, "the store went from", "compact")
	if content := must(os.ReadFile(m.store())); bytes.Contains(content, []byte(bodyOf("confirmed"))) || !bytes.Contains(content, []byte(bodyOf("abandoned"))) {
		t.Error("a removed body is still in the file, or a kept one is not")
	}
	m.send(0, "confirmed", "last")
	m.expect(0, "every record and index is sound", "doctor")
}

func TestAnIdleServiceCommitsNothing(t *testing.T) {
	m := newMachine(t, lease)
	m.write(m.path("settings.toml"), []byte("[retention]\nbodies = \"100ms\"\n"))
	m.serve()
	m.send(0, "confirmed", "first")
	m.eventually("the body is removed", func() bool { return !m.show(1).HasBody })
	// Only time can show that nothing happens. Retention's passes are a second apart.
	m.eventually("three seconds pass without a commit", func() bool {
		before := must(os.ReadFile(m.store() + ".mark"))
		time.Sleep(3 * time.Second)
		return bytes.Equal(must(os.ReadFile(m.store()+".mark")), before)
	})
}

func (m *machine) problems(args ...string) string {
	m.t.Helper()
	code, output := m.run(append([]string{"doctor", "--json"}, args...)...)
	var diagnosis service.Diagnosis
	m.succeed(json.Unmarshal([]byte(output), &diagnosis))
	var subjects []string
	for _, each := range diagnosis.Observations {
		if each.Severity == service.SeverityProblem {
			subjects = append(subjects, each.Subject)
		}
	}
	if diagnosis.OK != (code == 0) || diagnosis.OK != (len(subjects) == 0) {
		m.t.Fatalf("exit %d with %s", code, output)
	}
	return strings.Join(subjects, ", ")
}

func TestDoctorFindsEachProblemWithTheServiceOrWithout(t *testing.T) {
	for name, running := range map[string]bool{"running": true, "stopped": false} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, lease)
			bus, calls := must(net.Listen("unix", filepath.Join(m.folder, "bus"))), new(atomic.Int64)
			defer func() { _ = bus.Close() }()
			go func() {
				for connection, err := bus.Accept(); err == nil; connection, err = bus.Accept() {
					calls.Add(1)
					_ = connection.Close()
				}
			}()
			if running {
				m.serve()
			}
			expect := func(want string, args ...string) {
				t.Helper()
				if got := m.problems(args...); got != want {
					t.Errorf("the problems are %q, want %q", got, want)
				}
			}
			expect("")
			m.publisher.SetClockAhead(time.Hour)
			expect("clock")
			m.publisher.Close()
			expect("destination d")
			expect("", "--local")
			m.destination(m.publisher.URL(), "windw = 1\n")
			expect("destination d", "--local")
			m.destination(m.publisher.URL(), "[auth]\ntype = \"bearer\"\nsecret = \"env:UNSET\"\n")
			expect("destination d", "--local")
			if calls.Load() > 0 {
				t.Error("the keyring was reached, though no destination uses it")
			}
			m.destination(m.publisher.URL(), "[auth]\ntype = \"bearer\"\n")
			expect("keyring, destination d", "--local")
			if _, err := os.Stat(m.store()); (err == nil) != running {
				t.Errorf("the store: %v", err)
			}
			m.wire(0)
		})
	}
}

func TestACrashIsWrittenToTheHome(t *testing.T) {
	m := newMachine(t, lease)
	m.serve()
	m.kill(syscall.SIGABRT)
	if crash := must(os.ReadFile(m.path("indoubt.crash.log"))); !bytes.Contains(crash, []byte("goroutine ")) {
		t.Errorf("the crash log holds %q", crash)
	}
	for line := range bytes.Lines(must(os.ReadFile(m.path("indoubt.log")))) {
		if !json.Valid(line) {
			t.Errorf("the log holds %q", line)
		}
	}
}
