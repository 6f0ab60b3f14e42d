package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"

	"go.yaml.in/yaml/v3"
)

var (
	anchorName = regexp.MustCompile(`&[\w-]+`)
	aliasName  = regexp.MustCompile(`\*[\w-]+`)
)

// Allowance bounds YAML that a library is about to read with no limits of its own.
// The texts that one Allowance checks share the limits of a single document.
type Allowance struct {
	values     int
	aliasBytes float64
}

// Check leaves mistakes for the library to report, unless they hide what aliases expand to.
func (a *Allowance) Check(data []byte) error {
	text, err := decodeText(data)
	if err != nil {
		return err
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return errors.New("control characters are not allowed") // They could begin a document in UTF-16.
	}
	for _, separator := range []string{"\n", "\u0085", "\u2028", "\u2029", ",", "[", "{", "- -", "? ?"} {
		a.values += bytes.Count(text, []byte(separator))
	}
	if a.values > maxValues {
		return fmt.Errorf("that makes about %d values, over the limit of %d", a.values, maxValues)
	}
	for section := range sections(text) {
		if !mayHaveAliases(section.text) {
			continue
		}
		var document yaml.Node
		if err := yaml.Unmarshal(section.text, &document); err != nil {
			return section.syntaxError(err)
		}
		if a.aliasBytes += (expansions{}).added(&document); a.aliasBytes > maxAliasBytes {
			return fmt.Errorf("aliases expand to %.0f bytes, over the limit of %d", a.aliasBytes, maxAliasBytes)
		}
	}
	return nil
}

// mayHaveAliases spares most texts a second parse.
func mayHaveAliases(text []byte) bool {
	anchors := map[string]bool{}
	for _, name := range anchorName.FindAll(text, -1) {
		anchors[string(name[1:])] = true
	}
	if len(anchors) == 0 {
		return false
	}
	for _, name := range aliasName.FindAll(text, -1) {
		if anchors[string(name[1:])] {
			return true
		}
	}
	return false
}

// expansions remembers the size of each anchored value, so that none is ever expanded. Floats cannot overflow.
type expansions map[*yaml.Node]float64

// added returns the bytes that the aliases in a node stand for.
func (e expansions) added(node *yaml.Node) (size float64) {
	if node.Kind == yaml.AliasNode {
		return e.sizeOf(node.Alias)
	}
	for _, child := range node.Content {
		size += e.added(child)
	}
	return size
}

func (e expansions) sizeOf(node *yaml.Node) float64 {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if size, known := e[node]; known {
		return size
	}
	if node.Anchor != "" {
		e[node] = math.MaxInt64 // It stays so for a value that contains itself.
	}
	size := float64(nodeBytes + len(node.Value))
	for _, child := range node.Content {
		size = min(size+e.sizeOf(child), math.MaxInt64)
	}
	if node.Anchor != "" {
		e[node] = size
	}
	return size
}
