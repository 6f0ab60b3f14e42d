// Package render turns a revision of a profile into one cluster's features.
// It reads nothing but through Inputs, so whoever supplies those knows what to watch.
package render

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/source"
)

// Kinds of source.
const (
	ConfigMapKind = "ConfigMap"
	SecretKind    = "Secret"
)

var (
	// ErrPending means that a chart or a tree is being fetched. Inputs says when to try again.
	ErrPending = errors.New("a source is being fetched")

	// ErrNotServed means that the hub does not have a kind, or not in the version asked for.
	ErrNotServed = errors.New("the hub does not serve that kind")

	// ErrOtherVersion is the ErrNotServed of a kind that the hub has in another version, and so may have objects of.
	ErrOtherVersion = fmt.Errorf("%w in that version", ErrNotServed)
)

// Inputs is the world outside a profile.
type Inputs interface {
	// Source returns a ConfigMap or Secret, or nil if it does not exist.
	Source(ctx context.Context, key SourceKey) (*Source, error)

	// Chart returns a chart whose archive is stored, or ErrPending, or an *Error.
	// One of the known charts is returned if it answers the same request.
	Chart(ctx context.Context, request source.ChartRequest, known []plan.Chart) (plan.Chart, error)

	// Tree returns the latest of a tree, whose archive is stored, or ErrPending, or a *source.Error.
	// With the last it still returns the digest, if that is known.
	Tree(ctx context.Context, request TreeRequest) (Tree, error)

	// Load returns an archive that Chart or Tree stored. For one that is gone, content.IsLost holds.
	Load(ctx context.Context, ref content.Ref) (*source.Archive, error)

	// Stored reports whether Load would find an archive.
	Stored(ctx context.Context, ref content.Ref) (bool, error)

	// Object returns any object of the hub, or nil if it does not exist, or ErrNotServed.
	Object(ctx context.Context, key ObjectKey) (*unstructured.Unstructured, error)

	// Provider returns an object of a Cluster API provider, or nil if it does not exist.
	Provider(ctx context.Context, namespace string, provider fleet.Provider) (*unstructured.Unstructured, error)
}

// Storage is where rendered content goes.
type Storage interface {
	// Put stores content. What is private must reach only the cluster that it was rendered for.
	Put(ctx context.Context, data []byte, private bool) (content.Ref, error)

	// Has reports whether content that was stored earlier is still there.
	Has(ctx context.Context, ref content.Ref) (bool, error)
}

// SourceKey names a ConfigMap or Secret on the hub.
type SourceKey struct {
	Kind      string
	Namespace string
	Name      string
}

func (k SourceKey) String() string { return k.Kind + " " + k.Namespace + "/" + k.Name }

// ObjectKey names any object on the hub.
type ObjectKey struct {
	schema.GroupVersionKind
	// Namespace is ignored for a kind that has none.
	Namespace, Name string

	// Tenant has a cluster-scoped kind refused, with ClusterScopedError, before anything is read.
	Tenant bool
}

func (k ObjectKey) String() string { return k.Kind + " " + k.Namespace + "/" + k.Name }

// TreeRequest names files to fetch.
type TreeRequest struct {
	Origin    source.Origin
	Selection source.Selection

	// Interval is how often the origin is to be asked for news.
	Interval time.Duration
}

// Tree is a source.Bundle that has been stored.
type Tree struct {
	// Revision is the commit or digest that brought these files. Digest covers the files alone.
	Revision string      `json:"revision"`
	Digest   string      `json:"digest"`
	Archive  content.Ref `json:"archive"`

	// Name and Version are a chart's.
	Name    string `json:"name,omitempty"`
	Version string `json:"version,omitempty"`
}

// Source is all of a ConfigMap or Secret that rendering looks at.
type Source struct {
	Data map[string][]byte `json:"data,omitempty"`
	Type corev1.SecretType `json:"type,omitempty"`

	// Switches lists the annotations that it has, of those that say how to read it.
	Switches []string `json:"switches,omitempty"`
	// Subresources is the value of the annotation of that name.
	Subresources string `json:"subresources,omitempty"`

	// Digest covers the above.
	Digest string `json:"digest"`
}

// Error is a failure that is the input's fault, and lasts until an input changes unless Retry is set.
// Any other error is the hub's own trouble, and worth a retry.
type Error struct {
	// Reason is one of package plan's.
	Reason string
	Cause  error

	// Retry is set if it can also end in a way that no watch sees, such as a right being granted.
	Retry bool
}

func (e *Error) Error() string { return e.Cause.Error() }
func (e *Error) Unwrap() error { return e.Cause }

func invalid(format string, args ...any) error {
	return &Error{Reason: plan.ReasonRenderFailed, Cause: fmt.Errorf(format, args...)}
}

// isLasting reports whether an error is an *Error.
func isLasting(err error) bool {
	_, lasting := errors.AsType[*Error](err)
	return lasting
}
