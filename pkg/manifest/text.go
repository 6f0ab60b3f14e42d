package manifest

import (
	"bytes"
	"fmt"
	"iter"
	"unicode/utf8"
)

// section is the text between two document markers: one YAML document, or any number of JSON ones.
type section struct {
	text []byte
	// offset is the number of lines before it, and markers the number of document markers.
	offset, markers int
}

// sections cuts text at its document markers. The YAML parser could do that,
// but it reads ahead, and so blames one document for a mistake in the next.
func sections(text []byte) iter.Seq[section] {
	return func(yield func(section) bool) {
		var start, position, offset, lines, markers int
		emit := func() bool {
			body := bytes.TrimPrefix(bytes.TrimPrefix(text[start:position], []byte("\n")), []byte(byteOrderMark))
			if start < position && text[start] == '\n' {
				offset++
			}
			return isBlank(body) || yield(section{text: body, offset: offset, markers: markers})
		}
		for line := range bytes.Lines(text) {
			if width := markerWidth(line); width > 0 {
				if !emit() {
					return
				}
				start, offset = position+width, lines
				markers++
			}
			position += len(line)
			lines++
		}
		emit()
	}
}

// markerWidth returns the length of the "---" or "..." that line starts with and the blanks after it, or 0.
// Files that were joined together can have a byte order mark before it.
func markerWidth(line []byte) int {
	rest := bytes.TrimPrefix(line, []byte(byteOrderMark))
	if !bytes.HasPrefix(rest, []byte("---")) && !bytes.HasPrefix(rest, []byte("...")) {
		return 0
	}
	if rest = rest[3:]; len(rest) > 0 && rest[0] != ' ' && rest[0] != '\t' && rest[0] != '\n' {
		return 0
	}
	return len(line) - len(bytes.TrimLeft(rest, " \t"))
}

func isBlank(text []byte) bool {
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && line[0] != '#' && !bytes.HasPrefix(line, []byte("%YAML ")) {
			return false
		}
	}
	return true
}

// check refuses what is not text, or would take too much memory as a syntax tree.
func (s section) check() error {
	if len(s.text) > maxDocumentBytes {
		return s.errorAt(1, fmt.Sprintf("the document has %d bytes, over the limit of %d", len(s.text), maxDocumentBytes))
	}
	values := 0
	for _, separator := range []string{"\n", ",", "[", "{", "- -"} {
		values += bytes.Count(s.text, []byte(separator))
	}
	if values > maxValues {
		return s.errorAt(1, fmt.Sprintf("the document has about %d values, over the limit of %d", values, maxValues))
	}
	number := 0
	for line := range bytes.Lines(s.text) {
		number++
		if !utf8.Valid(line) {
			return s.errorAt(number, "the text is neither UTF-8 nor UTF-16; save it as UTF-8")
		}
		switch i := bytes.IndexFunc(line, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' }); {
		case i >= 0 && line[i] == 0:
			return s.errorAt(number, "there are NUL bytes: this is a binary file, or a part of it is UTF-16")
		case i >= 0:
			return s.errorAt(number, controlCharacter(rune(line[i])))
		}
	}
	return nil
}

func controlCharacter(r rune) string {
	return fmt.Sprintf("control characters are not allowed, and there is a %U", r)
}

func (s section) errorAt(line int, problem string) error {
	return fmt.Errorf("line %d: %s", s.offset+line, problem)
}
