package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Web pages and word processors put these in place of YAML's own spaces, quotes and dashes.
// The result is often still valid, and means something else.
const (
	zeroWidth    = "\u200b\u2060\ufeff"
	doubleQuotes = "“”„"
	singleQuotes = "‘’‚"
	enDash       = '–'

	oddSpace = `[\x{a0}\x{2000}-\x{200a}\x{202f}\x{205f}\x{3000}` + zeroWidth + `]`
)

var (
	// Generated descriptions hold these characters too, so the patterns leave prose alone.
	mistypedWord = regexp.MustCompile(`^` + oddSpace + `\S*$|^\S*` + oddSpace + `(#|$)|` +
		`^[` + doubleQuotes + `][^` + doubleQuotes + `]*["` + doubleQuotes + `]$|^[` + singleQuotes + `][^` + singleQuotes + `]*['` + singleQuotes + `]$`)
	// mistypedLine matches text that was meant as an indented line, an item of a list, or a key with its value.
	mistypedLine = regexp.MustCompile(`^(-|[\w./"'-]+:)?` + oddSpace + `|^` + string(enDash) + ` `)
)

// plainOf returns what a look-alike stands for: -1 for nothing, and any other character for itself.
func plainOf(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case strings.ContainsRune(zeroWidth, r):
		return -1
	case unicode.Is(unicode.Zs, r):
		return ' '
	case strings.ContainsRune(doubleQuotes, r):
		return '"'
	case strings.ContainsRune(singleQuotes, r):
		return '\''
	case r == enDash:
		return '-'
	}
	return r
}

func isLookalike(r rune) bool { return plainOf(r) != r }

// lookalikeIn describes the first look-alike of a text that has one.
func lookalikeIn(text string) string {
	r, _ := utf8.DecodeRuneInString(text[strings.IndexFunc(text, isLookalike):])
	switch plainOf(r) {
	case -1:
		return fmt.Sprintf("there is an invisible character (%U); delete it", r)
	case ' ':
		return fmt.Sprintf("a non-breaking or other special space (%U) stands for an ordinary one; retype it", r)
	case '-':
		return fmt.Sprintf("a dash (%U) stands for the hyphen of a list; retype it", r)
	default:
		return fmt.Sprintf("a curly quote (%U) stands for a straight one; retype it", r)
	}
}

// checkLookalikes finds the look-alikes that leave a document valid. afterKey is set for a value on its key's line.
func checkLookalikes(node *yaml.Node, afterKey bool) error {
	if node.Kind == yaml.ScalarNode && node.Style == 0 && strings.ContainsFunc(node.Value, isLookalike) &&
		(mistypedWord.MatchString(node.Value) || !afterKey && mistypedLine.MatchString(node.Value)) {
		return errorAt(node, "%s, or put the text in straight quotes if it is meant", lookalikeIn(node.Value))
	}
	for i, child := range node.Content {
		if err := checkLookalikes(child, node.Kind == yaml.MappingNode && i%2 == 1 && child.Line == node.Content[i-1].Line); err != nil {
			return err
		}
	}
	return nil
}

// blameLookalike explains a syntax error that goes away once look-alikes are retyped, or returns nil.
// The parser stumbles on the line that has one, or soon after.
func (s section) blameLookalike(lines []string, stumbled int) error {
	if !bytes.ContainsFunc(s.text, isLookalike) {
		return nil
	}
	if _, _, err := decodeYAML(bytes.Map(plainOf, s.text)); err != nil {
		return nil
	}
	suspect := func(line string) bool {
		code, _, _ := strings.Cut(line, "#")
		return strings.ContainsFunc(code, isLookalike)
	}
	for i, line := range slices.Backward(lines[:stumbled]) {
		if suspect(line) {
			return s.errorAt(i+1, lookalikeIn(line))
		}
	}
	if i := slices.IndexFunc(lines, suspect); i >= 0 {
		return s.errorAt(i+1, lookalikeIn(lines[i]))
	}
	return nil
}
