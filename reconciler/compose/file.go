package compose

import (
	"bytes"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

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
	if markdown {
		text = readFrontMatter(text, &content)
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
	imagePattern      = regexp.MustCompile(`!\[([^\]]*)\]\(\s*(?:<([^>]+)>|([^)]+?))(?:\s+"[^"]*")?\s*\)`)
	// frontMatter has lower-case names only, so that a first post such as "Note: moved" is not taken for it.
	frontMatter = regexp.MustCompile(`^---[ \t]*\n([a-z_-]+:(?:[ \t].*)?\n(?:[a-z_-]+:(?:[ \t].*)?\n|[ \t]+\S.*\n|- .*\n)*)---[ \t]*(?:\n|$)`)
)

func takePictures(line string, entry *queue.Entry) string {
	return strings.TrimSpace(imagePattern.ReplaceAllStringFunc(line, func(image string) string {
		parts := imagePattern.FindStringSubmatch(image)
		path := parts[2] + parts[3]
		if strings.Contains(path, "://") {
			// Nothing is fetched. An issue shows it, and elsewhere it is a link.
			return image
		}
		if plain, err := url.PathUnescape(path); err == nil {
			path = plain
		}
		entry.Pictures = append(entry.Pictures, queue.Picture{Name: path, Alt: parts[1]})
		return ""
	}))
}

func readFrontMatter(text string, content *queue.Content) (rest string) {
	match := frontMatter.FindStringSubmatch(text)
	if match == nil {
		return text
	}
	for line := range strings.Lines(match[1]) {
		name, value, _ := strings.Cut(line, ":")
		if value = strings.TrimSpace(value); len(value) >= 2 && strings.ContainsRune(`"'`, rune(value[0])) && value[len(value)-1] == value[0] {
			value = value[1 : len(value)-1]
		}
		switch name {
		case "title":
			content.Title = value
		case "repository":
			content.Repository = value
		case "visibility":
			content.Visibility = queue.Visibility(value)
		case "warning", "cw":
			content.Warning = value
		}
	}
	return text[len(match[0]):]
}

// decodeText takes a file as editors save it, and gives UTF-8 with line feeds.
func decodeText(file []byte) (string, error) {
	if len(file) > FileBytesMax {
		return "", queue.Refuse(queue.Invalid, "the file is over %d MiB, which is too long for a post; check that it is the right file", FileBytesMax>>20)
	}
	var err error
	switch zero := func(n int) bool { return len(file) > 1 && file[n] == 0 && file[1-n] != 0 }; {
	case bytes.HasPrefix(file, []byte("\xff\xfe")), bytes.HasPrefix(file, []byte("\xfe\xff")), zero(1):
		file, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(file)
	case zero(0):
		file, err = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Bytes(file)
	}
	if err != nil || !utf8.Valid(file) || bytes.Contains(file, []byte{0}) {
		// A guess at the encoding would be published with its mistakes.
		return "", queue.Refuse(queue.Invalid, "the file is not text in UTF-8 or UTF-16; save it as UTF-8")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(file), "\ufeff")), nil
}
