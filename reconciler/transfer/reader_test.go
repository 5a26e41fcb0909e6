package transfer

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/indoubt/indoubt/queue"
)

// readAll gives a file's rows, its bad rows, and the error that ended it early.
func readAll(file io.Reader, options Options) (rows []Row, bad []*BadRow, err error) {
	reader, err := Open(file, options)
	if err != nil {
		return nil, nil, err
	}
	for {
		row, err := reader.Next()
		if fault, is := errors.AsType[*BadRow](err); is {
			bad = append(bad, fault)
			continue
		}
		if errors.Is(err, io.EOF) {
			return rows, bad, nil
		}
		if err != nil {
			return rows, bad, err
		}
		rows = append(rows, row)
	}
}

func mustRead(t *testing.T, file string, options Options) []Row {
	t.Helper()
	rows, bad, err := readAll(strings.NewReader(file), options)
	if err != nil || len(bad) > 0 {
		t.Fatalf("error %v, bad rows %v", err, bad)
	}
	return rows
}

func describe(rows []Row) []string {
	var lines []string
	for _, row := range rows {
		lines = append(lines, fmt.Sprintf("%s|%s|%s|%s|%s%s|%s", row.Destination, row.Key, row.SentAt.Format(time.RFC3339Nano), row.Method, row.Path, row.URL, row.Body))
	}
	return lines
}

func expectRows(t *testing.T, rows []Row, want ...string) {
	t.Helper()
	if got := describe(rows); !slices.Equal(got, want) {
		t.Fatalf("rows:\n got %q\nwant %q", got, want)
	}
}

const (
	header = "destination,key,sent_at,method,path,body\n"
	first  = `d,007,2024-03-01T08:00:00Z,POST,/records,"{""text"": ""héllo, one""}"` + "\n"
	second = "d,9007199254740993,2024-03-14T18:05:09Z,PUT,/records/3,amount=49&currency=eur\n"

	firstObject  = `{"destination":"d","key":"007","sent_at":"2024-03-01T08:00:00Z","method":"POST","path":"/records","body":"{\"text\": \"héllo, one\"}"}`
	secondObject = `{"destination":"d","key":9007199254740993,"sent_at":1710439509,"method":"PUT","path":"/records/3","body":"amount=49&currency=eur"}`

	harFile = `{"log": {"version": "1.2", "creator": {"name": "x"},
 "entries": [
  {"startedDateTime": "2024-03-01T09:00:00.000+01:00", "response": {"status": 0, "content": {"text": "]}"}},
   "request": {"method": "POST", "url": "https://api.example.com/records", "headers": [], "postData": {"text": "{\"text\": \"héllo, one\"}"}}}
 ], "comment": ""}}
`
	curlFile = "curl -sS https://api.example.com/records \\\n  -H 'Idempotency-Key: 007' \\\n  -d '{\"text\": \"héllo, one\"}'\n"
)

var cleanRows = []string{
	`d|007|2024-03-01T08:00:00Z|POST|/records|{"text": "héllo, one"}`,
	"d|9007199254740993|2024-03-14T18:05:09Z|PUT|/records/3|amount=49&currency=eur",
}

func encoded(charset encoding.Encoding) func(string) string {
	return func(text string) string {
		saved, _ := charset.NewEncoder().String(text)
		return saved
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write([]byte(text))
	_ = packer.Close()
	return packed.String()
}

// savings are the ways in which any text file gets saved.
var savings = map[string]func(string) string{
	"clean":            func(text string) string { return text },
	"bom":              func(text string) string { return byteOrderMark + text },
	"crlf":             func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
	"cr":               func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
	"mixed line ends":  func(text string) string { return strings.Replace(text, "\n", "\r\n", 1) },
	"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
	"blank lines":      func(text string) string { return "\n \n" + text + "\n  \n\n" },
	"code fence":       func(text string) string { return "```text\n" + text + "```\n" },
	"utf-16le":         encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
	"utf-16be":         encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
	"utf-16 unmarked":  encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)),
	"utf-32":           encoded(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)),
	"gzip":             gzipped,
}

func separatedBy(separator string) string {
	return strings.ReplaceAll(strings.ReplaceAll(header+first+second, ",", separator), "héllo"+separator, "héllo,")
}

var layouts = map[string]string{
	"csv":               header + first + second,
	"semicolons":        separatedBy(";"),
	"tabs":              separatedBy("\t"),
	"bars":              separatedBy("|"),
	"spaces":            separatedBy(", "),
	"sep line":          "sep=;\n" + separatedBy(";"),
	"raw tabs":          strings.ReplaceAll(separatedBy("\t"), `"{""text"": ""héllo, one""}"`, `{"text": "héllo, one"}`),
	"header as words":   " Destination ,KEY,Sent At,Method , Path,Request Body\n" + first + second,
	"title":             "Doubtful writes; \"March, 2024,,,,\nDestination,d\n,,,,,\n" + header + first + second,
	"two headers":       "Request,,,Details,,\n" + header + first + second,
	"blank rows":        header + "\n" + first + ",,,,,\n   \n" + second + ",,,,,\n",
	"joined files":      header + first + byteOrderMark + header + second,
	"trailing comma":    strings.ReplaceAll(header+first+second, "\n", ",\n"),
	"loose values":      header + strings.Replace(first, "007,", " 007 ,", 1) + strings.Replace(second, "PUT", " ｐｕｔ ", 1),
	"shielded key":      header + strings.Replace(first, "007", `="007"`, 1) + second,
	"other order":       "body,note,path,method,time,date,idempotency key,dest\n" + `"{""text"": ""héllo, one""}",x,/records,POST,08:00:00Z,2024-03-01,007,d` + "\namount=49&currency=eur,,/records/3,PUT,18:05:09Z,2024-03-14,9007199254740993,d\n",
	"json lines":        firstObject + "\n" + secondObject + "\n",
	"lines with extras": "// exported\n" + firstObject + ",\n\n" + secondObject + "\n",
	"json list":         "[" + firstObject + "," + secondObject + "]\n",
	"indented list":     "[\n " + strings.ReplaceAll(firstObject+",\n "+secondObject, `,"`, ",\n  \"") + ",\n]\n",
	"indented objects":  strings.ReplaceAll(firstObject+"\n"+secondObject, `,"`, ",\n  \"") + "\n",
	"wrapped list":      `{"count": 2, "tags": ["a"], "rows": [` + firstObject + ",\n" + secondObject + `], "next": null}` + "\n",
	"escapes and case":  strings.NewReplacer("é", `\u00e9`, `"sent_at"`, `"SentAt"`, `"key"`, `"Key"`).Replace(firstObject + "\n" + secondObject + "\n"),
	"nested request":    strings.NewReplacer(`"method"`, `"request":{"method"`, "\n", "}\n").Replace(firstObject + "\n" + secondObject + "\n"),
}

func TestFilesAsPeopleSaveThemReadLikeCleanOnes(t *testing.T) {
	for saving, save := range savings {
		for name, file := range layouts {
			t.Run(name+"/"+saving, func(t *testing.T) { expectRows(t, mustRead(t, save(file), Options{}), cleanRows...) })
		}
		for name, file := range map[string]string{"har": harFile, "curl": curlFile} {
			t.Run(name+"/"+saving, func(t *testing.T) {
				expectRows(t, mustRead(t, save(file), Options{SentAt: "2024-03-01T08:00:00Z"}),
					`||2024-03-01T08:00:00Z|POST|https://api.example.com/records|{"text": "héllo, one"}`)
			})
		}
	}
}

func TestFormatsAreNamed(t *testing.T) {
	for want, file := range map[Format]string{
		CSV: layouts["semicolons"], TSV: layouts["tabs"], JSON: layouts["wrapped list"], JSONLines: layouts["json lines"], HAR: harFile, Curl: curlFile,
	} {
		reader, err := Open(iotest.OneByteReader(strings.NewReader(file)), Options{})
		if err != nil || reader.Format() != want {
			t.Errorf("%s: got %+v, %v", want, reader, err)
		}
	}
}

func TestALegacyEncodingIsAskedFor(t *testing.T) {
	for _, name := range []string{"csv", "json lines"} {
		file := encoded(charmap.Windows1252)(layouts[name])
		if _, bad, _ := readAll(strings.NewReader(file), Options{}); len(bad) != 1 || bad[0].Option != "encoding" {
			t.Errorf("%s: bad rows %v", name, bad)
		}
		expectRows(t, mustRead(t, file, Options{Encoding: "windows-1252"}), cleanRows...)
	}
}

func TestMappingAndDefaults(t *testing.T) {
	const file = "Ref,When,Data\n007,01/03/2024 09:00,x\n"
	reader, err := Open(strings.NewReader(file), Options{})
	if err != nil || reader.Unusable() == nil || reader.Unusable().Option != "mapping" || !slices.Equal(reader.Columns(), []string{"Ref", "When", "Data"}) {
		t.Fatalf("unmapped: %v, %+v", err, reader)
	}
	options := Options{Mapping: map[Field]string{Key: "ref", SentAt: "When", Body: "Data"}, Path: "/p", Zone: "Europe/Berlin", DateOrder: DayFirst}
	expectRows(t, mustRead(t, file, options), "|007|2024-03-01T08:00:00Z||/p|x")
	delete(options.Mapping, Key)
	if _, _, err := readAll(strings.NewReader(file), options); err == nil || !strings.Contains(err.Error(), "--map key=") {
		t.Errorf("a key column that was not recognised: %v", err)
	}
	options.Mapping[Key] = ""
	expectRows(t, mustRead(t, file, options), "||2024-03-01T08:00:00Z||/p|x")
}

func TestBodies(t *testing.T) {
	const start = "key,sent_at,path,method,body,body_sha256,body_base64\nk,1709280000,/p,"
	hash := func(body string) string { return queue.HashBody([]byte(body)) }
	const object = `{"key":"k","sent_at":1709280000,"path":"/p",`
	for name, each := range map[string]struct {
		file, body, hash string
		bodiless         bool
	}{
		"line ends in quotes":      {file: start + ",\"a\r\nb\rc\n\",,", body: "a\r\nb\rc\n"},
		"spaces":                   {file: start + ", a ,,", body: " a "},
		"line ends put back":       {file: start + ",\"a\r\nb\"," + strings.ToUpper(hash("a\nb")) + ",", body: "a\nb"},
		"binary":                   {file: start + ",,,AP8=", body: "\x00\xff"},
		"hash alone":               {file: start + ",," + hash("a") + ",", hash: hash("a"), bodiless: true},
		"neither":                  {file: start + ",,,", bodiless: true},
		"known to be empty":        {file: start + ",," + hash("") + ","},
		"a delete has none":        {file: start + "DELETE,,,"},
		"an empty string":          {file: object + `"body":""}`},
		"null":                     {file: object + `"body":null}`, bodiless: true},
		"an object keeps numbers":  {file: object + `"body":{"n": 9007199254740993, "a": 1.10, "sha256": "<"}}`, body: `{"n":9007199254740993,"a":1.10,"sha256":"<"}`},
		"an object with its hash":  {file: object + `"body":{"n": 1},"body_sha256":"` + hash(`{"n": 1}`) + `"}`, body: `{"n": 1}`},
		"a list is no wrapper":     {file: object + `"items":[{"a":1}],"body":[{"a":1}]}`, body: `[{"a":1}]`},
		"a replacement character ": {file: object + `"body":"\uFFFD\n"}`, body: "\ufffd\n"},
	} {
		t.Run(name, func(t *testing.T) {
			if each.hash == "" {
				each.hash = hash(each.body)
			}
			if row := mustRead(t, each.file, Options{})[0]; string(row.Body) != each.body || row.BodySHA256 != each.hash || row.Bodiless != each.bodiless {
				t.Fatalf("got %+v", row)
			}
		})
	}
}

func TestABadRowIsNamedAndSpoilsNoOther(t *testing.T) {
	inTable := func(row string) string {
		return "title\r\n" + header + "d,k,1709280000,,/p,\"two\nlines\"\n" + row + "\n" + second
	}
	inLines := func(row string) string { return "\n\n\n" + firstObject + "\n" + row + "\n" + secondObject }
	for cause, file := range map[string]string{
		"is not a date":           inTable("d,k,yesterday,,/p,b"),
		"sent_at is empty":        inTable("d,k,,,/p,b"),
		"7 cells":                 inTable(`d,k,1709280000,,/p,a,b`),
		"cut short":               inTable("d,k,1709280000,,/p"),
		"follows a closing quote": inTable(`d,k,1709280000,,/p,"{"a":1}"`),
		"rounded the key":         inTable("d,9.0072E+15,1709280000,,/p,b"),
		"not an HTTP method":      inTable("d,k,1709280000,POST.,/p,b"),
		"path is empty":           inTable("d,k,1709280000,,,b"),
		"not valid JSON":          inLines(`{"key": "k", "bo`),
		"not a JSON object":       inLines(`12`),
		"surrogate":               inLines(`{"key":"k","sent_at":1709280000,"path":"/p","body":"\ud83d"}`),
		"does not have the hash":  inLines(`{"key":"k","sent_at":1709280000,"path":"/p","body":"a","body_sha256":"` + queue.HashBody(nil) + `"}`),
		"64 hexadecimal":          inLines(`{"key":"k","sent_at":1709280000,"path":"/p","body_sha256":"abc"}`),
		"no column gives body":    inLines(`{"key":"k","sent_at":1709280000,"path":"/p","data":"a"}`),
		"two columns":             inLines(`{"key":"k","key":"l","sent_at":1709280000,"path":"/p","body":"a"}`),
		"nested more than":        inLines(`{"body":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "}"),
	} {
		rows, bad, err := readAll(strings.NewReader(file), Options{})
		if err != nil || len(rows) != 2 || len(bad) != 1 || bad[0].Line != 5 || !strings.Contains(bad[0].Cause, cause) {
			t.Errorf("%s: %d rows, bad %v, error %v", cause, len(rows), bad, err)
		}
	}
}

// endless repeats one byte.
type endless byte

func (e endless) Read(into []byte) (int, error) {
	for n := range into {
		into[n] = byte(e)
	}
	return len(into), nil
}

func TestFilesThatCannotBeReadAreRefused(t *testing.T) {
	text := func(file string) io.Reader { return strings.NewReader(file) }
	for cause, file := range map[string]io.Reader{
		"is empty":                    text(byteOrderMark + "\r\n"),
		"workbook":                    text("PK\x03\x04...."),
		"hold no header":              text("just some words\n"),
		"line 2: a quote is opened":   text(header + "d,k,1709280000,,/p,\"open\n" + second),
		"never closed; copy":          text("[" + firstObject + ","),
		"follows the end of the JSON": text("[" + firstObject + "]\n[" + secondObject + "]"),
		"damaged or cut short":        text(gzipped(layouts["csv"])[:60]),
		"export of history":           text("id,destination,key,event,actor,state\n1,d,k,note,me,review\n"),
		"larger than 48 MiB":          io.MultiReader(text(header+`d,k,1709280000,,/p,"`), endless('x')),
		"more than 1000 cells":        io.MultiReader(text(header), endless(',')),
		"nested more than":            endless('['),
		"larger than 4 MiB":           io.MultiReader(text("curl -d '"), endless('x')),
	} {
		_, _, err := readAll(file, Options{})
		if refusal, is := errors.AsType[*queue.Refusal](err); !is || refusal.Code != queue.Invalid || !strings.Contains(refusal.Message, cause) {
			t.Errorf("%s: got %v", cause, err)
		}
	}
}

func TestAFailedReadIsNeverTakenForTheEnd(t *testing.T) {
	broken := errors.New("the disk failed")
	for _, file := range []string{layouts["csv"], layouts["json lines"], curlFile, header + strings.Repeat(second, 5000)} {
		if _, _, err := readAll(io.MultiReader(strings.NewReader(file), iotest.ErrReader(broken)), Options{}); !errors.Is(err, broken) {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, file := range layouts {
		f.Add([]byte(file))
	}
	for _, file := range []string{harFile, curlFile, windowsCurl, "curl $'\\x41\\101\\u00e9' -H \"$A\" 2>&1 | jq", gzipped(header)} {
		f.Add([]byte(file))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		rows, bad, err := readAll(bytes.NewReader(file), Options{Zone: "Europe/Berlin"})
		if _, refused := errors.AsType[*queue.Refusal](err); err != nil && !refused {
			t.Fatalf("neither read nor refused: %v", err)
		}
		for _, each := range bad {
			if each.Line < 1 || strings.ContainsAny(each.Cause, "\r\n\x1b") {
				t.Fatalf("bad row %q", each)
			}
		}
		for _, row := range rows {
			if row.Scrub(isOdd); row.Verdict == "" && !row.Bodiless && row.BodySHA256 != queue.HashBody(row.Body) {
				t.Fatalf("the hash is not the body's: %+v", row)
			}
		}
	})
}
