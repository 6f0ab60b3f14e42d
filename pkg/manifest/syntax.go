package manifest

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"
)

// parse returns the documents of a section. With an error, it returns those before the mistake.
func (s section) parse() ([]*yaml.Node, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	var (
		fromJSON []*yaml.Node
		jsonErr  error
	)
	if start := bytes.TrimSpace(s.text); bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("[")) {
		if fromJSON, jsonErr = s.parseJSON(); jsonErr == nil {
			return fromJSON, nil
		}
	}
	// What starts like JSON may still be YAML in flow style.
	node, err := s.parseYAML()
	switch {
	case err != nil && len(fromJSON) > 0:
		return fromJSON, jsonErr
	case err != nil || node == nil:
		return nil, err
	}
	return []*yaml.Node{node}, nil
}

// parseYAML returns nil for a null document.
func (s section) parseYAML() (*yaml.Node, error) {
	document, surplus, err := decodeYAML(s.text)
	if err != nil {
		return nil, s.syntaxError(err)
	}
	if len(surplus.Content) > 0 {
		return nil, s.errorAt(surplus.Line, "a document marker must follow an ordinary line end")
	}
	if len(document.Content) == 0 || document.Content[0].Tag == nullTag {
		return nil, nil
	}
	keepBareTags(document.Content[0], s.text)
	shiftLines(document.Content[0], s.offset)
	return document.Content[0], nil
}

// decodeYAML returns the first two documents of a text. One that is absent has no Content.
func decodeYAML(text []byte) (first, second yaml.Node, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err = decoder.Decode(&first); err == nil {
		err = decoder.Decode(&second)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return first, second, err
}

func shiftLines(node *yaml.Node, by int) {
	node.Line += by
	for _, child := range node.Content {
		shiftLines(child, by)
	}
}

var (
	yamlProblem   = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	// The library counts lines from 0 for these problems, and from 1 for the others.
	parserProblem = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)

	// The library reports these as something else, or without a line.
	conflictMarker = regexp.MustCompile(`(?m)^<{7} `)
	codeFence      = regexp.MustCompile("(?m)^```")
	unprintable    = regexp.MustCompile(`[\x{7f}-\x{84}\x{86}-\x{9f}\x{fffe}\x{ffff}]`)
)

// syntaxError rewords an error of the YAML library, which offers nothing but its text.
func (s section) syntaxError(err error) error {
	if at := conflictMarker.FindIndex(s.text); at != nil {
		return s.errorAt(s.lineAt(at[0]), "a merge conflict has not been resolved")
	}
	if at := codeFence.FindIndex(s.text); at != nil {
		return s.errorAt(s.lineAt(at[0]), "this is the fence of a Markdown code block; delete it")
	}
	if at := unprintable.FindIndex(s.text); at != nil {
		r, _ := utf8.DecodeRune(s.text[at[0]:])
		return s.errorAt(s.lineAt(at[0]), controlCharacter(r))
	}
	if precise := s.problemAtItsLine(); precise != nil {
		err = precise
	}
	match := yamlProblem.FindStringSubmatch(err.Error())
	if match == nil {
		return s.errorAt(1, "invalid YAML")
	}
	line, _ := strconv.Atoi(match[1])
	problem := match[2]
	if parserProblem.MatchString(problem) {
		line++
	}
	if anchor := unknownAnchor.FindStringSubmatch(problem); anchor != nil {
		// The name may be a password that starts with an asterisk.
		before, _, _ := bytes.Cut(s.text, []byte("*"+anchor[1]))
		line, problem = s.lineAt(len(before)), "an alias has no anchor; quote a value that starts with *"
	}
	lines := strings.Split(strings.TrimSuffix(string(s.text), "\n"), "\n")
	line = min(max(line, 1), len(lines))
	if err := s.blameLookalike(lines, line); err != nil {
		return err
	}
	if strings.HasPrefix(strings.TrimLeft(lines[line-1], " "), "\t") {
		problem = "indent with spaces, not tabs"
	}
	return s.errorAt(line, "invalid YAML: "+problem)
}

func (s section) lineAt(position int) int { return bytes.Count(s.text[:position], []byte("\n")) + 1 }

// problemAtItsLine parses again with version 2 of the library, which gives the line of a mistake.
// Version 3 gives the line where the enclosing block began.
func (s section) problemAtItsLine() error {
	decoder := yamlv2.NewDecoder(bytes.NewReader(s.text))
	for {
		err := decoder.Decode(&syntaxOnly{})
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			if !strings.HasPrefix(err.Error(), "yaml: line ") {
				return nil
			}
			return err
		}
	}
}

// syntaxOnly takes any document without expanding it.
type syntaxOnly struct{}

func (*syntaxOnly) UnmarshalYAML(func(any) error) error { return nil }
