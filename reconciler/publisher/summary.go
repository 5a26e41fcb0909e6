package publisher

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
)

const (
	summaryMax      = 120
	summaryPartsMax = 4
	summaryDepth    = 4
	separator       = " · "
)

// headlineFields are shown without their names, and tellingFields before any others.
var (
	headlineFields = []string{"title", "subject", "summary", "text", "message", "content", "body", "description", "comment", "name"}
	tellingFields  = []string{"order", "order_id", "invoice", "reference", "amount", "total", "currency", "customer", "to", "email", "id", "type", "event", "status"}
)

func (w write) summary(request queue.Request) string {
	text := strings.Trim(w.route.Summary.FillSome(w.values), " ·:")
	if text == "" {
		text = describeBody(w.message)
	}
	if strings.TrimSpace(text) == "" {
		text = request.Method + " " + request.Path
		if len(request.Body) > 0 {
			text += fmt.Sprintf("%s%d bytes", separator, len(request.Body))
		}
	}
	if strings.Contains(text, "<!--") {
		text = markerPattern.ReplaceAllString(text, "")
	}
	return oneLine(text, summaryMax)
}

func oneLine(text string, limit int) string {
	text = queue.Shorten(text, 8*limit)
	if !hasPlainSpaces(text) {
		text = strings.Join(strings.Fields(text), " ")
	}
	return queue.Shorten(queue.Visible(text), limit)
}

// hasPlainSpaces reports whether the only white space is one space between two words.
func hasPlainSpaces(text string) bool {
	previous := ' '
	for _, char := range text {
		if unicode.IsSpace(char) && (char != ' ' || previous == ' ') {
			return false
		}
		previous = char
	}
	return previous != ' '
}

// bodyField is a string or a number in a body.
type bodyField struct {
	name string
	// text may be the body's own bytes.
	text []byte
	rank int
}

type bodyFields []bodyField

// find gives the place of a name, or -1.
func (f bodyFields) find(name string) int {
	return slices.IndexFunc(f, func(each bodyField) bool { return each.name == name })
}

func describeBody(message *selector.Message) string {
	leaves, ok := message.Leaves(summaryDepth)
	if !ok {
		if utf8.Valid(message.Body) && !slices.Contains(message.Body, 0) {
			return string(message.Body[:min(len(message.Body), 8*summaryMax)])
		}
		return ""
	}
	fields := fieldsOf(leaves)
	line := make([]byte, 0, 2*summaryMax)
	parts := 0
	for _, name := range headlineFields {
		if at := fields.find(name); at >= 0 {
			line = append(line, oneLine(string(fields[at].text), summaryMax)...)
			fields = slices.Delete(fields, at, at+1)
			parts++
			break
		}
	}
	if amount, currency := fields.find("amount"), fields.find("currency"); amount >= 0 && currency >= 0 {
		fields[amount].text = slices.Concat(fields[amount].text, []byte(" "), fields[currency].text)
		fields = slices.Delete(fields, currency, currency+1)
	}
	slices.SortFunc(fields, func(a, b bodyField) int { return cmp.Or(a.rank-b.rank, strings.Compare(a.name, b.name)) })
	for _, field := range fields {
		if parts == summaryPartsMax {
			break
		}
		length := utf8.RuneCount(line) + utf8.RuneCountInString(separator) + field.length()
		// A part that would be cut is left out, so that no number is shown with digits missing.
		if parts > 0 && length > summaryMax {
			continue
		}
		if parts > 0 {
			line = append(line, separator...)
		}
		line = append(line, field.name...)
		line = append(line, ' ')
		line = append(line, field.text...)
		parts++
	}
	return string(line)
}

// length is in characters, with the name. Of a text that cannot fit a summary it counts only the start.
func (f bodyField) length() int {
	start := f.text[:min(len(f.text), utf8.UTFMax*summaryMax)]
	return utf8.RuneCountInString(f.name) + len(" ") + utf8.RuneCount(start)
}

func tellingRank(name string) int {
	if n := slices.Index(tellingFields, name); n >= 0 {
		return n
	}
	if strings.HasSuffix(strings.ToLower(name), "id") {
		return len(tellingFields)
	}
	return len(tellingFields) + 1
}

// fieldsOf keeps the outermost of each name, but for those that are named like a secret.
func fieldsOf(leaves []selector.Leaf) bodyFields {
	const fieldsMax = 200
	fields := make(bodyFields, 0, min(len(leaves), fieldsMax))
	for _, leaf := range leaves {
		if len(fields) == fieldsMax {
			break
		}
		name := string(leaf.Name)
		if fields.find(name) < 0 && !destination.IsCredential(name) {
			fields = append(fields, bodyField{name: name, text: leaf.Text, rank: tellingRank(name)})
		}
	}
	return fields
}
