package render

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"capstan.dev/capstan/pkg/source"
)

const fluxGroup = "source.toolkit.fluxcd.io"

var (
	fluxKinds = []string{"GitRepository", "OCIRepository", "Bucket"}

	// The kinds reached v1 in different releases of Flux.
	fluxVersions = []string{"v1", "v1beta2"}
)

func isFluxKind(kind string) bool { return slices.Contains(fluxKinds, kind) }

// fluxKindOf returns the kind that a chart's URL names by its scheme, or nothing.
func fluxKindOf(repositoryURL string) string {
	scheme, _, _ := strings.Cut(repositoryURL, "://")
	if i := slices.IndexFunc(fluxKinds, func(kind string) bool { return strings.EqualFold(kind, scheme) }); i >= 0 {
		return fluxKinds[i]
	}
	return ""
}

// parseFluxURL reads KIND://NAMESPACE/NAME/PATH.
func parseFluxURL(repositoryURL string) (ref reference, dir string, err error) {
	scheme, rest, _ := strings.Cut(repositoryURL, "://")
	parts := strings.SplitN(rest, "/", 3)
	if len(parts) < 3 {
		return ref, "", invalid("repositoryURL must be of the form %s://NAMESPACE/NAME/PATH", scheme)
	}
	return reference{Kind: fluxKindOf(repositoryURL), Namespace: parts[0], Name: parts[1]}, parts[2], nil
}

// fluxArtifact returns where a Flux source's artifact is served, and fills in what its annotations say.
func (r *reading) fluxArtifact(ctx context.Context, key SourceKey, into *FrozenTree) (source.Origin, error) {
	object, err := r.fluxSource(ctx, key)
	if err != nil {
		return source.Origin{}, err
	}
	annotated := newSource(nil, "", object.GetAnnotations())
	into.Switches, into.Subresources = annotated.Switches, annotated.Subresources

	// As in Flux's own controllers, an artifact serves even while its source is not ready.
	url, _, _ := unstructured.NestedString(object.Object, "status", "artifact", "url")
	digest, _, _ := unstructured.NestedString(object.Object, "status", "artifact", "digest")
	switch {
	case url == "":
		// Flux's message is left out: it changes with each attempt, and each text would be a revision.
		return source.Origin{}, &source.Error{Kind: source.Unreachable, Cause: errors.New("it has no artifact; its status says why")}
	case digest == "":
		return source.Origin{}, invalid("its artifact has no digest")
	case !strings.HasPrefix(url, "http"):
		return source.Origin{}, invalid("its artifact is not served over HTTP")
	}
	return source.Origin{URL: url, Digest: digest}, nil
}

func (r *reading) fluxSource(ctx context.Context, key SourceKey) (*unstructured.Unstructured, error) {
	for _, version := range fluxVersions {
		object, err := r.inputs.Object(ctx, ObjectKey{
			GroupVersionKind: schema.GroupVersionKind{Group: fluxGroup, Version: version, Kind: key.Kind},
			Namespace:        key.Namespace, Name: key.Name, Tenant: r.revision.isTenant(),
		})
		switch {
		case errors.Is(err, ErrNotServed):
		case err == nil && object == nil:
			return nil, &source.Error{Kind: source.Absent, Cause: errors.New("it does not exist")}
		default:
			return object, err
		}
	}
	return nil, &source.Error{Kind: source.Hidden, Cause: fmt.Errorf("the hub does not serve %s.%s; install Flux's source-controller", key.Kind, fluxGroup)}
}
