package destination

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/indoubt/indoubt/queue"
)

// editedFile stands for the file's name in an error about its syntax.
const editedFile = "the destination's file"

// Edit sets settings by dotted name, and removes those whose value is empty. Comments and all else stay as they are.
// Nil text makes a new file. The result has yet to pass Parse.
func Edit(text []byte, settings map[string]string) ([]byte, error) {
	windows := bytes.Contains(text, []byte("\r\n")) || bytes.Contains(text, []byte("\r\x00\n"))
	edited := string(clean(text))
	if edited != "" && !strings.HasSuffix(edited, "\n") {
		edited += "\n"
	}
	if err := checkSyntax(editedFile, []byte(edited)); err != nil {
		return nil, err
	}
	for _, name := range inFileOrder(settings) {
		if settings[name] == "" {
			edited = remove(edited, name)
			continue
		}
		value, err := encode(name, settings[name])
		if err != nil {
			return nil, err
		}
		if edited = set(edited, name, value); checkSyntax(editedFile, []byte(edited)) != nil {
			return nil, queue.Refuse(queue.Invalid, "%s cannot be set as the file is laid out; edit the file itself", name)
		}
	}
	if windows {
		edited = strings.ReplaceAll(edited, "\n", "\r\n")
	}
	return []byte(edited), nil
}

// inFileOrder puts first what a reader looks for first.
func inFileOrder(settings map[string]string) []string {
	leading := []string{"auth.type", "url", "profile"}
	names := slices.Sorted(maps.Keys(settings))
	slices.SortStableFunc(names, func(a, b string) int { return slices.Index(leading, b) - slices.Index(leading, a) })
	return names
}

var bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// encode gives a value as TOML of the setting's type.
func encode(name, value string) (string, error) {
	table, field := splitName(name)
	kind, known := schema[name]
	if strings.HasSuffix(table, "headers") && schema[table] == pairsShape && bareKey.MatchString(field) {
		kind, known = textShape, true
	}
	listed := slices.ContainsFunc([]string{"route.", "ask.", "answer.rule."}, func(list string) bool { return strings.HasPrefix(name, list) })
	switch {
	case !known:
		return "", queue.Refuse(queue.Invalid, "there is no setting %q; %s", queue.Shorten(name, 80), suggestSetting(table, field))
	case slices.Contains(switchable, name) && value == "false":
		return value, nil
	case listed || kind == tableShape || kind == tablesShape || kind == pairsShape:
		return "", queue.Refuse(queue.Invalid, "%s is not a plain value; edit the file itself", name)
	case kind == numberShape:
		number, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil {
			return "", queue.Refuse(queue.Invalid, "%s cannot be %q; give a whole number", name, queue.Shorten(value, 80))
		}
		return strconv.Itoa(number), nil
	case kind == switchShape:
		on, err := strconv.ParseBool(strings.TrimSpace(value))
		if err != nil {
			return "", queue.Refuse(queue.Invalid, "%s cannot be %q; give true or false", name, queue.Shorten(value, 80))
		}
		return strconv.FormatBool(on), nil
	case kind == listShape && strings.Contains(value, ","):
		var items []string
		for item := range strings.SplitSeq(value, ",") {
			items = append(items, quote(strings.TrimSpace(item)))
		}
		return "[" + strings.Join(items, ", ") + "]", nil
	}
	return quote(value), nil
}

func suggestSetting(table, field string) string {
	if table != "" && schema[table] == "" {
		table, field = "", table
	}
	return strings.NewReplacer("move it under [", "it belongs to [", "move it to the top of the file, before any [table]", "write it without a table's name").
		Replace(suggest(table, field))
}

func splitName(name string) (table, field string) {
	cut := strings.LastIndex(name, ".")
	return name[:max(cut, 0)], name[cut+1:]
}

func quote(text string) string {
	var quoted strings.Builder
	for _, char := range text {
		switch {
		case char == '"' || char == '\\':
			quoted.WriteString(`\` + string(char))
		case unicode.IsControl(char):
			fmt.Fprintf(&quoted, `\u%04X`, char)
		default:
			quoted.WriteRune(char)
		}
	}
	return `"` + quoted.String() + `"`
}

// span is where a table's header or a setting stands in the text.
type span struct {
	name string
	// table is the dotted name of the header or inline table that holds it.
	table                  string
	header, inline, opens  bool
	start, valueStart, end int
}

// locate lists all but what lies in lists of tables.
func locate(text string) []span {
	var spans []span
	var parser unstable.Parser
	parser.Reset([]byte(text))
	for table := ""; parser.NextExpression(); {
		expression := parser.Expression()
		if expression.Kind == unstable.KeyValue {
			spans = append(spans, locatePair(text, expression, table, false)...)
			continue
		}
		header := locateKey(expression, "")
		if header.header, table = true, header.name; expression.Kind == unstable.ArrayTable {
			table = "[]" + table
			header.name = table
		}
		spans = append(spans, header)
	}
	return spans
}

func locateKey(expression *unstable.Node, table string) span {
	at := span{name: table, table: table, start: -1}
	for keys := expression.Key(); keys.Next(); {
		raw := keys.Node().Raw
		if at.start < 0 {
			at.start = int(raw.Offset)
		}
		at.name, at.end = join(at.name, string(keys.Node().Data)), int(raw.Offset+raw.Length)
	}
	return at
}

func locatePair(text string, pair *unstable.Node, table string, inline bool) []span {
	at := locateKey(pair, table)
	at.valueStart = len(text) - len(strings.TrimLeft(text[at.end:], " \t="))
	at.end, at.inline, at.opens = int(pair.Raw.Offset+pair.Raw.Length), inline, pair.Value().Kind == unstable.InlineTable
	spans := []span{at}
	for pairs := pair.Value().Children(); at.opens && pairs.Next(); {
		spans = append(spans, locatePair(text, pairs.Node(), at.name, true)...)
	}
	return spans
}

func lineStart(text string, offset int) int { return strings.LastIndex(text[:offset], "\n") + 1 }

func lineEnd(text string, offset int) int { return offset + strings.Index(text[offset:], "\n") + 1 }

func set(text, name, value string) string {
	table, field := splitName(name)
	spans := locate(text)
	for _, at := range spans {
		if at.name == name && !at.header {
			return text[:at.valueStart] + value + text[at.end:]
		}
	}
	pair := func(within string) string { return strings.TrimPrefix(name[len(within):], ".") + " = " + value }
	for _, at := range slices.Backward(spans) {
		switch {
		case at.opens && strings.HasPrefix(name, at.name+"."):
			rest := text[at.valueStart+1:]
			if strings.HasPrefix(strings.TrimSpace(rest), "}") {
				return text[:at.valueStart+1] + " " + pair(at.name) + " " + strings.TrimSpace(rest[:1]) + rest[1:]
			}
			return text[:at.valueStart+1] + " " + pair(at.name) + "," + rest
		case at.header && at.name == table:
			return text[:lineEnd(text, at.end)] + pair(table) + "\n" + text[lineEnd(text, at.end):]
		case !at.header && !at.inline && len(at.table) <= len(table) && (at.table == table || table != "" && strings.HasPrefix(at.name, table+".")):
			if !slices.ContainsFunc(spans, func(other span) bool { return other.opens && strings.HasPrefix(name, other.name+".") }) {
				return text[:lineEnd(text, at.end)] + pair(at.table) + "\n" + text[lineEnd(text, at.end):]
			}
		}
	}
	switch {
	case table == "":
		return pair("") + "\n" + text
	case text == "":
		return "[" + table + "]\n" + field + " = " + value + "\n"
	}
	return text + "\n[" + table + "]\n" + field + " = " + value + "\n"
}

// remove takes a table's header away with its last setting.
func remove(text, name string) string {
	spans := locate(text)
	n := slices.IndexFunc(spans, func(at span) bool { return at.name == name && !at.header })
	if n < 0 {
		return text
	}
	at := spans[n]
	if at.inline {
		if rest, comma := strings.CutPrefix(strings.TrimLeft(text[at.end:], " \t"), ","); comma {
			return text[:at.start] + strings.TrimLeft(rest, " \t")
		}
		return strings.TrimSuffix(strings.TrimRight(text[:at.start], " \t"), ",") + text[at.end:]
	}
	before, after := text[:lineStart(text, at.start)], text[lineEnd(text, at.end):]
	if n > 0 && spans[n-1].header && (n+1 == len(spans) || spans[n+1].header) {
		before = strings.TrimSuffix(text[:lineStart(text, spans[n-1].start)], "\n\n") + "\n" + before[lineEnd(text, spans[n-1].end):]
	}
	return before + after
}
