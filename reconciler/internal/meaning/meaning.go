// Package meaning hashes a request by what it says, and not by how it is spelled: JSON by value, and forms and queries by field.
// It reads a body once, and keeps little of it in memory.
package meaning

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"mime"
	"net/url"
	"slices"
	"strings"
)

// Member is a place in a body, as the names that lead to it. In a form, metadata[ref] is {"metadata", "ref"}.
type Member []string

// Request is a write, and the places in it that are to be left out because they carry its key.
type Request struct {
	Method string
	// Path is without the query.
	Path, Query string
	ContentType string
	Body        []byte

	SkipMembers []Member
	SkipParams  []string
	// Tidy, if set, is applied to the text of the top-level member TidyMember.
	Tidy       func(string) string
	TidyMember string
}

// Hash is equal for requests that mean the same. It is 32 hex digits.
func (r Request) Hash() string {
	query := hashFields([]byte(r.Query), func(name string) bool { return slices.Contains(r.SkipParams, name) })
	whole := hashOf('r', []byte(r.Method), []byte(Path(r.Path)), query[:], r.hashBody())
	return hex.EncodeToString(whole[:16])
}

// Path gives one spelling for a path, whichever of its characters were escaped.
func Path(path string) string {
	if !strings.Contains(path, "%") {
		return path
	}
	segments := strings.Split(path, "/")
	for n, segment := range segments {
		if plain, err := url.PathUnescape(segment); err == nil {
			segments[n] = strings.ReplaceAll(plain, "/", "%2F")
		}
	}
	return strings.Join(segments, "/")
}

func (r Request) hashBody() []byte {
	if sum, ok := r.hashJSON(); ok {
		return sum[:]
	}
	sum := hashOf('b', r.Body)
	mediaType, parameters, _ := mime.ParseMediaType(r.ContentType)
	if mediaType == "application/x-www-form-urlencoded" {
		sum = hashFields(r.Body, r.skipsField)
	}
	if mediaType == "multipart/form-data" {
		if parts, err := r.hashParts(parameters["boundary"]); err == nil {
			sum = parts
		}
	}
	return sum[:]
}

func (r Request) skipsField(name string) bool {
	if len(r.SkipMembers) == 0 {
		return false
	}
	steps := strings.Split(strings.ReplaceAll(name, "]", ""), "[")
	return slices.ContainsFunc(r.SkipMembers, func(member Member) bool { return slices.Equal(member, steps) })
}

type digest [sha256.Size]byte

// hashOf puts each part's length before it, so that no two lists of parts run together into one.
func hashOf(kind byte, parts ...[]byte) digest {
	const small = 192
	text := append(make([]byte, 0, small), kind)
	for _, part := range parts {
		if len(part) > small {
			sum := sha256.Sum256(part)
			text = append(append(text, 0), sum[:]...)
		} else {
			text = append(append(text, byte(len(part)+1)), part...)
		}
	}
	return sha256.Sum256(text)
}

// add gives the same sum in any order. Two sets could be made to collide, but that would only hold a write as a twin.
func (d *digest) add(other digest) {
	for at := 0; at < len(d); at += 8 {
		sum := binary.LittleEndian.Uint64(d[at:]) + binary.LittleEndian.Uint64(other[at:])
		binary.LittleEndian.PutUint64(d[at:], sum)
	}
}
