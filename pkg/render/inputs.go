// Package render turns a revision of a profile into one cluster's features.
// It reads nothing but through Inputs, so whoever supplies those knows what to watch.
package render

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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

// ErrPending means that a chart is being fetched. Inputs says when to try again.
var ErrPending = errors.New("the chart is being fetched")

// Inputs is the world outside a profile.
type Inputs interface {
	// Source returns a ConfigMap or Secret, or nil if it does not exist.
	Source(ctx context.Context, key SourceKey) (*Source, error)

	// Chart returns a chart whose archive is stored, or ErrPending, or an *Error.
	// One of the known charts is returned if it answers the same request.
	Chart(ctx context.Context, request source.ChartRequest, known []plan.Chart) (plan.Chart, error)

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

// Source is all of a ConfigMap or Secret that rendering looks at.
type Source struct {
	Data map[string][]byte `json:"data,omitempty"`
	Type corev1.SecretType `json:"type,omitempty"`

	// Switches lists the annotations that it has, of those that say how to read it.
	Switches []string `json:"switches,omitempty"`

	// Digest covers the above.
	Digest string `json:"digest"`
}

// Error is a failure that is the input's fault, and lasts until an input changes.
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
