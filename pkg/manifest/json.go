package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

// parseJSON reads concatenated JSON values. The YAML parser reads only one,
// and refuses some valid JSON, such as escaped surrogate pairs.
func (s section) parseJSON() ([]*yaml.Node, error) {
	reader := jsonReader{section: s, decoder: json.NewDecoder(bytes.NewReader(s.text)), line: 1}
	reader.decoder.UseNumber()
	var found []*yaml.Node
	for reader.decoder.More() {
		node, err := reader.value(0)
		if err != nil {
			return found, s.errorAt(reader.currentLine(), "invalid JSON")
		}
		if node.Kind == yaml.ScalarNode && node.ShortTag() != nullTag {
			return found, s.errorAt(reader.currentLine(), "invalid JSON: a value stands outside any object or list")
		}
		found = append(found, node)
	}
	if _, err := reader.decoder.Token(); !errors.Is(err, io.EOF) {
		return found, s.errorAt(reader.currentLine(), "invalid JSON")
	}
	return found, nil
}

// jsonReader builds the same tree as the YAML parser, so both get the same checks and line numbers.
type jsonReader struct {
	section
	decoder *json.Decoder
	// line is the line at byte counted.
	line, counted int
}

func (r *jsonReader) value(depth int) (*yaml.Node, error) {
	if depth > maxDepth {
		return nil, errors.New("nested too deeply")
	}
	token, err := r.decoder.Token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.offset + r.currentLine()}
	switch token := token.(type) {
	case json.Delim:
		node.Kind = yaml.SequenceNode
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for r.decoder.More() {
			child, err := r.value(depth + 1)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = r.decoder.Token()
	case string:
		node.Tag, node.Style, node.Value = stringTag, yaml.DoubleQuotedStyle, token
	case nil:
		node.Tag = nullTag
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, err
}

func (r *jsonReader) currentLine() int {
	position := int(r.decoder.InputOffset())
	r.line += bytes.Count(r.text[r.counted:position], []byte("\n"))
	r.counted = position
	return r.line
}
