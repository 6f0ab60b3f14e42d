package manifest

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	nullTag      = "!!null"
	boolTag      = "!!bool"
	stringTag    = "!!str"
	timestampTag = "!!timestamp"
	mergeTag     = "!!merge"

	// nodeBytes is roughly the memory that a value takes besides its text.
	nodeBytes = 32
)

// converter turns syntax trees into JSON values, resolving scalars by YAML 1.1 as kubectl and Helm do.
type converter struct {
	// asHelm selects Helm's reading of maps: keys are resolved like values, and the last of two wins,
	// even if a merge brought it. Numbers are then json.Number.
	asHelm bool

	depth int
	// alias is the outermost alias being expanded.
	alias      *yaml.Node
	aliasBytes int
}

// convertTyped is convert for a document that a person may have typed or pasted.
func (c *converter) convertTyped(document *yaml.Node) (any, error) {
	if err := checkLookalikes(document, false); err != nil {
		return nil, err
	}
	return c.convert(document)
}

func (c *converter) convert(node *yaml.Node) (any, error) {
	c.depth++
	defer func() { c.depth-- }()
	if c.depth > maxDepth {
		return nil, errorAt(node, "values are nested deeper than the limit of %d", maxDepth)
	}
	if err := c.charge(node); err != nil {
		return nil, err
	}
	switch node.Kind {
	case yaml.AliasNode:
		if c.alias == nil {
			c.alias = node
			defer func() { c.alias = nil }()
		}
		return c.convert(node.Alias)
	case yaml.MappingNode:
		return c.mapping(node)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, child := range node.Content {
			var err error
			if items[i], err = c.convert(child); err != nil {
				return nil, err
			}
		}
		return items, nil
	default:
		value, err := scalar(node)
		if c.asHelm {
			value = asNumber(value)
		}
		return value, err
	}
}

func (c *converter) charge(node *yaml.Node) error {
	if c.alias == nil {
		return nil
	}
	if c.aliasBytes += nodeBytes + len(node.Value); c.aliasBytes > maxAliasBytes {
		return errorAt(c.alias, "aliases expand to more than the limit of %d bytes", maxAliasBytes)
	}
	return nil
}

func (c *converter) mapping(node *yaml.Node) (map[string]any, error) {
	fields := make(map[string]any, len(node.Content)/2)
	lines := make(map[string]int, len(node.Content)/2)
	for pair := range slices.Chunk(node.Content, 2) {
		value, err := c.convert(pair[1])
		if err != nil {
			return nil, err
		}
		if pair[0].Tag == mergeTag {
			if !c.merge(fields, value) {
				return nil, errorAt(pair[0], "<< takes a map or a list of maps")
			}
			continue
		}
		key, err := c.key(pair[0])
		if err != nil {
			return nil, err
		}
		if first, seen := lines[key]; seen && !c.asHelm {
			return nil, errorAt(pair[0], "duplicate key %.253q, first set on line %d", key, first)
		}
		fields[key], lines[key] = value, pair[0].Line
	}
	return fields, nil
}

func (c *converter) merge(into map[string]any, value any) bool {
	sources, isList := value.([]any)
	if !isList {
		sources = []any{value}
	}
	// Earlier sources win, whether by coming last and overwriting or by coming first.
	if c.asHelm {
		slices.Reverse(sources)
	}
	for _, source := range sources {
		fields, ok := source.(map[string]any)
		if !ok {
			return false
		}
		for key, field := range fields {
			if _, taken := into[key]; !taken || c.asHelm {
				into[key] = field
			}
		}
	}
	return true
}

func (c *converter) key(node *yaml.Node) (string, error) {
	value, err := c.convert(node)
	if err != nil {
		return "", err
	}
	written := node
	if node.Kind == yaml.AliasNode {
		written = node.Alias
	}
	if written.Kind != yaml.ScalarNode {
		return "", errorAt(node, "a key is %s, not a string; quote a value that starts with {{", describe(value))
	}
	if !c.asHelm {
		return written.Value, nil
	}
	resolved, err := scalar(written)
	switch key := resolved.(type) {
	case string:
		return key, err
	case bool:
		return strconv.FormatBool(key), nil
	case int64:
		return strconv.FormatInt(key, 10), nil
	case float64:
		if math.IsInf(float64(float32(key)), 0) {
			return "", errorAt(node, "a key is read as a number that is not finite; quote it")
		}
		return strconv.FormatFloat(key, 'g', -1, 32), nil
	default:
		return "", errorAt(node, "a key is %s, not a string; quote it", describe(key))
	}
}

var decimalInteger = regexp.MustCompile(`^-?[1-9][0-9]*$`)

func scalar(node *yaml.Node) (any, error) {
	tag := node.ShortTag()
	if node.Style == 0 || tag == boolTag {
		switch node.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return true, nil
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return false, nil
		}
	}
	if tag == stringTag || tag == timestampTag {
		return node.Value, nil
	}
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, errorAt(node, "a value does not fit its tag")
	}
	switch number := value.(type) {
	case int:
		return int64(number), nil
	case uint64:
		return json.Number(strconv.FormatUint(number, 10)), nil
	case float64:
		if math.IsInf(number, 0) || math.IsNaN(number) {
			return nil, errorAt(node, "a number is not finite; quote it if it is text")
		}
		digits := strings.ReplaceAll(strings.TrimPrefix(node.Value, "+"), "_", "")
		if math.Abs(number) >= math.MaxInt64 && decimalInteger.MatchString(digits) {
			return json.Number(digits), nil
		}
	}
	return value, nil
}

func asNumber(value any) any {
	switch value.(type) {
	case int64, float64:
		text, _ := json.Marshal(value) // Finite numbers always encode.
		return json.Number(text)
	}
	return value
}

// describe names the type of a value, so that an error need not show it.
func describe(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case string:
		return "a string"
	case bool:
		return "a boolean"
	case map[string]any:
		return "a map"
	case []any:
		return "a list"
	default:
		return "a number"
	}
}
