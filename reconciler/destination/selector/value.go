package selector

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// cutTextMin is the least length at which a text that ends in an ellipsis is taken to have been cut by the publisher.
const cutTextMin = 200

// Scalar is the text of a string or a number, and empty for anything else.
func Scalar(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case json.Number:
		return value.String()
	}
	return ""
}

// Text is a value as a person reads it: a string bare, anything else as JSON.
func Text(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	if text, ok := value.(raw); ok {
		return text.text()
	}
	if number, ok := value.(json.Number); ok && number != "" {
		return number.String()
	}
	return encode(value)
}

// Quote gives text as a JSON string.
func Quote(text string) string { return encode(text) }

func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return ""
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// Canonical is the same text for equal values, and different text for any others.
func Canonical(value any) string {
	switch value := value.(type) {
	case string:
		return strconv.Quote(value)
	case json.Number:
		return canonicalNumber(value.String())
	case []any, map[string]any, raw:
		return string(appendCanonical(nil, value))
	}
	return Text(value)
}

func appendCanonical(to []byte, value any) []byte {
	separator := ""
	if members, isObject := Members(value); isObject {
		to = append(to, '{')
		for _, name := range slices.Sorted(maps.Keys(members)) {
			to = strconv.AppendQuote(append(to, separator...), name)
			to = appendCanonical(append(to, ':'), members[name])
			separator = ","
		}
		return append(to, '}')
	}
	items := itemsOf(value)
	if items == nil {
		return append(to, Canonical(value)...)
	}
	to = append(to, '[')
	for item := range items {
		to = appendCanonical(append(to, separator...), item)
		separator = ","
	}
	return append(to, ']')
}

// canonicalNumber gives digits and an exponent. It never expands the exponent, which may be huge.
func canonicalNumber(number string) string {
	const exponentDigitsMax = 32
	mantissa, exponentText, _ := strings.Cut(strings.ToLower(number), "e")
	if len(exponentText) > exponentDigitsMax {
		return number
	}
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return "0"
	}
	shift := len(digits) - len(significant) - len(fraction)
	if negative {
		significant = "-" + significant
	}
	if exponentText == "" {
		// A large body has millions of numbers, and few of them need arithmetic of any length.
		return significant + "e" + strconv.Itoa(shift)
	}
	exponent := big.NewInt(int64(shift))
	if written, ok := new(big.Int).SetString(exponentText, 10); ok {
		exponent.Add(exponent, written)
	}
	return significant + "e" + exponent.String()
}

// Same reports whether a value that was found equals the one that was sent. A string equals the number or
// boolean that it spells, since a form has only strings. Loose allows for what publishers do to content:
// trimmed or cut text, other line ends, and members added to objects.
func Same(sent, found any, loose bool) bool {
	if isLazy(sent) || isLazy(found) {
		return sameLazily(sent, found, loose)
	}
	switch sent := sent.(type) {
	case map[string]any:
		object, ok := found.(map[string]any)
		if !ok || !loose && len(object) != len(sent) {
			return false
		}
		for name, member := range sent {
			if other, present := object[name]; !present && !loose || !Same(member, other, loose) {
				return false
			}
		}
		return true
	case []any:
		list, ok := found.([]any)
		return ok && slices.EqualFunc(sent, list, func(a, b any) bool { return Same(a, b, loose) })
	case string:
		if text, ok := found.(string); ok {
			return sent == text || loose && sameText(sent, text)
		}
		return spells(sent, found)
	}
	if text, ok := found.(string); ok {
		return spells(text, sent)
	}
	if number, ok := sent.(json.Number); ok && found == number {
		return true
	}
	return Canonical(sent) == Canonical(found)
}

// Gist is equal for any two values that Same could call the same, loosely or not, and differs for most others.
// Only a number that is spelled in more than cutTextMin characters can escape it.
func Gist(value any) string {
	var text string
	switch value := value.(type) {
	case bool:
		return strconv.FormatBool(value)
	case json.Number:
		text = value.String()
	case string:
		text = tidy(value)
	}
	// A number can be spelled in many ways, all with the same leading digits.
	start := text[:min(len(text), cutTextMin)]
	if strings.Trim(start, "0123456789+-.eE") != "" {
		return start
	}
	mantissa, _, _ := strings.Cut(strings.ToLower(start), "e")
	return strings.Trim(strings.ReplaceAll(mantissa, ".", ""), "-0")
}

func spells(text string, value any) bool {
	switch value.(type) {
	case json.Number, bool:
		spelled, ok := parseJSON([]byte(text))
		return ok && Canonical(spelled) == Canonical(value)
	}
	return false
}

func sameText(sent, found string) bool {
	sent, found = tidy(sent), tidy(found)
	start, cut := strings.CutSuffix(found, "…")
	return sent == found || cut && utf8.RuneCountInString(start) >= cutTextMin && strings.HasPrefix(sent, start)
}

func tidy(text string) string {
	return norm.NFC.String(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")))
}
