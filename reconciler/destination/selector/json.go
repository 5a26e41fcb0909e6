package selector

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Every write and answer is parsed, and this tokenizer is several times as fast as encoding/json.
var (
	decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}
	lenient  = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
)

func parseJSON(body []byte) (any, bool) {
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(body), lenient...)
	value, err := readValue(decoder)
	if err != nil {
		return nil, false
	}
	_, err = decoder.ReadToken()
	return value, errors.Is(err, io.EOF)
}

// readValue goes no deeper than the decoder's own limit of 10,000.
func readValue(decoder *jsontext.Decoder) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		return json.Number(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	case '[':
		return readList(decoder)
	case '{':
		return readObject(decoder)
	default:
		return nil, nil
	}
}

func readList(decoder *jsontext.Decoder) ([]any, error) {
	list := []any{}
	for decoder.PeekKind() != ']' {
		value, err := readValue(decoder)
		if err != nil {
			return nil, err
		}
		list = append(list, value)
	}
	_, err := decoder.ReadToken()
	return list, err
}

func readObject(decoder *jsontext.Decoder) (map[string]any, error) {
	object := map[string]any{}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		name := token.String()
		if object[name], err = readValue(decoder); err != nil {
			return nil, err
		}
	}
}
