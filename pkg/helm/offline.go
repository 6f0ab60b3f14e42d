package helm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"

	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
)

// DefaultKubernetesVersion is what Render tells a chart if it is given no version.
const DefaultKubernetesVersion = "v1.37.0"

// randomValue stands in a Rendering for a value that changes with each render.
const randomValue = "(random)"

var (
	randomFunction = regexp.MustCompile(`\b(rand[A-Z]|uuidv4|shuffle|gen[A-Z]|htpasswd|bcrypt|encryptAES)`)
	clockAction    = regexp.MustCompile(`\{\{-?(\s*|[^{}"/]*[\s(])now\b`)
)

// Rendering is what a release's first install would create. Namespaces are as the chart writes them.
type Rendering struct {
	// CRDs are the objects of crds/.
	CRDs, Objects, Hooks []*unstructured.Unstructured

	// UsesLookup is set if the chart looked into the cluster, where it found nothing.
	UsesLookup bool
	// UsesCapabilities is set if the chart may ask which APIs are served. It was told of the stable built-in ones, and its own.
	UsesCapabilities bool
	// Random is set if another render would differ, by chance or by the time.
	Random bool

	// again is a second render, if that differs.
	again []*unstructured.Unstructured
}

// Render renders a release with no cluster.
func (r *Renderer) Render(ctx context.Context, release plan.Release, archive []byte, kubernetesVersion string) (_ *Rendering, err error) {
	defer func() { err = redact.Values(err, release.Confidential) }()
	defer recoverInto(&err)
	rendering, request := &Rendering{}, Request{Release: release, Archive: archive}
	if release.Uninstall {
		return rendering, nil
	}
	version, err := chartutil.ParseKubeVersion(cmp.Or(kubernetesVersion, DefaultKubernetesVersion))
	if err != nil {
		return nil, fmt.Errorf("the Kubernetes version %q: %w", kubernetesVersion, err)
	}
	if err := r.vet(ctx, request, justWait); err != nil {
		return nil, err
	}
	enabled, _, err := request.loadEnabled()
	if err != nil {
		return nil, err
	}
	if rendering.CRDs, err = request.crdsOf(enabled); err != nil {
		return nil, err
	}

	install := occasion{Revision: 1, Capabilities: &chartutil.Capabilities{
		KubeVersion: *version, HelmVersion: chartutil.DefaultCapabilities.HelmVersion,
		APIVersions: slices.Concat(stableAPIs(), definedAPIs(rendering.CRDs)),
	}}
	render := func() (output, error) { return r.render(ctx, request, install, rendering.findNothing, justWait) }
	first, err := render()
	if err != nil {
		return nil, err
	}
	if rendering.Objects, rendering.Hooks, err = first.objects(); err != nil {
		return nil, err
	}
	rendering.UsesCapabilities = asksForAPIs(enabled, release.Values)
	rendering.Random = mentions(enabled, tellsTime)

	// Libraries of helpers mention random functions that few charts call, so only a second render can tell.
	if rendering.Random || mentions(enabled, mayBeRandom) || mayBeRandom(release.Values) {
		err = rendering.compareWithAnother(render)
	}
	return rendering, err
}

// The cheap tests come first, since a preview renders for every cluster.
func tellsTime(text []byte) bool {
	return bytes.Contains(text, []byte("now")) && clockAction.Match(text)
}

func mayBeRandom(text []byte) bool {
	return slices.ContainsFunc([]string{"rand", "uuid", "shuffle", "gen", "htpasswd", "crypt"}, func(part string) bool {
		return bytes.Contains(text, []byte(part))
	}) && randomFunction.Match(text)
}

func (r *Rendering) compareWithAnother(render func() (output, error)) error {
	second, err := render()
	if err != nil {
		return err
	}
	objects, hooks, err := second.objects()
	if again := slices.Concat(objects, hooks); err == nil && !reflect.DeepEqual(again, slices.Concat(r.Objects, r.Hooks)) {
		r.Random, r.again = true, again
	}
	return err
}

// MaskRandom puts randomValue in place of the values that differed between two
// renders, so that they do not show as a change.
func (r *Rendering) MaskRandom() {
	objects := slices.Concat(r.Objects, r.Hooks)
	if len(objects) != len(r.again) {
		return
	}
	for i, object := range objects {
		maskDifferences(object.Object, r.again[i].Object)
	}
}

func maskDifferences(value, other any) any {
	switch value := value.(type) {
	case map[string]any:
		others, _ := other.(map[string]any)
		for key := range value {
			value[key] = maskDifferences(value[key], others[key])
		}
	case []any:
		others, _ := other.([]any)
		for i := range min(len(value), len(others)) {
			value[i] = maskDifferences(value[i], others[i])
		}
	default:
		if value != other {
			return randomValue
		}
	}
	return value
}

// stableAPIs lists what every cluster serves, as .Capabilities.APIVersions does.
// Helm's own list has no kinds, and has betas that were removed long ago.
var stableAPIs = sync.OnceValue(func() []string {
	names := sets.New("apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService")
	for gvk := range scheme.Scheme.AllKnownTypes() {
		if strings.Trim(gvk.Version, "v0123456789") == "" {
			names.Insert(gvk.GroupVersion().String(), gvk.GroupVersion().String()+"/"+gvk.Kind)
		}
	}
	return sets.List(names)
})

// findNothing answers lookups as an empty cluster would.
func (r *Rendering) findNothing(q query) (map[string]any, error) {
	if r.UsesLookup = true; q.Name == "" {
		return map[string]any{"items": []any{}}, nil
	}
	return map[string]any{}, nil
}

func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("rendering the chart panicked: %v", cause)
	}
}
