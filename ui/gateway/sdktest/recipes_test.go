package sdktest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/indoubt/indoubt/reconciler/sandbox"
)

// fromRecipes gives the first block of code in a language that follows a heading.
func fromRecipes(t *testing.T, heading, language string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(root, "docs", "recipes.md"))
	must(t, err)
	_, section, _ := strings.Cut(string(page), "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	_, code, _ := strings.Cut(section, "```"+language+"\n")
	code, _, found := strings.Cut(code, "```")
	if !found {
		t.Fatalf("the recipes have no %s under %q", language, heading)
	}
	return code
}

func (w *world) save(name, content string) string {
	path := filepath.Join(w.home, name)
	must(w.T, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (w *world) expectText(got, want string) {
	w.Helper()
	if !strings.Contains(got, want) {
		w.Errorf("got %q, want %q in it", got, want)
	}
}

func TestTheShellRecipe(t *testing.T) {
	w := newWorld(t, fromRecipes(t, "Recipes", "toml"))
	w.serve()
	script := w.save("refund.sh", fromRecipes(t, "A shell script", "sh"))
	w.publisher.Fail(sandbox.LoseAnswer, sandbox.Status(400))
	for range 2 {
		w.expectText(w.output(w.command("sh", script, "1182")), "refunded 1182")
	}
	refusal, _ := w.command("sh", script, "1183").Output()
	w.expectText(string(refusal), "refused")
	w.expect("writes on the wire", len(w.publisher.Requests()), 2)
	w.expectEffects(1)
}

func TestTheSDKRecipe(t *testing.T) {
	w := newWorld(t, fromRecipes(t, "Recipes", "toml"))
	build := w.command("go", "build", "-o", filepath.Join(w.home, "refund"), w.save("main.go", fromRecipes(t, "An SDK", "go")))
	// This module's folder gives the program its SDK.
	build.Dir = "."
	w.output(build)
	w.serve()
	_, settings, _ := strings.Cut(fromRecipes(t, "An SDK", "sh"), "&\n")
	refund := func(charge string) *exec.Cmd {
		return w.command("sh", "-c", strings.ReplaceAll(settings, "127.0.0.1:8787", w.address)+"./refund "+charge)
	}
	w.publisher.Fail(sandbox.OK, sandbox.LoseAnswer)
	for range 2 {
		w.expectText(w.output(refund("ch_1")), "refunded as r1")
		complaint, err := refund("ch_2").CombinedOutput()
		if w.expectText(string(complaint), "no-answer"); err == nil {
			t.Error("a write without an answer was taken for a success")
		}
	}
	w.expectEffects(2)
}

func TestTheImportRecipe(t *testing.T) {
	w := newWorld(t, fromRecipes(t, "Recipes", "toml"))
	w.serve()
	w.publisher.Add("refund-1182", `{"order": "1182"}`)
	w.publisher.Add("refund-1184", `{"order": "1184"}`)
	w.save("timeouts.csv", fromRecipes(t, "A log import", "csv"))
	w.output(w.command("sh", "-e", w.save("import.sh", fromRecipes(t, "A log import", "sh"))))
	left, err := os.ReadFile(filepath.Join(w.home, "for-a-person.csv"))
	must(t, err)
	w.expect("lines for a person", strings.Count(string(left), "\n"), 2)
	w.expectText(string(left), "refund-1183")
	w.expectText(string(left), "2024-03-01T22:10:35")
	w.expect("confirmed", strings.Count(w.output(w.command("indoubt", "export", "--format", "jsonl", "--state", "confirmed")), "\n")+1, 2)
	w.expect("writes on the wire", len(w.publisher.Requests()), 0)
}
