package manifest

import "fmt"

// ParseValues reads a map as `helm install -f` does, so the last of two equal keys wins. But Helm reads
// the first document alone: here empty ones are passed over, and a second is an error.
// Numbers are json.Number, so that they keep every digit. An empty text is an empty map.
func ParseValues(data []byte) (map[string]any, error) {
	text, err := DecodeText(data)
	if err != nil {
		return nil, err
	}
	values, found := map[string]any{}, false
	for node, err := range nodes(text) {
		if err != nil {
			return nil, err
		}
		if found {
			return nil, errorAt(node, "a second document begins, which Helm would not read; merge it into the first")
		}
		value, err := (&converter{asHelm: true}).convertTyped(node)
		if err != nil {
			return nil, err
		}
		if values, found = value.(map[string]any); !found {
			return nil, fmt.Errorf("values must be a map, not %s", describe(value))
		}
	}
	return values, nil
}

// ParseValue reads the first document, of any type, exactly as Helm's fromYaml does. An empty one is nil.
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
