package manifest

import (
	"bytes"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

const lineBreaks = "\n\r\u0085\u2028\u2029"

// bareTag matches where a node with the tag "!" begins, which may be at its anchor.
var bareTag = regexp.MustCompile(`^(?:&[\w-]+(?:[ \t` + lineBreaks + `]|#[^` + lineBreaks + `]*[` + lineBreaks + `])+)?(!)(?:[ \t` + lineBreaks + `]|$)`)

// keepBareTags makes a string of each scalar that is tagged "!", as kubectl and Helm do: to
// them "separator: !" is empty, and not null. The library drops that tag, and keeps only its place.
func keepBareTags(document *yaml.Node, text []byte) {
	if !bytes.ContainsRune(text, '!') {
		return
	}
	// An empty node just before a tag seems to have it too, so the last to claim one gets it.
	starts, owners := propertyOffsets(text), map[int]*yaml.Node{}
	var visit func(*yaml.Node)
	visit = func(node *yaml.Node) {
		if start, found := starts[place{node.Line, node.Column}]; found {
			if match := bareTag.FindSubmatchIndex(text[start:]); match != nil {
				owners[start+match[2]] = node
			}
		}
		for _, child := range node.Content {
			visit(child)
		}
	}
	visit(document)
	for _, node := range owners {
		if node.Kind == yaml.ScalarNode && node.Style == 0 && node.Tag != mergeTag {
			node.Tag, node.Style = stringTag, yaml.DoubleQuotedStyle
		}
	}
}

type place struct{ line, column int }

// propertyOffsets finds each character that can begin a tag or an anchor, by the library's count of lines and columns.
func propertyOffsets(text []byte) map[place]int {
	offsets, at := map[place]int{}, place{1, 1}
	for offset, r := range string(text) {
		if r == '!' || r == '&' {
			offsets[at] = offset
		}
		if at.column++; strings.ContainsRune(lineBreaks, r) && !bytes.HasPrefix(text[offset:], []byte("\r\n")) {
			at = place{at.line + 1, 1}
		}
	}
	return offsets
}
