package render

import (
	"context"
	"encoding/json"
	"fmt"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/manifest"
	"capstan.dev/capstan/pkg/plan"
)

// resourcesFeature renders policyRefs.
type resourcesFeature struct{ memo *memo }

func (resourcesFeature) ID() configv1.FeatureID { return configv1.FeatureResources }

func (resourcesFeature) Items(spec *configv1.ProfileSpec) int { return len(spec.PolicyRefs) }

func (f resourcesFeature) LocalItems(spec *configv1.ProfileSpec) int { return countLocal(f, spec) }

func (resourcesFeature) isLocal(spec *configv1.ProfileSpec, index int) bool {
	return spec.PolicyRefs[index].DeploymentType == configv1.DeploymentTypeLocal
}

func (f resourcesFeature) part(ctx context.Context, r *reading, index int) (plan.Part, error) {
	ref := r.revision.Spec.PolicyRefs[index]
	key, source, err := r.content(ctx, reference{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name, Optional: ref.Optional})
	if err != nil {
		return plan.Part{}, err
	}
	if source == nil {
		return r.finishEmpty(ctx, key.String())
	}

	texts := map[string][]byte{}
	for _, dataKey := range source.keys() {
		if texts[dataKey], err = r.text(ctx, key, source, dataKey); err != nil {
			return plan.Part{}, err
		}
	}
	build := func() ([]byte, error) {
		objects := plan.Objects{Confidential: key.Kind == SecretKind}
		for _, dataKey := range source.keys() {
			documents, err := parse(texts[dataKey])
			if err != nil {
				return nil, invalid("%s, key %q, %w", key, dataKey, err)
			}
			for _, document := range documents {
				origin := fmt.Sprintf("key %q, document %d", dataKey, document.Index)
				objects.Items = append(objects.Items, plan.Object{Origin: origin, Manifest: document.Object})
			}
		}
		return json.Marshal(objects)
	}
	if source.isTemplate() {
		return r.finish(ctx, key.String(), true, build)
	}
	return r.finish(ctx, key.String(), key.Kind == SecretKind, func() ([]byte, error) {
		return f.memo.get([]string{key.String(), source.Digest}, build)
	})
}

// finishEmpty renders an optional source that does not exist.
func (r *reading) finishEmpty(ctx context.Context, source string) (plan.Part, error) {
	return r.finish(ctx, source, true, func() ([]byte, error) { return json.Marshal(plan.Objects{}) })
}

func parse(text []byte) ([]manifest.Document, error) {
	documents, err := manifest.Parse(text)
	for _, document := range documents {
		if _, set := document.Object.GetAnnotations()[configv1.ForceRecreateAnnotation]; set {
			return nil, fmt.Errorf("document %d: this release does not support annotation %s", document.Index, configv1.ForceRecreateAnnotation)
		}
	}
	return documents, err
}
