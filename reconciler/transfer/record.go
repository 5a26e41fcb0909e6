package transfer

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/indoubt/indoubt/queue"
)

// rules turns a file's cells into rows.
type rules struct {
	columns *columns
	times   timeReader
	path    string
	sentAt  time.Time
}

func newRules(options Options) (rules, error) {
	made := rules{path: options.Path}
	var err error
	if made.columns, err = newColumns(options.Mapping); err != nil {
		return made, err
	}
	if made.times, err = newTimeReader(options.Zone, options.DateOrder); err != nil || options.SentAt == "" {
		return made, err
	}
	if made.sentAt, err = made.times.read(options.SentAt); err != nil {
		return made, refuse("--sent-at: %s", strings.TrimPrefix(err.Error(), "line 0: "))
	}
	return made, nil
}

type cellKind int

const (
	// bare is a table's unquoted cell, or a JSON number.
	bare cellKind = iota
	quoted
	jsonString
	// jsonValue is an object or an array.
	jsonValue
)

type cell struct {
	text string
	kind cellKind
}

// record is one row of a table, or one JSON object.
type record struct {
	cells  []cell
	places layout
}

func (r record) cell(field Field) cell {
	if place, found := r.places[field]; found && place < len(r.cells) {
		return r.cells[place]
	}
	return cell{}
}

func (r record) word(field Field) string { return strings.TrimSpace(r.cell(field).text) }

// lacks says which field a header gives no way to know.
func (r rules) lacks(places layout, names []string) error {
	switch {
	case !places.has(SentAt) && r.sentAt.IsZero():
		return Bad("mapping", "no column gives sent_at; name it with --map sent_at=COLUMN, or give --sent-at (the columns are %s)", listOf(names))
	case !places.has(Path, URL) && r.path == "":
		return Bad("path", "no column gives path; name it with --map path=COLUMN, or give --path (the columns are %s)", listOf(names))
	}
	return nil
}

// lacksBody refuses to take a column that was not recognised for a body that was not logged.
func (r rules) lacksBody(places layout, names []string) error {
	if name, mapped := r.columns.mapping[Body]; places.has(Body, BodyBase64, BodySHA256) || mapped && name == "" {
		return nil
	}
	return Bad("mapping", "no column gives body or body_sha256; name it with --map body=COLUMN, or say that there is none with --map body= (the columns are %s)", listOf(names))
}

func (r rules) row(line int, from record) (Row, error) {
	row := Row{Line: line, Destination: from.word(Destination), Path: from.word(Path), URL: from.word(URL)}
	for _, field := range Fields() {
		if !utf8.ValidString(from.cell(field).text) {
			return row, Bad("encoding", "%s is not UTF-8; save the file as UTF-8, or name its encoding, such as --encoding windows-1252", field)
		}
	}
	if from.places.has(settledBy) && from.places.has(state) && from.places.has(evidenceSet) {
		row.Exported = &Exported{
			State: queue.State(strings.ToLower(from.word(state))), RemoteID: from.word(remoteID), WireKey: from.cell(wireKey).text,
			EvidenceSet: strings.EqualFold(from.word(evidenceSet), "true"),
		}
	}
	for _, read := range []func(*Row, record) error{readKey, r.readTime, readMethod, r.readTarget, readHeaders, readBody} {
		if err := read(&row, from); err != nil {
			return row, err
		}
	}
	return row, nil
}

var roundedNumber = regexp.MustCompile(`^\d(?:[.,]\d+)?E\+\d\d$`)

func readKey(row *Row, from record) error {
	key := from.cell(Key)
	row.Key = key.text
	switch {
	case key.kind == jsonValue:
		return Bad("mapping", "the key is a JSON object or list; name the text inside it with --map key=COLUMN")
	case key.kind != bare:
		return nil
	case row.Exported == nil && roundedNumber.MatchString(key.text):
		return Bad("", "a spreadsheet has rounded the key to %s; export it again with that column as text, or put it in quotes if it is right", quote(key.text))
	}
	row.Key = strings.TrimSpace(key.text)
	return nil
}

func (r rules) readTime(row *Row, from record) (err error) {
	written := from.word(SentAt)
	if day := from.word(date); day != "" && timeOfDay.MatchString(written) {
		written = day + " " + written
	}
	if written == "" && row.Exported != nil {
		// It was never sent by then, so any send since is later.
		written = from.word(createdAt)
	}
	switch {
	case written != "":
		row.SentAt, err = r.times.read(written)
	case r.sentAt.IsZero():
		err = Bad("sent_at", "sent_at is empty; fill it in, or give --sent-at")
	default:
		row.SentAt = r.sentAt
	}
	return err
}

func isRead(method string) bool {
	return slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, http.MethodConnect}, method)
}

func readMethod(row *Row, from record) error {
	row.Method = strings.ToUpper(norm.NFKC.String(from.word(Method)))
	switch {
	case strings.ContainsFunc(row.Method, func(char rune) bool { return (char < 'A' || char > 'Z') && char != '-' }):
		return Bad("", "%s is not an HTTP method; write one such as POST", quote(row.Method))
	case isRead(row.Method) && row.Exported == nil:
		row.Verdict = queue.NotExecuted
	}
	return nil
}

func (r rules) readTarget(row *Row, _ record) error {
	target := cmp.Or(row.Path, row.URL, r.path)
	if isAbsolute(row.URL) && row.Destination == "" {
		target = row.URL
	}
	switch row.Path, row.URL = "", ""; {
	case isAbsolute(target):
		row.URL = target
	case target == "" && row.Exported == nil:
		return Bad("path", "the path is empty; fill it in, or give --path")
	default:
		row.Path = target
	}
	return nil
}

func isAbsolute(target string) bool {
	scheme, _, found := strings.Cut(target, "://")
	return found && !strings.ContainsAny(scheme, "/?")
}

// readHeaders takes a JSON object, a list of names and values, or lines as on the wire.
func readHeaders(row *Row, from record) error {
	written := from.word(Headers)
	var err error
	switch {
	case strings.HasPrefix(written, "["):
		err = json.Unmarshal([]byte(written), &row.Headers)
	case strings.HasPrefix(written, "{"):
		row.Headers, err = headersOfObject([]byte(written))
	default:
		for line := range strings.Lines(written) {
			name, value, found := strings.Cut(line, ":")
			if !found {
				return Bad("mapping", `a header has no colon; write "Name: value" lines or a JSON object, or leave them out with --map headers=`)
			}
			row.Headers = append(row.Headers, queue.Header{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value)})
		}
	}
	if err != nil {
		return Bad("mapping", "the headers are not a JSON object of names and values; mend them, or leave them out with --map headers=")
	}
	row.defaultHeader("Content-Type", from.word(contentType))
	return nil
}

func headersOfObject(object []byte) ([]queue.Header, error) {
	if err := checkJSON(object); err != nil {
		return nil, err
	}
	var headers []queue.Header
	for name, raw := range members(object) {
		var values []string
		if raw[0] != '[' {
			value, err := cellOf(raw)
			if err != nil {
				return nil, err
			}
			values = []string{value.text}
		} else if err := json.Unmarshal(raw, &values); err != nil {
			return nil, err
		}
		for _, value := range values {
			headers = append(headers, queue.Header{Name: name, Value: value})
		}
	}
	return headers, nil
}

// Header gives the first value of a header.
func (r *Row) Header(name string) string {
	for _, header := range r.Headers {
		if strings.EqualFold(header.Name, name) {
			return header.Value
		}
	}
	return ""
}

func (r *Row) defaultHeader(name, value string) {
	if value != "" && r.Header(name) == "" {
		r.Headers = append(r.Headers, queue.Header{Name: name, Value: value})
	}
}

func (r *Row) setBody(body []byte) { r.Body, r.BodySHA256 = body, queue.HashBody(body) }

// lackBody is for a write whose log has neither body nor hash. It gets the hash of no bytes.
func (r *Row) lackBody() {
	r.setBody(nil)
	if r.Method != http.MethodDelete {
		r.Bodiless, r.Remarks = true, append(r.Remarks, remarkNoBody)
	}
}

func readBody(row *Row, from record) error {
	hash := strings.TrimPrefix(strings.ToLower(from.word(BodySHA256)), "sha256:")
	if sum, err := hex.DecodeString(hash); hash != "" && (err != nil || len(sum) != 32) {
		return Bad("", "body_sha256 is %s, which is not 64 hexadecimal digits", quote(hash))
	}
	given := from.cell(Body)
	body := []byte(given.text)
	if encoded := from.word(BodyBase64); encoded != "" {
		var err error
		if body, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=")); err != nil {
			return Bad("", "body_base64 is not base64: %v", err)
		}
	}
	switch row.setBody(body); {
	case hash == row.BodySHA256:
	case len(body) == 0 && hash != "":
		row.Bodiless, row.BodySHA256 = true, hash
	case len(body) == 0 && given.kind != jsonString:
		row.lackBody()
	case hash != "":
		return restoreBody(row, hash)
	case given.kind == jsonValue:
		row.setBody(compact(body))
		row.Remarks = append(row.Remarks, remarkCompacted)
	}
	return nil
}

// restoreBody undoes what saving a file does to the text in it, where the hash shows that to be right.
func restoreBody(row *Row, hash string) error {
	unix := bytes.ReplaceAll(bytes.ReplaceAll(row.Body, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	for _, body := range [][]byte{unix, bytes.ReplaceAll(unix, []byte("\n"), []byte("\r\n")), compact(unix)} {
		if row.setBody(body); row.BodySHA256 == hash {
			return nil
		}
	}
	return Bad("", "the body does not have the hash in body_sha256, so one of them was changed; clear the one that is wrong")
}

func compact(value []byte) []byte {
	var tight bytes.Buffer
	if json.Compact(&tight, value) != nil {
		return value
	}
	return tight.Bytes()
}
