package compose

import (
	"bytes"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/indoubt/indoubt/queue"
)

// FileBytesMax has room for the largest draft in UTF-16.
const FileBytesMax = 2 * queue.DraftBytesMax

// ReadFile reads a thread from a text, in which a line --- starts the next post. In Markdown, front matter gives settings,
// a fenced block is never parted, and a local image becomes a picture that has only its Alt, and its path as its Name.
func ReadFile(file []byte, markdown bool) (queue.Content, error) {
	content := queue.Content{Markdown: markdown}
	text, err := decodeText(file)
	if err != nil {
		return content, err
	}
	if text, err = readFrontMatter(text, &content); err != nil {
		return content, err
	}
	var entry queue.Entry
	var lines []string
	finish := func() {
		entry.Text = strings.TrimRight(leadingBlankLines.ReplaceAllString(strings.Join(lines, "\n"), ""), " \t\n")
		if entry.Text != "" || len(entry.Pictures) > 0 {
			content.Entries = append(content.Entries, entry)
		}
		entry, lines = queue.Entry{}, nil
	}
	fence := ""
	for line := range strings.SplitSeq(text, "\n") {
		mark := fencePattern.FindString(strings.TrimSpace(line))
		switch {
		case fence != "":
			if strings.HasPrefix(mark, fence) && mark == strings.TrimSpace(line) {
				fence = ""
			}
		case strings.TrimSpace(line) == "---":
			finish()
			continue
		case markdown && mark != "" && !strings.Contains(strings.TrimSpace(line)[len(mark):], "`"):
			fence = mark
		case markdown && imagePattern.MatchString(line):
			if line = takePictures(line, &entry); line == "" {
				continue
			}
		}
		// In Markdown two spaces break the line.
		if fence == "" && (!markdown || !strings.HasSuffix(line, "  ")) {
			line = strings.TrimRight(line, " \t")
		}
		lines = append(lines, line)
	}
	if finish(); len(content.Entries) == 0 {
		return content, queue.Refuse(queue.Invalid, "the file holds no text; write the post in it")
	}
	return content, content.Validate()
}

var (
	leadingBlankLines = regexp.MustCompile(`^(?:[ \t]*\n)+`)
	fencePattern      = regexp.MustCompile("^(?:`{3,}|~{3,})")
	// imagePattern matches a code span too, so that an image in one is passed over.
	imagePattern = regexp.MustCompile("`[^`]+`|" + `!\[([^\]]*)\]\(\s*(?:<([^>]+)>|((?:[^()]|\([^()]*\))+?))(?:\s+"[^"]*")?\s*\)`)
)

func takePictures(line string, entry *queue.Entry) string {
	rest := imagePattern.ReplaceAllStringFunc(line, func(image string) string {
		parts := imagePattern.FindStringSubmatch(image)
		path := parts[2] + parts[3]
		if path == "" || strings.Contains(path, "://") {
			// Nothing is fetched. An issue shows it, and elsewhere it is a link.
			return image
		}
		if plain, err := url.PathUnescape(path); err == nil {
			path = plain
		}
		entry.Pictures = append(entry.Pictures, queue.Picture{Name: path, Alt: parts[1]})
		return ""
	})
	if rest == line {
		return line
	}
	return strings.TrimSpace(rest)
}

// decodeText takes a file as editors save it, and gives UTF-8 with line feeds.
func decodeText(file []byte) (string, error) {
	if len(file) > FileBytesMax {
		return "", queue.Refuse(queue.Invalid, "the file is over %d MiB, which is too long for a post; check that it is the right file", FileBytesMax>>20)
	}
	file, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil || !utf8.Valid(file) || bytes.Contains(file, []byte{0}) {
		// A guess at the encoding would be published with its mistakes.
		return "", queue.Refuse(queue.Invalid, "the file is not text in UTF-8 or UTF-16; save it as UTF-8")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(file)), nil
}
