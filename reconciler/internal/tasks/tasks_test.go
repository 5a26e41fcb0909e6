package tasks

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
)

func TestWaitLastsUntilATaskThatIsRunHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		group := New()
		release, waited := make(chan struct{}), make(chan struct{})
		go group.Run(func() { <-release })
		synctest.Wait()
		group.Stop()
		go func() {
			group.Wait()
			close(waited)
		}()
		synctest.Wait()
		select {
		case <-waited:
			t.Error("Wait returned while a task was running")
		default:
		}
		close(release)
		<-waited
		if group.Run(func() { t.Error("a task ran after Wait") }) {
			t.Error("Run reported that it had run a task after Wait")
		}
	})
}

func TestACallerCannotRecoverFromATasksPanic(t *testing.T) {
	const inChild = "INDOUBT_TEST_PANIC"
	if os.Getenv(inChild) != "" {
		defer func() { _ = recover() }()
		New().Run(failHalfway)
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), inChild+"=1")
	output, err := child.CombinedOutput()
	if err == nil || !strings.Contains(string(output), "half done") || !strings.Contains(string(output), "failHalfway") {
		t.Errorf("the program ended with %v, and printed:\n%s", err, output)
	}
}

func failHalfway() { panic("half done") }
