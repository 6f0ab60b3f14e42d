package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

// ToJSON returns JSON that means the same when it is read as YAML, as server-side apply does.
func ToJSON(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil || !bytes.ContainsFunc(data, isPlainOnlyInJSON) {
		return data, err
	}
	escaped := make([]byte, 0, len(data))
	for _, r := range string(data) {
		if isPlainOnlyInJSON(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped, nil
}

// ToYAML is yaml.Marshal for any text.
func ToYAML(value any) ([]byte, error) {
	data, err := ToJSON(value)
	if err != nil {
		return nil, err
	}
	return yaml.JSONToYAML(data)
}

// isPlainOnlyInJSON is true of what YAML refuses, or like U+0085 takes for a line break.
func isPlainOnlyInJSON(r rune) bool { return r >= 0x7f && r <= 0x9f || r == 0xfffe || r == 0xffff }
