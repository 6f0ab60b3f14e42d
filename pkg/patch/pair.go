package patch

import (
	"encoding/json"
	"errors"
	"fmt"

	strictjson "sigs.k8s.io/json"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/manifest"
)

// ParsePair reads one key of a patchesFrom source, which holds patch and target. An empty text is an empty patch.
func ParsePair(text []byte) (pair configv1.Patch, err error) {
	if err := manifest.Proofread(text); err != nil {
		return pair, err
	}
	documents, err := manifest.ParseFragments(text)
	if err != nil || len(documents) == 0 {
		return pair, err
	}
	fields, _ := documents[0].(map[string]any)
	if _, isText := fields["patch"].(string); !isText || len(documents) > 1 {
		return pair, errors.New(`it must hold one document, with the patch as a string under "patch", and perhaps a "target"`)
	}
	encoded, err := json.Marshal(fields)
	if err != nil {
		return pair, err
	}
	unknown, err := strictjson.UnmarshalStrict(encoded, &pair)
	if err != nil {
		return configv1.Patch{}, errors.New("target must be a map of strings")
	}
	if len(unknown) > 0 {
		return configv1.Patch{}, fmt.Errorf("it has an %w", unknown[0])
	}
	return pair, nil
}
