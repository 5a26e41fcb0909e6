package transfer

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// AppendCSV adds one record of RFC 4180, in which no cell is a formula and every byte comes back on import.
func AppendCSV(line *bytes.Buffer, cells []string) {
	for n, text := range cells {
		if n > 0 {
			line.WriteByte(',')
		}
		padded := text != strings.TrimSpace(text)
		if isFormula(text) {
			text = "'" + text
		}
		// A semicolon or a tab is the separator in some spreadsheets.
		if strings.ContainsAny(text, ",;\t\"\r\n") || padded {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		line.WriteString(text)
	}
	line.WriteString("\r\n")
}

// isFormula reports whether a spreadsheet would run the text. Apostrophes before it do not count,
// so that a text that looks guarded is guarded once more, and taking one off is always right.
func isFormula(text string) bool {
	text = strings.TrimLeft(text, "'")
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, unicode.IsSpace))
	return strings.ContainsRune("=+-@＝＋－＠", first) || text != "" && strings.IndexByte("\t\r\n", text[0]) >= 0
}

func unguard(text string) string {
	if strings.HasPrefix(text, "'") && isFormula(text) {
		return text[1:]
	}
	return text
}

// IsText reports whether bytes can stand in an export as they are: UTF-8 with no control of a terminal or of direction, but for tabs and line ends.
func IsText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, acts)
}

func acts(char rune) bool {
	if char < utf8.RuneSelf {
		return unicode.IsControl(char) && char != '\t' && char != '\r' && char != '\n'
	}
	return unicode.In(char, unicode.Cc, unicode.Bidi_Control)
}

// EscapeJSON spells out the controls that encoding/json leaves as they are. The value stays the same.
func EscapeJSON(text []byte) []byte {
	if !bytes.ContainsFunc(text, acts) {
		return text
	}
	var escaped []byte
	for _, char := range string(text) {
		if acts(char) {
			escaped = fmt.Appendf(escaped, `\u%04x`, char)
		} else {
			escaped = utf8.AppendRune(escaped, char)
		}
	}
	return escaped
}

// BodyCells gives a body for the columns body and body_base64, of which one stays empty.
func BodyCells(body []byte) (text, encoded string) {
	// Escaping can double a text, which must still fit a row.
	if text = string(body); IsText(text) && len(text) < rowBytesMax/4 {
		return text, ""
	}
	return "", base64.StdEncoding.EncodeToString(body)
}
