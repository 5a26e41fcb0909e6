package assets

import (
	"embed"
	"io/fs"
	"path"
	"strings"
)

//go:embed profiles/*.toml
var profileFiles embed.FS

// Profiles gives the text of each built-in profile by its name.
func Profiles() map[string][]byte {
	texts := map[string][]byte{}
	files, _ := fs.Glob(profileFiles, "profiles/*.toml")
	for _, file := range files {
		texts[strings.TrimSuffix(path.Base(file), ".toml")], _ = profileFiles.ReadFile(file)
	}
	return texts
}
