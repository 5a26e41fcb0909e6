package destination

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/time/rate"

	"github.com/indoubt/indoubt/assets"
	"github.com/indoubt/indoubt/queue"
)

const (
	address = "url = \"https://api.example.com\"\n"
	full    = `profile = "http" # für alle
url = "https://API.example.com:443/v1/"
timeout = "20s"
owner = "Zoë"
twins = "allow"

[auth]
type = "bearer"
secret = "env:TOKEN"

[key]
window = "1d12h"
margin = "1h"
from = { fields = ["$.order_id"] }

[replay]
max = 3

[answer]
id = "$.id"
id_scope = "path"
[[answer.rule]]
status = 409
when = "$.original.id"
means = "accepted"
id = "$.original.id"

[check]
path = "/orders?request_id={key}"
records = "$.items[*]"
id = "$.id"
key = "$.request_id"
match = { "$.text" = "$.text" }
for = "1h"

[pace]
writes = "300/5m"

[gateway]
unattended = true
`
)

func TestAFullFileGivesItsTerms(t *testing.T) {
	d := parse(t, full)
	want := queue.Terms{
		URL: "https://api.example.com/v1", Carriage: "header Idempotency-Key", Owner: "Zoë", Timeout: 20 * time.Second,
		Window: 36 * time.Hour, Margin: time.Hour, ReplayAfter: 20 * time.Second, ReplayMax: 3,
		CanCheck: true, CheckEvery: 2 * time.Second, CheckFor: time.Hour, AllowTwins: true, IDsPerPath: true, Unattended: true,
		AccountHeaders: queue.AccountHeadersOf(nil),
	}
	if d.Terms != want {
		t.Errorf("terms %+v", d.Terms)
	}
	if d.Pace != (Pace{Writes: 1, Reads: rate.Inf, Burst: 1, Concurrency: 16, Doubts: 10}) || d.Secret != "env:TOKEN" {
		t.Errorf("pace %+v, secret %q", d.Pace, d.Secret)
	}
	if d.Guarantee != "A doubtful write is replayed safely for 35h; a check can prove it by its key." {
		t.Error(d.Guarantee)
	}
	if d.Settings["key.window"] != "1d12h" || d.Settings["replay.max"] != "3" || d.Settings["gateway.unattended"] != "true" || d.Settings["key.header"] != "" {
		t.Errorf("settings %v", d.Settings)
	}
}

func TestTheMarginIsATenthOfTheWindowAndAtLeastTheTimeout(t *testing.T) {
	for key, lease := range map[string]time.Duration{
		"":                                 0,
		`window = "10h"`:                   9 * time.Hour,
		`window = "100s"`:                  70 * time.Second,
		"window = \"1h\"\nmargin = \"1s\"": time.Hour - 30*time.Second,
		`window = "10s"`:                   0,
	} {
		if d := parse(t, address+"[key]\n"+key); d.Terms.LeaseLength() != lease || strings.Contains(d.Guarantee, "replayed") != (lease > 0) {
			t.Errorf("%q: lease %s; %s", key, d.Terms.LeaseLength(), d.Guarantee)
		}
	}
}

func TestFilesAsEditorsSaveThemReadLikeCleanOnes(t *testing.T) {
	windows := strings.ReplaceAll(full, "\n", "\r\n")
	saved := map[string]string{"CRLF": windows, "BOM": "\ufeff" + windows, "CR": strings.ReplaceAll(full, "\n", "\r"), "no last line end": strings.TrimSpace(full)}
	saved["UTF-16"], _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	saved["UTF-16 big-endian"], _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(full)
	want := parse(t, full)
	for name, text := range saved {
		if d := parse(t, text); d.Terms != want.Terms || !reflect.DeepEqual(d.Settings, want.Settings) {
			t.Errorf("%s: %+v", name, d.Terms)
		}
	}
}

var faults = []struct{ text, want string }{
	{"", "d.toml:1: url is missing"},
	{address + "timeout = 30s", "d.toml:2: this is not valid TOML"},
	{address + "owner = 'a'\nowner = 'b'", "d.toml:3: this is not valid TOML"},
	{address + "owner = 'Zo\xeb'", "d.toml:2: this is not text in UTF-8"},
	{address + "owner = '\xce\xeb\xff'", "d.toml:2: this is not text in UTF-8"},
	{"u\x00r\x00l\x00", "d.toml:1: this is not text in UTF-8"},
	{address + "owner =\u00a0'a'", "d.toml:2: this is not valid TOML, and has a no-break space"},
	{address + `ca = "C:\Users\a.pem"`, "d.toml:2: this is not valid TOML (invalid hexadecimal digit in unicode escape sequence); put text that has a backslash in single quotes"},
	{address + "timeout = 30", "d.toml:2: timeout has the wrong type; it must be a duration"},
	{address + "\ntimeout = 'soon'", "d.toml:3: timeout is not a duration"},
	{address + "timeout = '0s'", "d.toml:2: timeout cannot be"},
	{address + "[key]\nwindow = '-1h'", "d.toml:3: key.window cannot be"},
	{address + "[key]\nwindow = '99999999999d'", "d.toml:3: key.window is not a duration"},
	{address + "[key]\nwindw = '1h'", `d.toml:3: unknown field "key.windw"; did you mean key.window?`},
	{address + "window = '1h'", `d.toml:2: unknown field "window"; move it under [key]`},
	{address + "[key]\ntimeout = '1h'", "d.toml:3: unknown field \"key.timeout\"; move it to the top"},
	{address + "[chek]\npath = '/'", `d.toml:2: unknown field "chek"; did you mean check?`},
	{address + "[key]\nwindow = '1h'\nmargin = '1h'", "d.toml:4: key.margin leaves nothing of the window of 1h"},
	{address + "[key]\nheader = ''\nwindow = '1h'", "d.toml:4: key.window promises"},
	{address + "[key]\nheader = 'My Key'", "d.toml:3: key.header cannot be"},
	{address + "[key]\nheader = 'Authorization'", "d.toml:3: key.header cannot be"},
	{address + "[key]\nfrom = { scope = '$.a' }", "d.toml:3: key.from needs either"},
	{address + "[key]\nfrom = { fields = [] }", "d.toml:3: key.from needs either"},
	{address + "[answer]\nid = '$.['", "d.toml:3: answer.id is wrong"},
	{address + "[answer]\nid = 'id'", "d.toml:3: answer.id is wrong"},
	{address + "[[answer.rule]]\nstatus = 409\nmeans = 'unknown'\n[[answer.rule]]\nstatus = 410\nmeans = 'fine'", `d.toml:7: answer.rule.means cannot be "fine"`},
	{address + "[[answer.rule]]\nstatus = 409", "d.toml:2: answer.rule.means is missing"},
	{address + "[[answer.rule]]\nmeans = 'accepted'", "d.toml:2: answer.rule.status is missing"},
	{address + "[[answer.rule]]\nmeans = 'accepted'\nstatus = 99", "d.toml:4: answer.rule.status cannot be"},
	{address + "[check]\nkey = '$.k'", "d.toml:2: check.path is missing"},
	{address + "[check]\npath = '/x'", "d.toml:2: check.key and check.match are both missing"},
	{address + "[check]\nkey = '$.k'\npath = 'https://elsewhere.example/x'", "d.toml:4: check.path must be a path under"},
	{address + "[check]\nkey = '$.k'\npath = '/x?k={kye}'", "d.toml:4: check.path is wrong: {kye} is not one of"},
	{address + "[check]\nkey = '$.k'\npath = '/x'\nmethod = 'DELETE'", "d.toml:5: check.method cannot be"},
	{address + "[check]\nkey = '$.k'\npath = '/x'\nauthor = '$.by'", "d.toml:5: check.author has nothing to be compared with"},
	{address + "[replay]\nmax = -1", "d.toml:3: replay.max cannot be"},
	{address + "[pace]\nwrites = 'fast'", "d.toml:3: pace.writes is not a rate"},
	{address + "[[route]]\npath = '/a/{key}'", "d.toml:3: route.path uses the name {key}"},
	{address + "[[route]]\ncheck.every = '1h'", `d.toml:3: unknown field "route.check.every"`},
	{address + "profile = 'strype'", `d.toml:2: there is no profile "strype"; use one of http, adyen, bluesky`},
	{address + "profile = 'missing.toml'", "d.toml:2: the profile "},
	{address + "profile = 's3'", "d.toml:1: auth.user is missing"},
	{address + "profile = 'nostr'", "d.toml:1: url has the wrong scheme"},
	{address + "ca = 'missing.pem'", "d.toml:2: ca names "},
	{"url = 'api.example.com'", "d.toml:1: url is not a web address"},
	{"url = 'https://api.example.com:99999'", "d.toml:1: url is not a web address"},
	{address + "#" + strings.Repeat("x", SizeMax), "d.toml:1: the file is over 256 KiB"},

	{"url = 'https://me:hunter2@api.example.com'", "d.toml:1: url holds credentials"},
	{"url = 'https://api.example.com/?token=hunter2'", "d.toml:1: url has a ? or # part"},
	{address + "proxy = 'http://me:hunter2@proxy'", "d.toml:2: proxy holds credentials"},
	{address + "[auth]\ntype = 'bearer'\nsecret = 'hunter2'", "d.toml:4: auth.secret must say where the secret is"},
	{address + "[auth]\ntype = 'bearer'\nsecret = hunter2", "d.toml:4: this is not valid TOML"},
	{address + "[auth]\ntoken = 'hunter2'", `d.toml:3: unknown field "auth.token"`},
	{address + "[auth]\nsecret = 'env:TOKEN'", "d.toml:3: auth.secret would never be sent"},
	{address + "[headers]\nAuthorization = 'Bearer hunter2'", "d.toml:3: headers holds the credential Authorization"},
}

func TestAFaultIsOneLineWithItsPlaceItsMendAndNoSecret(t *testing.T) {
	for _, fault := range faults {
		_, err := Parse("d", "d.toml", []byte(fault.text))
		if err == nil || !strings.HasPrefix(err.Error(), fault.want) || !strings.Contains(err.Error(), "; ") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.120q:\n got %v\nwant %s", fault.text, err, fault.want)
		}
	}
}

func TestPathsCountFromTheFileThatGivesThem(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	file := filepath.Join(home, "destinations", "d.toml")
	write("mine.toml", "profile = 'stripe'\ntimeout = '5s'\nauth.secret = 'file:token'")
	for text, secret := range map[string]string{
		"profile = '../mine.toml'":                           filepath.Join(home, "token"),
		"profile = '~/mine.toml'\nauth.secret = 'file:own'":  filepath.Join(home, "destinations", "own"),
		"profile = '~/mine.toml'\nauth.secret = 'file:~/up'": filepath.Join(home, "up"),
	} {
		d, err := Parse("d", file, []byte(text))
		if err != nil || d.Secret != "file:"+secret || d.Terms.Timeout != 5*time.Second || d.Terms.Window != 24*time.Hour {
			t.Errorf("%q: %+v, %v", text, d, err)
		}
	}
	for text, want := range map[string]string{"profile = 'mine.toml'": "in a circle", "\ntimeout = 'x'\n" + address: "mine.toml:2: timeout"} {
		write("mine.toml", text)
		if _, err := Parse("d", file, []byte("profile = '../mine.toml'")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestAFileOverridesItsProfile(t *testing.T) {
	d := parse(t, "profile = 'stripe'\ncheck = false\nkey.window = ''\n[[answer.rule]]\nstatus = 402\nmeans = 'unknown'")
	if d.Terms.CanCheck || d.Terms.Window != 0 || d.Guarantee != "A doubtful write is never repeated without a person; nothing can be read back." {
		t.Errorf("%+v: %s", d.Terms, d.Guarantee)
	}
	if rules := d.Routes[0].Answer.Rules; rules[0].Statuses[0] != 402 || len(rules) < 2 {
		t.Errorf("the file's rule does not lead the profile's: %+v", rules)
	}
	mastodon := "profile = 'mastodon'\n" + address
	if parse(t, mastodon+"key.window = '30m'").Requires == nil || parse(t, mastodon+"key.requires = false").Requires != nil {
		t.Error("only key.requires = false may vouch for a server")
	}
}

func TestTheCarriageChangesOnlyWithHowTheKeyTravels(t *testing.T) {
	carriage := func(key string) string { return parse(t, address+"[key]\n"+key).Terms.Carriage }
	for key, same := range map[string]bool{
		"window = '1h'": true, "header = 'idempotency-key'": true,
		"header = 'X-Key'": false, "quoted = true": false, "form = 'uuid'": false, "field = 'nonce'": false, "in_path = true": false,
	} {
		if (carriage(key) == carriage("")) != same {
			t.Errorf("%s: %s", key, carriage(key))
		}
	}
}

func TestValidName(t *testing.T) {
	for name, valid := range map[string]bool{"d": true, "Pay_v2.eu-1": true, "": false, "../x": false, "a b": false, ".hidden": false, "-x": false, "nul": false, "a\n": false} {
		if err := ValidName(name); (err == nil) != valid {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(full))
	for _, fault := range faults {
		f.Add([]byte(queue.Shorten(fault.text, 1000)))
	}
	for _, profile := range assets.Profiles() {
		f.Add(append([]byte(address), profile...))
	}
	oneLine := regexp.MustCompile(`^[^\n]+:[0-9]+: [^\n]+$`)
	f.Fuzz(func(t *testing.T, text []byte) {
		d, err := Parse("d", filepath.Join(t.TempDir(), "d.toml"), text)
		if err != nil && !oneLine.MatchString(err.Error()) {
			t.Fatalf("%q", err)
		}
		if err == nil && (!d.Terms.Usable() || d.Terms.Margin < d.Terms.Timeout || d.Terms.Timeout <= 0) {
			t.Fatalf("%+v", d.Terms)
		}
	})
}
