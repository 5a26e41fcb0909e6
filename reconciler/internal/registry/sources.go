package registry

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/indoubt/indoubt/reconciler/internal/disk"
)

// source is one file as it was when a destination was read.
type source struct {
	path string
	// info is nil if the file could not be found.
	info fs.FileInfo
	sum  [sha256.Size]byte
	err  error
	// young means that it had only just been written, so that its time proves nothing.
	young bool
}

// sources holds a destination's own file, and then every file that it builds on, found or not.
type sources []source

// read notes a file and gives its content, up to one byte past the limit.
func (s *sources) read(path string, limit int64) ([]byte, error) {
	noted := source{path: path}
	var content []byte
	// The file is described before it is read, so that an edit in between shows as a change.
	noted.info, noted.err = os.Stat(path)
	if noted.err == nil {
		noted.young = disk.IsYoung(noted.info.ModTime())
		content, noted.err = disk.ReadPlain(path, noted.info, limit+1)
	}
	noted.sum = sha256.Sum256(content)
	noted.err = disk.WithoutPath(noted.err)
	*s = append(*s, noted)
	return content, noted.err
}

// mayPass reports whether a read failed in a way that can end with no change to the file.
func (s sources) mayPass() bool {
	return slices.ContainsFunc(s, func(each source) bool {
		return each.err != nil && !disk.IsAbsence(each.err) && !errors.Is(each.err, disk.ErrNotPlain)
	})
}

func (s sources) young() bool {
	return slices.ContainsFunc(s, func(each source) bool { return each.young })
}

// untouched reports whether every file still looks as it did. It opens none.
func (s sources) untouched() bool {
	for _, each := range s {
		info, err := os.Stat(each.path)
		stillAbsent := each.info == nil && disk.IsAbsence(each.err) && disk.IsAbsence(err)
		if !stillAbsent && !disk.Unchanged(each.info, info) {
			return false
		}
	}
	return true
}

func (s sources) sameContent(other sources) bool {
	return slices.EqualFunc(s, other, func(a, b source) bool { return a.path == b.path && a.sum == b.sum && errors.Is(a.err, b.err) })
}

// hasEmpty reports whether a file has no content, as it has while an editor writes it in place.
func (s sources) hasEmpty() bool {
	nothing := sha256.Sum256(nil)
	return slices.ContainsFunc(s, func(each source) bool { return each.err == nil && each.sum == nothing })
}

// revision is a hash of the content of all the files.
func (s sources) revision() string {
	sum := sha256.New()
	for _, each := range s {
		sum.Write(each.sum[:])
	}
	return string(sum.Sum(nil))
}
