package manifest

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var errForeign = errors.New("this is not an object for an API server: that needs apiVersion, kind and metadata.name")

// Located is an object that knows the lines on which its fields were written.
type Located struct {
	Object *unstructured.Unstructured
	node   *yaml.Node
}

// Mistake is why a document could not be read. Line is 0 if it is about the whole text.
type Mistake struct {
	Line  int
	Cause error

	// Foreign is set if the document does not try to be a named object, as Helm values and kustomizations do not.
	Foreign bool
}

// Locate reads what Parse reads, for a person to mend: it goes on after a bad document, and keeps status.
func Locate(data []byte) (objects []Located, mistakes []Mistake) {
	text, err := DecodeText(data)
	if err != nil {
		return nil, []Mistake{{Cause: err}}
	}
	var c converter
	for section := range sections(text) {
		found, syntaxErr := section.parse()
		for _, node := range found {
			located, err := locateDocument(&c, node)
			if objects = append(objects, located...); errors.Is(err, errForeign) {
				mistakes = append(mistakes, Mistake{Line: node.Line, Cause: err, Foreign: true})
			} else if err != nil {
				mistakes = append(mistakes, mistakeOf(err))
			}
		}
		if syntaxErr != nil {
			mistakes = append(mistakes, mistakeOf(syntaxErr))
		}
	}
	return objects, mistakes
}

func locateDocument(c *converter, node *yaml.Node) ([]Located, error) {
	value, err := c.convertTyped(node)
	if err != nil {
		return nil, err
	}
	fields, _ := value.(map[string]any)
	whole := candidate{Unstructured: &unstructured.Unstructured{Object: fields}, node: node}
	if isForeign(value) {
		return nil, errForeign
	}
	nodes := []*yaml.Node{node}
	if whole.isList() {
		nodes = locate(node, "items").Content
	}
	documents, err := objectsIn(value, node)
	objects := make([]Located, len(documents))
	for i, document := range documents {
		if objects[i] = (Located{Object: document.Object, node: node}); len(nodes) == len(documents) {
			objects[i].node = nodes[i]
		}
		if document.Status != nil {
			document.Object.Object["status"] = document.Status
		}
	}
	return objects, err
}

// isForeign is false for a bare list of objects, which must not be passed over in silence.
func isForeign(value any) bool {
	if items, isList := value.([]any); isList {
		return !slices.ContainsFunc(items, func(item any) bool { return !isForeign(item) })
	}
	fields, _ := value.(map[string]any)
	return isKustomization(fields) || fields["kind"] == nil && fields["metadata"] == nil && fields["spec"] == nil
}

var linePrefix = regexp.MustCompile(`(?s)^(?:(?:document|item) \d+: )*line (\d+): (.*)`)

// mistakeOf splits an error of this package into its line and its cause.
func mistakeOf(err error) Mistake {
	match := linePrefix.FindStringSubmatch(err.Error())
	if match == nil {
		return Mistake{Cause: err}
	}
	line, _ := strconv.Atoi(match[1])
	return Mistake{Line: line, Cause: errors.New(match[2])}
}

// Line returns the line of a field such as spec.items[0].name or data[a.yaml],
// or else of the nearest field around it that is written out.
func (l Located) Line(path string) int {
	line, _ := l.find(path)
	return line
}

// TextLine returns the line that holds the nth line of a field's text, and
// whether that is exact. Only a literal block keeps its lines.
func (l Located) TextLine(path string, n int) (line int, exact bool) {
	line, value := l.find(path)
	switch {
	case value == nil || value.Kind != yaml.ScalarNode:
		return line, false
	case value.Style&yaml.LiteralStyle != 0:
		return value.Line + n, true
	default:
		return line, !strings.Contains(value.Value, "\n")
	}
}

// find returns no value unless the whole path is written out.
func (l Located) find(path string) (line int, value *yaml.Node) {
	line, value = l.node.Line, l.node
	for path != "" {
		if value.Kind == yaml.AliasNode {
			value = value.Alias
		}
		label, child, rest := step(value, strings.TrimPrefix(path, "."))
		if child == nil {
			return line, nil
		}
		line, value, path = label.Line, child, rest
	}
	return line, value
}

// step follows the first part of a path. Keys can hold dots, so the longest that fits is taken.
func step(node *yaml.Node, path string) (label, child *yaml.Node, rest string) {
	try := func(key string, keyNode, valueNode *yaml.Node) {
		for _, spelling := range []string{key, "[" + key + "]", "[" + strconv.Quote(key) + "]"} {
			after, found := strings.CutPrefix(path, spelling)
			if found && key != "" && (after == "" || after[0] == '.' || after[0] == '[') && (child == nil || len(after) < len(rest)) {
				label, child, rest = keyNode, valueNode, after
			}
		}
	}
	switch node.Kind {
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			try(pair[0].Value, pair[0], pair[1])
		}
	case yaml.SequenceNode:
		for i, item := range node.Content {
			try(strconv.Itoa(i), item, item)
		}
	}
	return label, child, rest
}
