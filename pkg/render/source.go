package render

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apicontent "k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/manifest"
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

// SourceOf returns a ConfigMap or Secret as a Source. It may come from a file, and so have stringData.
func SourceOf(object *unstructured.Unstructured) (*Source, error) {
	if object.GetKind() != SecretKind {
		var configMap corev1.ConfigMap
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &configMap)
		return FromConfigMap(&configMap), err
	}
	var secret corev1.Secret
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &secret)
	for key, text := range secret.StringData {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[key] = []byte(text)
	}
	return FromSecret(&secret), err
}

func newSource(data map[string][]byte, secretType corev1.SecretType, annotations map[string]string) *Source {
	s := &Source{Data: data, Type: secretType, Subresources: annotations[configv1.SubresourcesAnnotation]}
	for _, annotation := range switches {
		if _, on := annotations[annotation]; on {
			s.Switches = append(s.Switches, annotation)
		}
	}
	s.Digest = content.DigestOf(s)
	return s
}

func (s *Source) isTemplate() bool { return slices.Contains(s.Switches, configv1.TemplateAnnotation) }

func (s *Source) isLua() bool { return slices.Contains(s.Switches, configv1.LuaAnnotation) }

func (s *Source) keys() []string { return slices.Sorted(maps.Keys(s.Data)) }

// DocumentKeys lists, in order, the keys that hold manifests, values or patches. A README beside them is
// passed over. One that is alone is not, since a source that rendered as empty would remove what it brought.
func (s *Source) DocumentKeys() []string {
	keys := slices.DeleteFunc(s.keys(), func(key string) bool { return manifest.IsBystander(key, s.Data[key]) })
	if !slices.ContainsFunc(keys, func(key string) bool { return len(s.Data[key]) > 0 }) {
		return s.keys()
	}
	return keys
}

// reference is a source as a profile names it: perhaps by template, perhaps without a namespace.
type reference = configv1.ValueFrom

func isContentKind(kind string) bool { return kind == ConfigMapKind || kind == SecretKind }

// valueReferences lists the sources that a spec takes values and patches from.
func valueReferences(spec *configv1.ProfileSpec) []reference {
	references := slices.Clone(spec.PatchesFrom)
	for _, ref := range spec.KustomizationRefs {
		references = append(references, ref.ValuesFrom...)
	}
	for _, chart := range spec.HelmCharts {
		if chart.HelmChartAction != configv1.HelmChartActionUninstall {
			references = append(references, chart.ValuesFrom...)
		}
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
	if len(validation.IsDNS1123Label(key.Namespace))+len(apicontent.IsPathSegmentName(key.Name)) > 0 || key.Name == "" ||
		isContentKind(key.Kind) && len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		return key, invalid("%s %q in namespace %q: no object can have that name", key.Kind, key.Name, key.Namespace)
	}
	return key, nil
}

// resolve expands a reference, and says which object it means for this cluster.
func (r *reading) resolve(ctx context.Context, ref reference) (SourceKey, error) {
	if err := r.expandAll(ctx, map[string]*string{"name": &ref.Name, "namespace": &ref.Namespace}); err != nil {
		return SourceKey{}, fmt.Errorf("the reference to a %s: %w", ref.Kind, err)
	}
	return r.revision.keyOf(ref, r.cluster.ID.Namespace)
}

// content returns a source of manifests or values, or nil if it is optional and does not exist.
func (r *reading) content(ctx context.Context, ref reference) (SourceKey, *Source, error) {
	key, err := r.resolve(ctx, ref)
	if err != nil {
		return key, nil, err
	}
	s, err := r.source(ctx, key)
	switch {
	case err != nil:
		return key, nil, err
	case s == nil && ref.Optional:
		return key, nil, nil
	case s == nil:
		return key, nil, missing(key)
	case !s.isContent(key):
		return key, nil, invalid("%s has type %s, and must have type %s to be deployed", key, s.Type, configv1.ContentSecretType)
	}
	r.note(s.Digest)
	return key, s, nil
}

// source returns a ConfigMap or Secret as it was frozen, or else as it is.
func (r *reading) source(ctx context.Context, key SourceKey) (*Source, error) {
	for _, frozen := range r.revision.frozen() {
		if s, found := frozen.Sources[key.String()]; found {
			return s, nil
		}
	}
	s, err := r.inputs.Source(ctx, key)
	if f := r.revision.freezing; f != nil && err == nil {
		if s != nil && !s.isContent(key) {
			s = &Source{Type: s.Type}
		}
		f.into.Sources[key.String()] = s
	}
	return s, err
}

// isContent is false for a Secret whose owner has not consented, by its type, to its being deployed.
func (s *Source) isContent(key SourceKey) bool {
	return key.Kind != SecretKind || s.Type == configv1.ContentSecretType
}

func missing(key fmt.Stringer) error {
	return &Error{Reason: plan.ReasonSourceMissing, Cause: fmt.Errorf("%s does not exist", key)}
}
