package disk

import (
	"io/fs"
	"os"
	"time"
)

// A second edit may leave a file's time as it was for this long: a tick of the kernel, or of a disk that counts in seconds.
const (
	fineTick   = 20 * time.Millisecond
	coarseTick = 2 * time.Second
)

// IsYoung reports whether a file has only just been written, so that its time proves nothing.
func IsYoung(written time.Time) bool {
	tick := fineTick
	if written.Nanosecond() == 0 {
		tick = coarseTick
	}
	return time.Since(written).Abs() < tick
}

// Unchanged reports whether a file looks as it did. Either may be nil, and then it does not.
func Unchanged(a, b fs.FileInfo) bool {
	return a != nil && b != nil && os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}
