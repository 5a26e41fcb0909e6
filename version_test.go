package main

import (
	"testing"

	"golang.org/x/mod/semver"
)

// A service is replaced by comparing versions, and one that does not parse would count as the oldest.
func TestTheEmbeddedVersionIsSemantic(t *testing.T) {
	if tagged := "v" + version(); semver.Canonical(tagged) != tagged {
		t.Fatalf("FyneApp.toml has the version %q", version())
	}
}
