package transfer

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/indoubt/indoubt/queue"
)

// Each command is run by a real shell and a real curl, and must be read as what arrived.
func TestACurlCommandIsReadAsCurlSendsIt(t *testing.T) {
	for _, program := range []string{"bash", "curl"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
	arrived := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		arrived <- fmt.Sprintf("%s %s %s %s %q", r.Method, r.RequestURI, r.Header.Get("Content-Type"), r.Header.Get("Idempotency-Key"), body)
	}))
	defer server.Close()
	for _, command := range []string{
		`curl URL/a -u sk_test: -d amount=49 -d "note=it's \"ok\" \$5 \n" -H 'Idempotency-Key:  007'`,
		"curl -sSXPUT --url 'URL/a?x=1&y=2' \\\n -H\"Content-Type: text/plain\" --data-raw '@a\r\nb' -m 30 --compressed 2>&1 | cat",
		`curl URL/a --data-binary $'it\'s\n\x41\101\t\\é' -o /dev/null # a remark`,
		`curl URL/a --data-urlencode 'text=a b&c/é~' --data-urlencode =x=y --data-urlencode z+z`,
		`curl -G -X DELETE URL/a -d id=3 -d b=\4`,
		`curl -X POST URL/a/capture`,
		`curl URL/a -d '' --retry 0; true`,
	} {
		command = strings.ReplaceAll(command, "URL", server.URL)
		shell := exec.CommandContext(t.Context(), "bash", "-c", command)
		shell.Env = append(shell.Environ(), "no_proxy=*", "CURL_HOME="+t.TempDir())
		if output, err := shell.CombinedOutput(); err != nil || len(arrived) == 0 {
			t.Fatalf("%s: %v: %s", command, err, output)
		}
		row := mustRead(t, command, Options{})[0]
		got := fmt.Sprintf("%s %s %s %s %q", row.Method, strings.TrimPrefix(row.URL, server.URL), row.Header("Content-Type"), row.Header("Idempotency-Key"), row.Body)
		if want := <-arrived; got != want {
			t.Errorf("%s:\n got %s\nwant %s", command, got, want)
		}
	}
}

const windowsCurl = "curl ^\"https://api.example.com/a^\" ^\r\n  -H ^\"content-type: application/json^\" ^\r\n  --data-raw ^\"^{^\\^\"cost^\\^\":^\\^\"^$5^\\^\"^}^\"\r\n"

func TestPastedCurlCommands(t *testing.T) {
	const undated = "||0001-01-01T00:00:00Z|POST|https://api.example.com/a|"
	expectRows(t, mustRead(t, windowsCurl, Options{}), undated+`{"cost":"$5"}`)
	rows := mustRead(t, "$ curl https://api.example.com/a --json '{}' -H \"Authorization: Bearer $TOKEN\"\r\n\r\ncurl\u00a0https://api.example.com/a \\ \n -d b", Options{})
	expectRows(t, rows, undated+"{}", undated+"b")
	if rows[0].Header("Content-Type") != "application/json" || rows[1].Line != 3 {
		t.Errorf("got %+v", rows)
	}
}

func TestWhatOnlyRunningCouldTellIsABadRow(t *testing.T) {
	for cause, arguments := range map[string]string{
		"never run":      `-d "$(touch ran)"`,
		"is never run":   "-d x -H \"Idempotency-Key: `uuidgen`\"",
		"never read":     "-d @body.json",
		"is never read":  "--data-urlencode text@body.txt",
		"boundary":       "-F a=b",
		"2 URLs":         "-d a --unheard-of value",
		"not supported":  "-T file",
		"inside another": "-I | head; id=$(curl -d a https://api.example.com/a)",
		"has no value":   "-d",
		"straight quote": "-H ‘Accept",
	} {
		rows, bad, err := readAll(strings.NewReader("curl https://api.example.com/a "+arguments), Options{})
		rows = slices.DeleteFunc(rows, func(row Row) bool { return row.Verdict != "" })
		if err != nil || len(rows) != 0 || len(bad) != 1 || !strings.Contains(bad[0].Cause, cause) {
			t.Errorf("%s: rows %v, bad %v, error %v", arguments, rows, bad, err)
		}
	}
}

func TestAHARFileTellsWhichRequestsAreInDoubt(t *testing.T) {
	for _, each := range []struct {
		request, response string
		verdict           queue.Meaning
		bodiless          bool
	}{
		{response: `{"status": 0}`},
		{response: `null`},
		{response: `{"status": 502}`},
		{response: `{"status": 409}`},
		{response: `{"status": 302}`},
		{response: `{"status": 200, "_error": "net::ERR_CONNECTION_RESET"}`},
		{response: `{"status": 201, "_error": null}`, verdict: queue.Accepted},
		{response: `{"status": 201.0}`, verdict: queue.Accepted},
		{request: `, "bodySize": "0"`, response: `{"status": "201"}`, verdict: queue.Accepted},
		{response: `{"status": 422}`, verdict: queue.Refused},
		{request: `, "method": "GET"`, response: `{"status": 0}`, verdict: queue.NotExecuted},
		{request: `, "bodySize": 70000`, response: `{}`, bodiless: true},
		{request: `, "postData": {"params": [{"name": "a"}]}`, response: `{}`, bodiless: true},
		{request: `, "postData": {"mimeType": "multipart/form-data", "text": "filename=a"}, "bodySize": 900`, response: `{}`, bodiless: true},
		{request: `, "postData": {"text": "AP8=", "encoding": "base64"}`, response: `{}`},
	} {
		file := fmt.Sprintf(`{"log":{"entries":[{"startedDateTime":"2024-03-01T08:00:00Z","request":{"method":"POST","url":"https://a.example/"%s},"response":%s}]}}`,
			each.request, each.response)
		if row := mustRead(t, file, Options{})[0]; row.Verdict != each.verdict || row.Bodiless != each.bodiless {
			t.Errorf("%+v: got %+v", each, row)
		}
	}
}

func isOdd(header queue.Header) bool { return header.Name == "X-Odd" }

func TestScrubLeavesNoCredential(t *testing.T) {
	const secret = "sk_live_0123456789abcdef"
	row := Row{Path: "/a?b=%20&api_key=" + secret + "&Token=t&page_token=p&x=" + secret, Body: []byte("a=1")}
	for _, name := range []string{"Authorization", "Cookie", "X-Api-Key", "PRIVATE-TOKEN", "X-Amz-Security-Token", "X-Odd", "X-Echo"} {
		row.Headers = append(row.Headers, queue.Header{Name: name, Value: secret})
	}
	kept := []queue.Header{{Name: "Content-Type", Value: "text/plain"}, {Name: "Stripe-Account", Value: "acct_1"}, {Name: "X-Author", Value: "me"}}
	row.Headers = append(row.Headers, queue.Header{Name: ":authority"}, queue.Header{Name: "Content-Length"})
	row.Headers = append(row.Headers, kept...)
	row.Scrub(isOdd)
	if row.Path != "/a?b=%20&page_token=p" || !slices.Equal(row.Headers, kept) || row.Bodiless || !slices.Equal(row.Remarks, []Remark{remarkStripped}) {
		t.Errorf("got %+v", row)
	}
	for body, withheld := range map[string]bool{
		"note=" + secret: true, `{"api_key": "k"}`: true, "a=1&token=xoxb-1": true, "token=tok_visa": false, `{"text": "my api_key is safe"}`: false,
	} {
		row := Row{Headers: []queue.Header{{Name: "Authorization", Value: "Bearer " + secret}}}
		row.setBody([]byte(body))
		if row.Scrub(isOdd); row.Bodiless != withheld || (row.Body == nil) != withheld || row.BodySHA256 != queue.HashBody([]byte(body)) {
			t.Errorf("%s: got %+v", body, row)
		}
	}
}
