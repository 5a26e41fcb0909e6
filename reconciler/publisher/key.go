package publisher

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/indoubt/indoubt/queue"
	"github.com/indoubt/indoubt/reconciler/destination"
	"github.com/indoubt/indoubt/reconciler/destination/selector"
)

// Key gives the caller's key, else the one derived from the request, else nothing.
// An evidence set's key wins over the caller's, since SDKs make up a new one for each call.
func (p *Publisher) Key(given queue.Request, callersKey string) (key string, evidenceSet bool, err error) {
	return p.routed(given).Key(callersKey)
}

func (w write) key(callersKey string) (key string, evidenceSet bool, err error) {
	from := w.route.Key
	switch {
	case from.Set != nil:
		if callersKey != "" && len(from.Set.Select(w.message))+len(from.Scope.Select(w.message)) == 0 {
			return callersKey, false, nil // Some other kind of write, with no evidence to meet on.
		}
		key, err = evidenceKey(from, w.message)
		return key, err == nil, err
	case callersKey == "" && len(from.Fields) > 0:
		key, err = fieldsKey(from.Fields, w.message)
		return key, false, err
	}
	return callersKey, false, nil
}

func fieldsKey(fields []*selector.Selector, request *selector.Message) (string, error) {
	var parts []any
	for _, field := range fields {
		values := field.SelectLazily(request)
		if len(values) == 0 || slices.ContainsFunc(values, func(value any) bool { return value == "" }) {
			return "", invalid("the key is derived from %s, which the request lacks; add that field, or give a key", field)
		}
		parts = append(parts, values)
	}
	return queue.HashBody([]byte("fields" + selector.Canonical(parts))), nil
}

func evidenceKey(from destination.Key, request *selector.Message) (string, error) {
	scope := from.Scope.Select(request)
	if from.Scope != nil && (len(scope) != 1 || selector.Scalar(scope[0]) == "") {
		return "", invalid("the key is derived from the scope %s, which the request lacks or has more than once; give exactly one", from.Scope)
	}
	members := from.Set.Select(request)
	if len(members) == 1 {
		if list, ok := members[0].([]any); ok {
			members = list
		}
	}
	var set []string
	for _, member := range members {
		if selector.Scalar(member) == "" {
			return "", invalid("the evidence set %s holds something empty, or neither text nor a number; list only ids", from.Set)
		}
		set = append(set, strings.ToLower(selector.Scalar(member)))
	}
	if len(set) == 0 {
		return "", invalid("the key is derived from the evidence set %s, which is empty or missing; list at least one source", from.Set)
	}
	slices.Sort(set)
	return queue.HashBody(fmt.Appendf(nil, "set%q%q", from.Scope.First(request), slices.Compact(set))), nil
}

// checkKey refuses a key that would not arrive exactly as it is.
func checkKey(key string, carriage destination.Key) error {
	plain := carriage.Form == destination.FormPlain
	limit := destination.KeyLengthMax
	if plain {
		limit = carriage.MaxLength
	}
	switch {
	case key == "":
		return invalid("a write needs a key; give one that names the act, such as refund-1182")
	case len(key) > limit:
		return invalid("the key has %d bytes, and this destination takes %d; shorten it, or use a hash of it", len(key), limit)
	case !utf8.ValidString(key) || strings.ContainsFunc(key, unicode.IsControl):
		return invalid("the key %q holds a control character; remove it", queue.Shorten(key, 60))
	case strings.TrimSpace(key) != key:
		return invalid("the key %q begins or ends with a space, which would be lost on the way; remove it", queue.Shorten(key, 60))
	case plain && carriage.Header != "" && strings.ContainsFunc(key, func(char rune) bool { return char > unicode.MaxASCII }):
		return invalid("the key %q is not ASCII, so no header can carry it; use letters, digits and punctuation", queue.Shorten(key, 60))
	}
	return nil
}

// quoteKey writes a structured-field string.
func quoteKey(key string) string {
	return `"` + strings.ReplaceAll(strings.ReplaceAll(key, `\`, `\\`), `"`, `\"`) + `"`
}

func wireForm(key string, carriage destination.Key) string {
	if carriage.Form == destination.FormPlain {
		return key
	}
	sum := sha256.Sum256([]byte(key))
	switch carriage.Form {
	case destination.FormHash:
		return hex.EncodeToString(sum[:])[:min(32, carriage.MaxLength)]
	case destination.FormUUID:
		return uuid(sum)
	case destination.FormTID:
		return tids.next(time.Now(), binary.BigEndian.Uint64(sum[:]))
	}
	return key
}

// uuid dresses a hash as a version 4 UUID, the kind that validators expect.
func uuid(sum [sha256.Size]byte) string {
	sum[6], sum[8] = sum[6]&0x0f|0x40, sum[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

// tidClock strikes ATProto's record keys: microseconds and a clock id, in sortable base 32.
type tidClock struct {
	mutex sync.Mutex
	last  int64
}

var tids tidClock

func (c *tidClock) next(now time.Time, seed uint64) string {
	const alphabet, length, clockIDBits = "234567abcdefghijklmnopqrstuvwxyz", 13, 10
	c.mutex.Lock()
	c.last = max(c.last+1, now.UnixMicro())
	number := uint64(c.last)<<clockIDBits | seed%(1<<clockIDBits)
	c.mutex.Unlock()
	tid := make([]byte, length)
	for n := length - 1; n >= 0; n-- {
		tid[n], number = alphabet[number%32], number/32
	}
	return string(tid)
}
