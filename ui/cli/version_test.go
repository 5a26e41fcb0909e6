package cli

import (
	"runtime/debug"
	"strings"
	"testing"
)

func TestVersionSaysWhatTheProgramIs(t *testing.T) {
	line := describeBuild("1.2.0", []debug.BuildSetting{
		{Key: "-tags", Value: "netgo,headless"}, {Key: "vcs.revision", Value: "0123456789abcdef"}, {Key: "vcs.modified", Value: "true"},
	}).String()
	if !strings.HasPrefix(line, "indoubt 1.2.0 (headless build, ") || !strings.HasSuffix(line, ", commit 0123456789ab+dirty)") {
		t.Error(line)
	}
	if line := describeBuild("1.2.0", nil).String(); !strings.Contains(line, "full build") || strings.Contains(line, "commit") {
		t.Error(line)
	}
	if code, stdout, _ := runHooked(t, Program{Version: "1.2.0"}, "version", "--json"); code != 0 || !strings.HasPrefix(stdout, `{"version":"1.2.0","build":`) {
		t.Errorf("exit %d, %s", code, stdout)
	}
}
