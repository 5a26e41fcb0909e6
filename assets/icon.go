package assets

import _ "embed"

// Icon is icon.svg as a PNG of 256 pixels: a request that went out, and an answer that did not come back.
//
//go:embed icon.png
var Icon []byte
