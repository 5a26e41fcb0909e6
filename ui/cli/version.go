package cli

import (
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/indoubt/indoubt/reconciler/service"
)

type buildFacts struct {
	Version string `json:"version"`
	// Build is full or headless.
	Build    string `json:"build"`
	Platform string `json:"platform"`
	Go       string `json:"go"`
	// Commit is known where the build could ask git.
	Commit service.Text `json:"commit"`
}

func describeBuild(version string, settings []debug.BuildSetting) buildFacts {
	facts := buildFacts{Version: version, Build: "full", Platform: runtime.GOOS + "/" + runtime.GOARCH, Go: runtime.Version()}
	values := map[string]string{}
	for _, setting := range settings {
		values[setting.Key] = setting.Value
	}
	if slices.Contains(strings.Split(values["-tags"], ","), "headless") {
		facts.Build = "headless"
	}
	if revision := values["vcs.revision"]; revision != "" {
		facts.Commit = service.Text(revision[:min(12, len(revision))])
		if values["vcs.modified"] == "true" {
			facts.Commit += "+dirty"
		}
	}
	return facts
}

func (f buildFacts) String() string {
	details := []string{f.Build + " build", f.Platform, f.Go}
	if f.Commit != "" {
		details = append(details, "commit "+string(f.Commit))
	}
	return "indoubt " + f.Version + " (" + strings.Join(details, ", ") + ")"
}

func (a *app) versionCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use:     "version",
		Short:   "Say which version and build this program is",
		Example: "  indoubt version\n  indoubt version --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			var settings []debug.BuildSetting
			if info, ok := debug.ReadBuildInfo(); ok {
				settings = info.Settings
			}
			facts := describeBuild(a.Version, settings)
			return output(a, facts, func() { a.say("%s", facts) })
		},
	}}
}
