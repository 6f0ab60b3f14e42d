// Package printable keeps text from users and spokes from driving a terminal or
// disguising itself. It spells out whatever is not a graphic character: controls,
// and so escape sequences, bidirectional overrides, and invisible characters.
package printable

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"go.yaml.in/yaml/v3"
)

// Line returns text that stays on its line, and in its cell of a table.
func Line(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\t':
			out.WriteByte(' ')
		case unicode.IsGraphic(r):
			out.WriteRune(r)
		default:
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// Writer guards a whole stream, in which line ends and tabs stay. It uses JSON's
// escapes, so JSON keeps its meaning. No write may end inside a character.
func Writer(out io.Writer) io.Writer { return writer{out} }

type writer struct{ out io.Writer }

func (w writer) Write(text []byte) (int, error) {
	if _, err := w.out.Write(escape(text, jsonEscape)); err != nil {
		return 0, err
	}
	return len(text), nil
}

// YAML returns a document of the same meaning that is safe to show. It may have no comments.
func YAML(document []byte) ([]byte, error) {
	if !bytes.ContainsFunc(document, isHidden) {
		return document, nil
	}
	var root yaml.Node
	if err := yaml.Unmarshal(document, &root); err != nil {
		return nil, err
	}
	quoteHidden(&root)
	var quoted bytes.Buffer
	encoder := yaml.NewEncoder(&quoted)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(&root); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return escape(quoted.Bytes(), yamlEscape), err
}

// quoteHidden gives the scalars that need escapes the one style that has them.
func quoteHidden(node *yaml.Node) {
	if strings.ContainsFunc(node.Value, isHidden) {
		node.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		quoteHidden(child)
	}
}

func isHidden(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) }

// escape also replaces what is not UTF-8, since a terminal may take such a byte for a control.
func escape(text []byte, spell func(rune) string) []byte {
	out := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if isHidden(r) {
			out = append(out, spell(r)...)
		} else {
			out = append(out, string(r)...)
		}
	}
	return out
}

func jsonEscape(r rune) string {
	if high, low := utf16.EncodeRune(r); high != unicode.ReplacementChar {
		return fmt.Sprintf(`\u%04x\u%04x`, high, low)
	}
	return fmt.Sprintf(`\u%04x`, r)
}

func yamlEscape(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }
