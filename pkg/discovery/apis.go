// Package discovery is one shared view of the APIs that a cluster serves.
// The view is partial by nature: a group that does not answer is broken, which
// is never the same as gone.
package discovery

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/version"
)

// ErrKindGone means that a kind is provably no longer defined, so none of its objects exist.
var ErrKindGone = errors.New("the kind no longer exists")

// UnavailableError means that a kind cannot be used at present.
type UnavailableError struct {
	Kind schema.GroupVersionKind

	// Broken tells an API that is registered but failing from one that is not registered.
	Broken bool
}

func (e *UnavailableError) Error() string {
	if e.Broken {
		return fmt.Sprintf("the API group %s is not answering", e.Kind.GroupVersion())
	}
	return fmt.Sprintf("the cluster does not serve kind %s in %s", e.Kind.Kind, e.Kind.GroupVersion())
}

// Resource is a served kind.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool

	// Stored kinds hold objects, unlike reviews and metrics.
	Stored bool
}

// GroupVersionKind returns the kind at the version that is served.
func (r Resource) GroupVersionKind() schema.GroupVersionKind {
	return r.GroupVersion().WithKind(r.Kind)
}

// APIs is what a cluster served at one moment.
type APIs struct {
	Version version.Info

	kinds     map[schema.GroupVersionKind]Resource
	preferred map[schema.GroupKind]Resource
	names     sets.Set[string]
	broken    sets.Set[schema.GroupVersion]

	// subresources holds, by name, the resources that have one.
	subresources map[string][]schema.GroupVersionResource
}

func newAPIs(serverVersion version.Info, lists []*metav1.APIResourceList, broken sets.Set[schema.GroupVersion]) *APIs {
	apis := &APIs{
		Version: serverVersion, broken: broken, names: sets.New[string](),
		kinds: map[schema.GroupVersionKind]Resource{}, preferred: map[schema.GroupKind]Resource{},
		subresources: map[string][]schema.GroupVersionResource{},
	}
	for _, list := range lists {
		gv, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			continue
		}
		apis.names.Insert(list.GroupVersion)
		for _, served := range list.APIResources {
			apis.names.Insert(list.GroupVersion + "/" + served.Kind)
			if parent, name, isSubresource := strings.Cut(served.Name, "/"); isSubresource {
				apis.subresources[name] = append(apis.subresources[name], gv.WithResource(parent))
				continue
			}
			resource := Resource{
				GroupVersionResource: gv.WithResource(served.Name), Kind: served.Kind, Namespaced: served.Namespaced,
				Stored: slices.Contains(served.Verbs, "list") && slices.Contains(served.Verbs, "delete"),
			}
			gvk := resource.GroupVersionKind()
			apis.kinds[gvk] = resource
			if best, found := apis.preferred[gvk.GroupKind()]; !found || version.CompareKubeAwareVersionStrings(gv.Version, best.Version) > 0 {
				apis.preferred[gvk.GroupKind()] = resource
			}
		}
	}
	return apis
}

// Names lists what is served as Helm's .Capabilities.APIVersions does. For a
// broken group it keeps what an earlier list had, lest a chart drop that group's objects.
func (a *APIs) Names(earlier []string) []string {
	names := a.names.Clone()
	for gv := range a.broken {
		names.Insert(gv.String())
		for _, name := range earlier {
			if strings.HasPrefix(name, gv.String()+"/") {
				names.Insert(name)
			}
		}
	}
	return sets.List(names)
}

// Resources lists each served kind once.
func (a *APIs) Resources() []Resource { return slices.Collect(maps.Values(a.preferred)) }

// Preferred returns a kind at the best version that is served.
func (a *APIs) Preferred(gk schema.GroupKind) (Resource, bool) {
	resource, found := a.preferred[gk]
	return resource, found
}

// HasSubresource reports whether a resource has a subresource of that name.
func (a *APIs) HasSubresource(resource Resource, name string) bool {
	return slices.Contains(a.subresources[name], resource.GroupVersionResource)
}

// KnowsSubresource reports whether any resource has a subresource of that name.
func (a *APIs) KnowsSubresource(name string) bool { return len(a.subresources[name]) > 0 }

// Broken lists the group versions that are registered but do not answer.
func (a *APIs) Broken() []schema.GroupVersion { return a.broken.UnsortedList() }

func (a *APIs) resolve(gvk schema.GroupVersionKind) (Resource, error) {
	resource, found := a.kinds[gvk]
	if !found {
		return Resource{}, &UnavailableError{Kind: gvk, Broken: a.broken.Has(gvk.GroupVersion())}
	}
	return resource, nil
}

func (a *APIs) equal(b *APIs) bool {
	return a.Version == b.Version && a.names.Equal(b.names) && a.broken.Equal(b.broken)
}
