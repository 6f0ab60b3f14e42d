package manifest

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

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
	if bytes.HasPrefix(bytes.TrimSpace(s.text), []byte("{")) {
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
	decoder := yaml.NewDecoder(bytes.NewReader(s.text))
	var document, surplus yaml.Node
	err := decoder.Decode(&document)
	if err == nil {
		err = decoder.Decode(&surplus)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, s.syntaxError(err)
	}
	if len(surplus.Content) > 0 {
		return nil, s.errorAt(surplus.Line, "a document marker must follow an ordinary line end")
	}
	if len(document.Content) == 0 || document.Content[0].Tag == nullTag {
		return nil, nil
	}
	shiftLines(document.Content[0], s.offset)
	return document.Content[0], nil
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
)

// syntaxError rewords an error of the YAML library, which offers nothing but its text.
func (s section) syntaxError(err error) error {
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
		line, problem = bytes.Count(before, []byte("\n"))+1, "an alias has no anchor; quote a value that starts with *"
	}
	lines := strings.Split(strings.TrimSuffix(string(s.text), "\n"), "\n")
	line = min(max(line, 1), len(lines))
	if strings.HasPrefix(strings.TrimLeft(lines[line-1], " "), "\t") {
		problem = "indent with spaces, not tabs"
	}
	return s.errorAt(line, "invalid YAML: "+problem)
}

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
