package tokens

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func tokenFor(holder, letter string) string {
	return tokenPrefix + holder + "_" + strings.Repeat(letter, 26)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeAt writes a holder's file in place, and dates it.
func writeAt(t *testing.T, home, holder, token string, when time.Time) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Join(home, tokensFolder), 0o700))
	must(t, os.WriteFile(tokenFile(home, holder), []byte(token+"\n"), 0o600))
	must(t, os.Chtimes(tokenFile(home, holder), when, when))
}

func expectGrant(t *testing.T, checker *Checker, token, destination string) {
	t.Helper()
	grant, accepted, err := checker.Check(token)
	if err != nil || accepted != (destination != "") || grant.Destination != destination {
		t.Fatalf("got %+v, %t, %v; want the destination %q", grant, accepted, err, destination)
	}
}

func TestAKnownTokenEndsWithAnyChangeToItsFile(t *testing.T) {
	old, next := tokenFor("shop", "a"), tokenFor("shop", "b")
	longAgo := time.Now().Add(-time.Hour)
	for name, change := range map[string]func(home string){
		"rewritten in place": func(home string) { writeAt(t, home, "shop", next, longAgo.Add(time.Second)) },
		"removed":            func(home string) { must(t, os.Remove(tokenFile(home, "shop"))) },
		"replaced by one of the same size and time": func(home string) {
			writeAt(t, home, "spare", next, longAgo)
			must(t, os.Rename(tokenFile(home, "spare"), tokenFile(home, "shop")))
		},
	} {
		checker := &Checker{Home: t.TempDir()}
		writeAt(t, checker.Home, "shop", old, longAgo)
		expectGrant(t, checker, old, "shop")
		if _, known := checker.known.Load(digestOf(old)); !known {
			t.Fatal("the token was not remembered")
		}
		expectGrant(t, checker, next, "")
		change(checker.Home)
		if _, accepted, _ := checker.Check(old); accepted {
			t.Errorf("the token still holds when its file is %s", name)
		}
	}
}

func TestAKnownTokenFollowsItsDestinationsRename(t *testing.T) {
	token, checker := tokenFor("shop", "a"), &Checker{Home: t.TempDir()}
	longAgo := time.Now().Add(-time.Hour)
	writeAt(t, checker.Home, "shop", token, longAgo)
	expectGrant(t, checker, token, "shop")

	must(t, os.WriteFile(tokenNote(checker.Home, token), []byte("till"), 0o600))
	must(t, os.Rename(tokenFile(checker.Home, "shop"), tokenFile(checker.Home, "till")))
	// A new destination takes the old name, and its file must not vouch for the moved token.
	writeAt(t, checker.Home, "shop", tokenFor("shop", "b"), longAgo)
	expectGrant(t, checker, token, "till")
	must(t, os.Remove(tokenFile(checker.Home, "till")))
	expectGrant(t, checker, token, "")
}
