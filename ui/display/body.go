package display

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/indoubt/indoubt/queue"
)

const (
	// A screenful or three is as much as anyone reads in place, and little enough to draw at once.
	bodyBytesMax = 6000
	bodyLinesMax = 160
	dumpBytesMax = 512
	dumpWidth    = 8
	// Deeper nesting is not indented further, so that the text stays in view.
	indentMax = 12
)

// Body is the start of a request's body, laid out for reading.
type Body struct {
	// Kind is "JSON", "text" or "binary".
	Kind string
	Text string
	// Cut means that there is more.
	Cut bool
}

// Preview lays a body out. JSON gets line breaks and is otherwise untouched, so that no number is rounded and no key moves.
func Preview(body []byte) Body {
	if !utf8.Valid(body) || bytes.IndexByte(body, 0) >= 0 {
		return Body{Kind: "binary", Text: dump(body[:min(len(body), dumpBytesMax)]), Cut: len(body) > dumpBytesMax}
	}
	end := min(len(body), bodyBytesMax)
	for end < len(body) && !utf8.RuneStart(body[end]) {
		end--
	}
	preview := Body{Kind: "text", Text: string(body[:end]), Cut: end < len(body)}
	if json.Valid(body) {
		preview.Kind, preview.Text = "JSON", indent(body[:end])
	}
	lines := strings.Split(preview.Text, "\n")
	if len(lines) > bodyLinesMax {
		lines, preview.Cut = lines[:bodyLinesMax], true
	}
	for n, line := range lines {
		lines[n] = queue.Visible(line)
	}
	preview.Text = strings.Join(lines, "\n")
	return preview
}

// indent breaks the start of a valid JSON text into lines. json.Indent takes only a whole one.
func indent(text []byte) string {
	var out strings.Builder
	var depth int
	var inString, escaped, opened bool
	newLine := func() { out.WriteString("\n" + strings.Repeat("  ", min(depth, indentMax))) }
	for _, char := range text {
		closes := char == '}' || char == ']'
		switch {
		case inString:
			inString, escaped = escaped || char != '"', !escaped && char == '\\'
			out.WriteByte(char)
			continue
		case char <= ' ':
			continue
		case closes:
			depth--
		}
		if opened != closes {
			newLine()
		}
		out.WriteByte(char)
		inString, opened = char == '"', char == '{' || char == '['
		switch {
		case opened:
			depth++
		case char == ',':
			newLine()
		case char == ':':
			out.WriteByte(' ')
		}
	}
	return out.String()
}

func dump(body []byte) string {
	var lines []string
	for offset := 0; offset < len(body); offset += dumpWidth {
		row := body[offset:min(offset+dumpWidth, len(body))]
		letters := bytes.Clone(row)
		for n, char := range letters {
			if char < ' ' || char > '~' {
				letters[n] = '.'
			}
		}
		lines = append(lines, fmt.Sprintf("%04x  %-*s  %s", offset, 3*dumpWidth-1, fmt.Sprintf("% x", row), letters))
	}
	return strings.Join(lines, "\n")
}
