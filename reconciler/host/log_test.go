package host

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"
	"time"
)

func TestTheLogIsRotatedAndBounded(t *testing.T) {
	home := t.TempDir()
	t.Setenv(levelVariable, "nonsense")
	log, closeLog := openLog(home)
	t.Cleanup(func() { _ = debug.SetCrashOutput(nil, debug.CrashOptions{}) })
	log.Debug("not at this level")
	for range (logsKept + 3) * logMegabytes * 4 {
		log.Info("filler", "text", strings.Repeat("a", 256<<10))
	}
	log.Info("the last line")
	closeLog()
	current, err := os.ReadFile(filepath.Join(home, logFile))
	if err != nil || len(current) > logMegabytes<<20 || !strings.Contains(string(current), `"msg":"the last line"`) {
		t.Fatalf("the log has %d bytes: %v", len(current), err)
	}
	// Old files are removed in the background.
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		old, _ := filepath.Glob(filepath.Join(home, "indoubt-*.log"))
		if len(old) == logsKept {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the old logs are %v", old)
		}
	}
}
