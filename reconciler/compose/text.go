package compose

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/indoubt/indoubt/queue"
)

const (
	// mastodonLinkLength is what a link counts for, however long it is.
	mastodonLinkLength = 23
	tagLength          = 64
	// shownPathMax is how much of a link's path Bluesky's own client shows.
	shownPathMax = 15
)

var (
	linkPattern = regexp.MustCompile(`(?i)(?:^|[^\pL\pN@/])(https?://[^\s\pZ<>"/?#]+[^\s\pZ<>"]*)`)
	// A domain without a scheme is taken for a link only in forms that a file's name or a slip of the finger rarely has.
	bareLinkPattern = regexp.MustCompile(`(?:^|[\s(])((?:www\.[a-z0-9-]+(?:\.[a-z0-9-]+)+|(?:[a-z0-9-]+\.)+(?:com|org|net|edu|gov|io|dev|app|social))\b(?:/[^\s\pZ<>"]*)?)`)
	tagPattern      = regexp.MustCompile(`(?:^|[\s\pZ])([#＃][^\s\pZ\x{00AD}\x{2060}\x{200B}\x{200C}\x{20E2}]+)`)
	remoteMention   = regexp.MustCompile(`(^|[^\w=/])(@\w+(?:[.-]+\w+)*)@[\pL\pN_]+(?:[.-]+[\pL\pN_]+)*`)
	markdownLink    = regexp.MustCompile(`!?\[([^\]\n]+)\]\((https?://(?:[^\s()]|\([^\s()]*\))+)(?:\s+"[^"\n]*")?\)`)
	angledLink      = regexp.MustCompile(`<(https?://[^\s<>]+)>`)
)

func graphemes(text string) int { return uniseg.GraphemeClusterCount(text) }

// plainText is an entry as a network that knows no Markdown gets it.
func plainText(content queue.Content, entry int) string {
	text := strings.TrimSpace(strings.ReplaceAll(content.Entries[entry].Text, "\r\n", "\n"))
	if !content.Markdown {
		return text
	}
	return markdownLink.ReplaceAllStringFunc(angledLink.ReplaceAllString(text, "$1"), func(link string) string {
		parts := markdownLink.FindStringSubmatch(link)
		if parts[1] == parts[2] {
			return parts[2]
		}
		return parts[1] + " (" + parts[2] + ")"
	})
}

// span is a piece of a text, in bytes.
type span struct{ start, end int }

func findLinks(pattern *regexp.Regexp, text string) []span {
	var links []span
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		link := trimLink(text[match[2]:match[3]])
		if !strings.HasSuffix(link, "//") && !strings.HasPrefix(text[match[3]:], "@") {
			links = append(links, span{match[2], match[2] + len(link)})
		}
	}
	return links
}

// trimLink leaves the sentence its punctuation, and the link the brackets that it opens itself.
func trimLink(link string) string {
	spare := map[byte]int{')': strings.Count(link, ")") - strings.Count(link, "("), ']': strings.Count(link, "]") - strings.Count(link, "[")}
	for {
		link = strings.TrimRight(link, `.,;:!?'*…”’»。、！？）`)
		last := link[len(link)-1]
		if spare[last] <= 0 {
			return link
		}
		spare[last]--
		link = link[:len(link)-1]
	}
}

// mastodonCount counts as the server does: a link is 23 characters, and a mention's domain is free.
func mastodonCount(text string) int {
	var counted strings.Builder
	done := 0
	for _, link := range findLinks(linkPattern, text) {
		counted.WriteString(text[done:link.start] + strings.Repeat("x", mastodonLinkLength))
		done = link.end
	}
	return graphemes(remoteMention.ReplaceAllString(counted.String()+text[done:], "$1$2"))
}

// findTags gives each hashtag with its sign. A number alone, as in "issue #12", is none.
func findTags(text string) []span {
	var tags []span
	for _, match := range tagPattern.FindAllStringSubmatchIndex(text, -1) {
		tag := strings.TrimRightFunc(text[match[2]:match[3]], unicode.IsPunct)
		name := tagName(tag)
		wordy := strings.ContainsFunc(name, func(char rune) bool { return !unicode.IsDigit(char) && !unicode.IsPunct(char) })
		// The keycap emoji starts with the same sign.
		if wordy && !strings.HasPrefix(name, "\ufe0f") && graphemes(name) <= tagLength {
			tags = append(tags, span{match[2], match[2] + len(tag)})
		}
	}
	return tags
}

func tagName(tag string) string {
	if name, found := strings.CutPrefix(tag, "#"); found {
		return name
	}
	return strings.TrimPrefix(tag, "＃")
}

// facet makes a piece of a Bluesky post a link or a tag. The server finds none by itself.
type facet struct {
	Index    facetIndex `json:"index"`
	Features []feature  `json:"features"`
}

type facetIndex struct {
	ByteStart int `json:"byteStart"`
	ByteEnd   int `json:"byteEnd"`
}

type feature struct {
	Type string `json:"$type"`
	URI  string `json:"uri,omitempty"`
	Tag  string `json:"tag,omitempty"`
}

// blueskyText shortens each link as Bluesky's own client does, and gives the facets of the text that results.
func blueskyText(text string) (string, []facet) {
	var shown strings.Builder
	var facets []facet
	mark := func(at span, marked feature) {
		for _, other := range facets {
			if at.start < other.Index.ByteEnd && other.Index.ByteStart < at.end {
				return
			}
		}
		facets = append(facets, facet{Index: facetIndex{at.start, at.end}, Features: []feature{marked}})
	}
	const link, tag = "app.bsky.richtext.facet#link", "app.bsky.richtext.facet#tag"
	done := 0
	for _, at := range findLinks(linkPattern, text) {
		shown.WriteString(text[done:at.start])
		start := shown.Len()
		shown.WriteString(shortLink(text[at.start:at.end]))
		mark(span{start, shown.Len()}, feature{Type: link, URI: text[at.start:at.end]})
		done = at.end
	}
	text = shown.String() + text[done:]
	for _, at := range findLinks(bareLinkPattern, text) {
		mark(at, feature{Type: link, URI: "https://" + text[at.start:at.end]})
	}
	for _, at := range findTags(text) {
		mark(at, feature{Type: tag, Tag: tagName(text[at.start:at.end])})
	}
	return text, facets
}

func shortLink(link string) string {
	_, rest, _ := strings.Cut(link, "://")
	host, path := rest, ""
	if cut := strings.IndexAny(rest, "/?#"); cut >= 0 {
		host, path = rest[:cut], rest[cut:]
	}
	if chars := []rune(path); len(chars) > shownPathMax {
		path = string(chars[:shownPathMax-2]) + "..."
	} else if path == "/" {
		path = ""
	}
	return host + path
}
