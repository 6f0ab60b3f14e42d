package render

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/template"
)

var switches = []string{configv1.TemplateAnnotation, configv1.LuaAnnotation, configv1.SubresourcesAnnotation}

// FromConfigMap returns a ConfigMap as a Source.
func FromConfigMap(configMap *corev1.ConfigMap) *Source {
	data := map[string][]byte{}
	maps.Copy(data, configMap.BinaryData)
	for key, text := range configMap.Data {
		data[key] = []byte(text)
	}
	return newSource(data, "", configMap.Annotations)
}

// FromSecret returns a Secret as a Source.
func FromSecret(secret *corev1.Secret) *Source {
	return newSource(secret.Data, secret.Type, secret.Annotations)
}

func newSource(data map[string][]byte, secretType corev1.SecretType, annotations map[string]string) *Source {
	s := &Source{Data: data, Type: secretType}
	for _, annotation := range switches {
		if _, on := annotations[annotation]; on {
			s.Switches = append(s.Switches, annotation)
		}
	}
	s.Digest = content.DigestOf(s)
	return s
}

func (s *Source) isTemplate() bool { return slices.Contains(s.Switches, configv1.TemplateAnnotation) }

func (s *Source) keys() []string { return slices.Sorted(maps.Keys(s.Data)) }

// reference is a source as a profile names it: perhaps by template, perhaps without a namespace.
type reference = configv1.ValueFrom

// contentReferences lists the sources that a spec takes content from.
func contentReferences(spec *configv1.ProfileSpec) []reference {
	var references []reference
	for _, ref := range spec.PolicyRefs {
		references = append(references, reference{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name})
	}
	for _, ref := range spec.KustomizationRefs {
		references = append(references, reference{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name})
	}
	for _, chart := range spec.HelmCharts {
		references = append(references, chart.ValuesFrom...)
	}
	return references
}

// isFixed reports whether a reference means the same object for every cluster.
func (r *Revision) isFixed(ref reference) bool {
	return !template.HasActions(ref.Name) && !template.HasActions(ref.Namespace) && cmp.Or(ref.Namespace, r.Profile.Namespace) != ""
}

// keyOf resolves an expanded reference. Every read goes through here, which is what confines a Profile.
func (r *Revision) keyOf(ref reference, clusterNamespace string) (SourceKey, error) {
	key := SourceKey{Kind: ref.Kind, Namespace: cmp.Or(ref.Namespace, r.Profile.Namespace, clusterNamespace), Name: ref.Name}
	if r.Profile.Namespace != "" && key.Namespace != r.Profile.Namespace {
		return key, invalid("%s: a Profile reads only its own namespace, %s", key, r.Profile.Namespace)
	}
	if len(validation.IsDNS1123Label(key.Namespace))+len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		return key, invalid("%s %q in namespace %q: no object can have that name", key.Kind, key.Name, key.Namespace)
	}
	return key, nil
}

// content returns a source of manifests or values, or nil if it is optional and does not exist.
func (r *reading) content(ctx context.Context, ref reference) (SourceKey, *Source, error) {
	if err := r.expandAll(ctx, map[string]*string{"name": &ref.Name, "namespace": &ref.Namespace}); err != nil {
		return SourceKey{}, nil, fmt.Errorf("the reference to a %s: %w", ref.Kind, err)
	}
	key, err := r.revision.keyOf(ref, r.cluster.ID.Namespace)
	if err != nil {
		return key, nil, err
	}
	s, frozen := r.revision.Sources[key.String()]
	if !frozen {
		if s, err = r.inputs.Source(ctx, key); err != nil {
			return key, nil, err
		}
	}
	switch {
	case s == nil && ref.Optional:
		return key, nil, nil
	case s == nil:
		return key, nil, missing(key)
	case !s.isContent(key):
		return key, nil, invalid("%s has type %s, and must have type %s to be deployed", key, s.Type, configv1.ContentSecretType)
	}
	for _, annotation := range s.Switches {
		if annotation != configv1.TemplateAnnotation {
			return key, nil, invalid("%s: this release does not support annotation %s", key, annotation)
		}
	}
	r.note(s.Digest)
	return key, s, nil
}

// isContent is false for a Secret whose owner has not consented, by its type, to its being deployed.
func (s *Source) isContent(key SourceKey) bool {
	return key.Kind != SecretKind || s.Type == configv1.ContentSecretType
}

func missing(key SourceKey) error {
	return &Error{Reason: plan.ReasonSourceMissing, Cause: fmt.Errorf("%s does not exist", key)}
}

// text returns one key of a source, expanded if the source is a template.
func (r *reading) text(ctx context.Context, key SourceKey, s *Source, dataKey string) ([]byte, error) {
	if !s.isTemplate() {
		return s.Data[dataKey], nil
	}
	text, err := r.expand(ctx, fmt.Sprintf("%s, key %q", key, dataKey), string(s.Data[dataKey]), key.Kind == SecretKind)
	return []byte(text), err
}
