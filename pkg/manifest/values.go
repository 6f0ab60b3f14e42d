package manifest

import "fmt"

// ParseValues reads a map as `helm install -f` does: only the first document counts,
// and the last of two equal keys wins. Numbers are json.Number, so that they keep every digit.
// An empty text is an empty map.
func ParseValues(data []byte) (map[string]any, error) {
	value, err := ParseValue(data)
	if err != nil {
		return nil, err
	}
	if value == nil {
		return map[string]any{}, nil
	}
	values, ok := value.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("values must be a map, not %s", describe(value))
	}
	return values, nil
}

// ParseValue is ParseValues for a document of any type. An empty text is nil.
func ParseValue(data []byte) (any, error) {
	text, err := decodeText(data)
	if err != nil {
		return nil, err
	}
	for section := range sections(text) {
		if section.markers > 1 {
			break // The first document was empty.
		}
		found, err := section.parse()
		if err != nil || len(found) == 0 {
			return nil, err
		}
		return (&converter{asHelm: true}).convert(found[0])
	}
	return nil, nil
}
