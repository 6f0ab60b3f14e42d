package template

import (
	"encoding/json"
	"strings"
	"text/template"

	"github.com/BurntSushi/toml"

	"capstan.dev/capstan/pkg/manifest"
)

// encodings behave as Helm's do, reporting failure in their result, but keep every digit of an integer.
func encodings() template.FuncMap {
	return template.FuncMap{
		"toYaml":        toYAML,
		"toToml":        toTOML,
		"fromYaml":      mapFrom(decodeYAML),
		"fromJson":      mapFrom(decodeJSON),
		"fromToml":      mapFrom(decodeTOML),
		"fromYamlArray": listFrom(decodeYAML),
		"fromJsonArray": listFrom(decodeJSON),
		"mustFromJson":  decodeJSON,
	}
}

func toYAML(value any) string {
	text, err := manifest.ToYAML(value)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(string(text), "\n")
}

func toTOML(value any) string {
	text, err := toml.Marshal(value)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

type decoder func(text string) (any, error)

func mapFrom(decode decoder) func(string) map[string]any {
	return func(text string) map[string]any {
		value, err := decode(text)
		if err != nil {
			return map[string]any{"Error": err.Error()}
		}
		if fields, ok := value.(map[string]any); ok {
			return fields
		}
		if value != nil {
			return map[string]any{"Error": "found " + describe(value) + ", not a map"}
		}
		return map[string]any{}
	}
}

func listFrom(decode decoder) func(string) []any {
	return func(text string) []any {
		value, err := decode(text)
		if err != nil {
			return []any{err.Error()}
		}
		if items, ok := value.([]any); ok {
			return items
		}
		if value != nil {
			return []any{"found " + describe(value) + ", not a list"}
		}
		return []any{}
	}
}

func decodeYAML(text string) (any, error) {
	value, err := manifest.ParseValue([]byte(text))
	return copyValue(value), err
}

func decodeJSON(text string) (any, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if !json.Valid([]byte(text)) || decoder.Decode(&value) != nil {
		return nil, problem("invalid JSON")
	}
	return copyValue(value), nil
}

func decodeTOML(text string) (any, error) {
	var fields map[string]any
	if toml.Unmarshal([]byte(text), &fields) != nil {
		return nil, problem("invalid TOML")
	}
	return copyValue(fields), nil
}
