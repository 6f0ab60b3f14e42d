package preview

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/diff"
	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// item is an object or a release that a profile asks for. It is shared, and never changed.
type item struct {
	// id has the namespace that the object would land in, as far as that can be told without the cluster.
	id inventory.ID
	// name is for people.
	name string
	// source says where it came from.
	source string

	// object is nil for a release.
	object *unstructured.Unstructured
	mask   diff.Mask
	// tier ranks it among the profile's other references.
	tier int32

	// release is set for a release and for its objects.
	release *release
	role    role
}

// role is what an object is to its release.
type role int

const (
	member role = iota
	definition
	hook
)

type release struct {
	plan.Release
	chart *plan.Chart
}

// contents is what one part holds.
type contents struct {
	items          []item
	approximations []string
}

type contentsKey struct {
	feature           configv1.FeatureID
	source, digest    string
	kubernetesVersion string
}

// unpacker turns parts into objects, which for a release means rendering its chart.
type unpacker struct {
	charts  *helm.Renderer
	archive func(context.Context, *plan.Chart) ([]byte, error)
	// steady hides random values, which would show as changes.
	steady bool
	recent *memo[contentsKey, *contents]
}

func (u *unpacker) unpack(ctx context.Context, feature configv1.FeatureID, part plan.Part, kubernetesVersion string) (*contents, error) {
	key := contentsKey{feature: feature, source: part.Source, digest: part.Digest()}
	if feature != configv1.FeatureHelm {
		return u.recent.get(key, func() (*contents, error) { return unpackObjects(part) })
	}
	key.kubernetesVersion = kubernetesVersion
	return u.recent.get(key, func() (*contents, error) {
		unpacked, err := u.unpackRelease(ctx, part, kubernetesVersion)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", part.Source, err)
		}
		return unpacked, nil
	})
}

func unpackObjects(part plan.Part) (*contents, error) {
	var objects plan.Objects
	if err := json.Unmarshal([]byte(part.Content.Inline), &objects); err != nil {
		return nil, fmt.Errorf("%s: %w", part.Source, err)
	}
	result := &contents{}
	for _, object := range objects.Items {
		i := newItem(object.Manifest, metav1.NamespaceDefault)
		i.source, i.tier = part.Source, cmp.Or(objects.Options.Tier, configv1.DefaultTier)
		if object.Origin != "" {
			i.source += ", " + object.Origin
		}
		i.mask = diff.Mask{Confidential: objects.Confidential, Secrets: objects.Secrets}
		result.items = append(result.items, i)
	}
	return result, nil
}

func (u *unpacker) unpackRelease(ctx context.Context, part plan.Part, kubernetesVersion string) (*contents, error) {
	r := &release{chart: part.Chart}
	if err := json.Unmarshal([]byte(part.Content.Inline), &r.Release); err != nil {
		return nil, err
	}
	id := inventory.ReleaseID(r.ReleaseName)
	result := &contents{items: []item{{id: id, name: id.String(), source: part.Source, release: r}}}
	if r.Uninstall {
		return result, nil
	}
	archive, err := u.archive(ctx, part.Chart)
	if err != nil {
		return nil, err
	}
	rendering, err := u.charts.Render(ctx, r.Release, archive, kubernetesVersion)
	if err != nil {
		return nil, err
	}
	if u.steady {
		rendering.MaskRandom()
	}

	source := fmt.Sprintf("%s, chart %s %s", part.Source, part.Chart.Name, part.Chart.Version)
	for role, objects := range [][]*unstructured.Unstructured{member: rendering.Objects, definition: rendering.CRDs, hook: rendering.Hooks} {
		for _, object := range objects {
			result.items = append(result.items, r.itemOf(object, source, role))
		}
	}
	for _, approximation := range []struct {
		applies bool
		text    string
	}{
		{rendering.UsesLookup, "its chart calls lookup, which finds nothing here"},
		{rendering.UsesCapabilities, "its chart asks which APIs are served, and is told only of Kubernetes's and its own"},
		{rendering.Random, "its chart makes random values or reads the time"},
		{r.Options.ReuseValues || r.Options.ResetThenReuseValues, "an upgrade reuses values that only the cluster knows"},
		{kubernetesVersion == "", "the cluster has not told its Kubernetes version, so " + helm.DefaultKubernetesVersion + " is assumed"},
	} {
		if approximation.applies {
			result.approximations = append(result.approximations, part.Source+": "+approximation.text)
		}
	}
	return result, nil
}

func (r *release) itemOf(object *unstructured.Unstructured, source string, index int) item {
	i := newItem(object, r.Namespace)
	i.source, i.release, i.role, i.mask = source, r, role(index), diff.Mask{Secrets: r.Confidential}
	return i
}

func newItem(object *unstructured.Unstructured, defaultNamespace string) item {
	i := item{id: inventory.IDOf(object), object: object}
	i.name = i.id.String()
	namespaced, known := openapi.IsNamespaceScoped(yaml.TypeMeta{APIVersion: object.GetAPIVersion(), Kind: object.GetKind()})
	if i.id.Namespace = cmp.Or(i.id.Namespace, defaultNamespace); known && !namespaced {
		i.id.Namespace = ""
	}
	if known {
		i.name = i.id.String()
	}
	return i
}

func (r *release) values() (values map[string]any) {
	decoder := json.NewDecoder(bytes.NewReader(r.Values))
	decoder.UseNumber()
	_ = decoder.Decode(&values) // A release that is to be absent has none.
	return values
}
