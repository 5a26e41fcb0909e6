package main

import (
	_ "embed"

	"github.com/pelletier/go-toml/v2"
)

// release overrides the version, through -ldflags "-X main.release=1.2.0".
var release string

//go:embed FyneApp.toml
var versionSource []byte

// version is the program's semantic version.
func version() string {
	if release != "" {
		return release
	}
	var file struct{ Details struct{ Version string } }
	if err := toml.Unmarshal(versionSource, &file); err != nil {
		panic("the embedded FyneApp.toml is broken: " + err.Error())
	}
	return file.Details.Version
}
