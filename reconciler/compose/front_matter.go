package compose

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/indoubt/indoubt/queue"
)

var (
	openingRule = regexp.MustCompile(`^\s*---[ \t]*\n`)
	closingRule = regexp.MustCompile(`(?m)^---[ \t]*$`)
	settingLine = regexp.MustCompile(`(?im)^[\s\pZ]*["']?(?:visibility|warning|cw|title|repository)["']?[\s\pZ]*:`)
	// otherToolsLine is in lower case, so that a first post such as "Note: moved" is not taken for front matter.
	otherToolsLine = regexp.MustCompile(`^\s*(?:#.*\n\s*)*[a-z_-]\w*:\s`)
)

// readFrontMatter refuses what looks like a setting and cannot be read as one. Taken for text, it would publish a private post to all.
func readFrontMatter(text string, content *queue.Content) (rest string, err error) {
	opening := openingRule.FindString(text)
	if opening == "" {
		return text, nil
	}
	parts := closingRule.Split(text[len(opening):], 2)
	block, closed := parts[0], len(parts) == 2
	fields, err := parseFields(strings.Repeat("\n", strings.Count(opening, "\n")) + block)
	switch meant := settingLine.MatchString(block); {
	case !meant && (err != nil || !closed || !content.Markdown || !otherToolsLine.MatchString(block)):
		return text, nil
	case !content.Markdown:
		return "", queue.Refuse(queue.Invalid, "it begins with front matter, which only Markdown has; give --markdown, or remove the first ---")
	case !closed:
		return "", queue.Refuse(queue.Invalid, "the front matter has no end; put a line --- after it")
	case err != nil:
		return "", err
	}
	for pair := range slices.Chunk(fields, 2) {
		if err := setField(content, pair[0], pair[1]); err != nil {
			return "", err
		}
	}
	return parts[1], nil
}

// parseFields gives each name followed by its value.
func parseFields(block string) ([]*yaml.Node, error) {
	const mend = "write each line as name: value, with quotes around a value that has a colon"
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(block, "\u00a0", " ")), &document); err != nil {
		return nil, queue.Refuse(queue.Invalid, "the front matter is not YAML (%s); %s", queue.Shorten(strings.TrimPrefix(err.Error(), "yaml: "), 120), mend)
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, queue.Refuse(queue.Invalid, "the front matter has no settings; %s", mend)
	}
	return document.Content[0].Content, nil
}

func holdsAudience(value *yaml.Node) bool {
	for n, inner := range value.Content {
		isName := value.Kind == yaml.MappingNode && n%2 == 0
		if isName && slices.Contains([]string{"visibility", "warning", "cw"}, strings.ToLower(inner.Value)) || holdsAudience(inner) {
			return true
		}
	}
	return false
}

// setField passes over the names of other tools, such as a blog's tags.
func setField(content *queue.Content, name, value *yaml.Node) error {
	refuse := func(cause string) error {
		return queue.Refuse(queue.Invalid, "line %d: %q %s", name.Line, queue.Shorten(name.Value, 40), cause)
	}
	visibility := (*string)(&content.Visibility)
	setting := map[string]*string{
		"title": &content.Title, "repository": &content.Repository, "visibility": visibility, "warning": &content.Warning, "cw": &content.Warning,
	}[strings.ToLower(name.Value)]
	switch {
	case setting == nil && slices.Contains([]queue.Visibility{queue.Unlisted, queue.Followers, queue.Mentioned}, queue.Visibility(strings.ToLower(value.Value))):
		return refuse("is no setting, so the post would be public; write visibility")
	case setting == nil && holdsAudience(value):
		return refuse("has a visibility or a warning inside it, where it would have no effect; put that on a line of its own, not indented")
	case setting == nil:
		return nil
	case name.Value != strings.ToLower(name.Value):
		return refuse("may be a setting or a post; write it in lower case, or remove the first ---")
	case *setting != "":
		return refuse("is set twice; keep one")
	case value.Kind != yaml.ScalarNode || value.Style&yaml.TaggedStyle != 0:
		return refuse("is not plain text; put quotes around its value")
	case value.Style == 0 && name.LineComment+value.LineComment != "" && (value.Value == "" || setting == &content.Title || setting == &content.Warning):
		return refuse("would lose what follows its #; put quotes around its value")
	case value.Tag != "!!null":
		*setting = strings.TrimSpace(value.Value)
	}
	return nil
}
