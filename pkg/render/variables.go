package render

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/redact"
	"capstan.dev/capstan/pkg/template"
)

// maxSubstitution bounds all the templates of one build together, each of which has a budget of its own.
const maxSubstitution = 30 * time.Second

// variables returns a kustomizationRef's values and valuesFrom.
func (r *reading) variables(ctx context.Context, ref *configv1.KustomizationRef) (_ template.Context, err error) {
	variables := template.Context{}
	for _, name := range slices.Sorted(maps.Keys(ref.Values)) {
		r.note(name)
		if variables[name], err = r.expand(ctx, "values."+name, ref.Values[name], false); err != nil {
			return nil, err
		}
	}
	entries, err := r.entriesOf(ctx, ref.ValuesFrom, (*Source).keys)
	if err != nil {
		return nil, fmt.Errorf("valuesFrom: %w", err)
	}
	for _, entry := range entries {
		if variables[entry.key] = string(entry.text); entry.confidential {
			r.addSecrets(redact.Pieces(string(entry.text)))
		}
	}
	return variables, nil
}

// substitution runs each string of a build's objects as a template. Run over the YAML
// as a whole, a value with a quote or a line break would break the object, or add to it.
type substitution struct {
	*reading
	data         template.Context
	given        []string
	confidential bool

	deadline time.Time
	written  int
}

func (r *reading) newSubstitution(variables template.Context, confidential bool) *substitution {
	return &substitution{reading: r, data: variables, given: r.secrets, confidential: confidential, deadline: time.Now().Add(maxSubstitution)}
}

func (s *substitution) inObject(fragment any) (any, error) {
	fields, isMap := fragment.(map[string]any)
	if !isMap || len(s.data) == 0 {
		return fragment, nil
	}
	object := unstructured.Unstructured{Object: fields}
	return s.in(fields, object.GetKind()+" "+object.GetName()+" at ")
}

func (s *substitution) in(value any, place string) (_ any, err error) {
	switch value := value.(type) {
	case string:
		return s.inText(value, place)
	case []any:
		for i := range value {
			if value[i], err = s.in(value[i], fmt.Sprintf("%s[%d]", place, i)); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		fields := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			name, err := s.inText(key, place+"."+key)
			if err != nil {
				return nil, err
			}
			if _, taken := fields[name]; taken {
				return nil, invalid("%s.%s: another key becomes the same", place, key)
			}
			if fields[name], err = s.in(value[key], place+"."+key); err != nil {
				return nil, err
			}
		}
		return fields, nil
	}
	return value, nil
}

func (s *substitution) inText(text, place string) (string, error) {
	if !template.HasActions(text) {
		return text, nil
	}
	output, err := s.run(place, text, s.data, s.given, s.confidential)
	if s.written += len(output.Text); s.written > content.MaxSize || time.Now().After(s.deadline) {
		return "", invalid("%s: the build's templates are over the limit of %d bytes or %s", place, content.MaxSize, maxSubstitution)
	}
	return output.Text, err
}
