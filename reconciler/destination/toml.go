package destination

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadTOML takes a file as editors save it, and gives valid TOML with line feeds. An error is one line: file:line: cause; mend.
func ReadTOML(file string, saved []byte) ([]byte, error) {
	if len(saved) > SizeMax {
		return nil, place{file, 1}.errorf("the file is over %d KiB; it needs only a few lines", SizeMax>>10)
	}
	text := clean(saved)
	return text, checkSyntax(file, text)
}

// clean goes by the byte-order mark alone: a guessed encoding would misspell a name or a path, and say nothing.
func clean(saved []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), saved) // Neither decoder fails.
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

// checkSyntax finds what the syntax tree does not, such as a key that is set twice.
func checkSyntax(file string, text []byte) error {
	var document map[string]any
	err := toml.Unmarshal(text, &document)
	if err == nil {
		return nil
	}
	at := place{file, 1}
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		at.line, _ = decodeErr.Position()
	}
	lines := bytes.SplitN(text, []byte("\n"), at.line+1)
	line, cause := lines[min(at.line, len(lines))-1], strings.TrimPrefix(err.Error(), "toml: ")
	switch {
	case !utf8.Valid(line) || bytes.Contains(line, []byte{0}):
		return at.errorf("this is not text in UTF-8; save the file as UTF-8")
	case bytes.ContainsRune(line, '\u00a0'):
		return at.errorf("this is not valid TOML, and has a no-break space, as text from a web page may; type the line again")
	case strings.Contains(cause, "escape"):
		return at.errorf("this is not valid TOML (%s); put text that has a backslash in single quotes", cause)
	}
	return at.errorf("this is not valid TOML (%s); mend the line, with text and durations in double quotes", cause)
}
