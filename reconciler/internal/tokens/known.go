package tokens

import (
	"io/fs"
	"os"
	"sync"

	"github.com/indoubt/indoubt/reconciler/internal/disk"
	"github.com/indoubt/indoubt/reconciler/internal/model"
)

// Checker is Check for the service of one home. It reads a token's file again only if that has changed.
type Checker struct {
	Home string
	// known holds a checked for the digest of each token that was accepted.
	known sync.Map
}

// checked is an accepted token's grant, with its file as it was before it was read.
type checked struct {
	grant model.Grant
	path  string
	file  fs.FileInfo
}

// Check looks at the token's file each time, so that a rotation holds at once.
func (c *Checker) Check(offered string) (model.Grant, bool, error) {
	digest := digestOf(offered)
	if found, isKnown := c.known.Load(digest); isKnown {
		earlier := found.(checked)
		file, _ := os.Stat(earlier.path)
		if disk.Unchanged(earlier.file, file) {
			return earlier.grant, true, nil
		}
		c.known.Delete(digest)
	}
	// The token of a renamed destination names another file, and is read each time.
	holder := holderOf(offered)
	if holder == "" {
		return model.Grant{}, false, nil
	}
	path := tokenFile(c.Home, holder)
	file, absent := os.Stat(path)
	settled := absent == nil && !disk.IsYoung(file.ModTime())
	grant, accepted, err := Check(c.Home, offered)
	if accepted && settled && grant == grantOf(holder) {
		c.known.Store(digest, checked{grant: grant, path: path, file: file})
	}
	return grant, accepted, err
}
