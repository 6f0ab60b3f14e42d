package render

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/utils/ptr"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/kustomize"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
	"capstan.dev/capstan/pkg/template"
)

// Feature renders one of the three features.
type Feature interface {
	ID() configv1.FeatureID

	// Items counts the items that a spec has for this feature.
	Items(spec *configv1.ProfileSpec) int

	// LocalItems counts those among them that are deployed to the hub.
	LocalItems(spec *configv1.ProfileSpec) int

	isLocal(spec *configv1.ProfileSpec, index int) bool

	// part renders one item.
	part(ctx context.Context, r *reading, index int) (plan.Part, error)
}

// Features returns the three features. They share work between the clusters that they render for.
func Features(builder *kustomize.Builder) []Feature {
	shared := newMemo()
	return []Feature{resourcesFeature{shared}, helmFeature{shared}, kustomizeFeature{shared, builder}}
}

// Pass renders one revision for one cluster.
type Pass struct {
	revision *Revision
	cluster  *fleet.Cluster
	inputs   Inputs
	storage  Storage

	// context is built when the first template needs it.
	context    template.Context
	contextErr error
	// resources and edits are read when the first part needs them.
	resources *resources
	edits     *edits

	// tainted is all that templates have taken from Secrets, to be kept out of errors.
	tainted       []string
	volatileParts []string
}

// NewPass returns a Pass.
func NewPass(revision *Revision, cluster *fleet.Cluster, inputs Inputs, storage Storage) *Pass {
	return &Pass{revision: revision, cluster: cluster, inputs: inputs, storage: storage}
}

// ReadCluster reports whether any template has looked at the cluster.
func (p *Pass) ReadCluster() bool { return p.context != nil }

// Volatile lists the sources of the parts that were rendered anew with random values or the time, and so would differ in another Pass.
func (p *Pass) Volatile() []string { return p.volatileParts }

// Render returns all of a feature that is deployed to the cluster, or an error and nothing.
// Of the previous render, which may be nil, it reuses each part whose inputs are the same.
func (p *Pass) Render(ctx context.Context, feature Feature, previous *plan.Feature) (plan.Feature, error) {
	parts, err := p.parts(ctx, feature, false, previous)
	if err != nil {
		return plan.Feature{}, err
	}
	spec, settings := &p.revision.Spec, p.settings(feature.ID())
	settings.Checks = plan.ChecksOf(spec).For(feature.ID())
	// A feature without parts has no settings, and its checks would never run.
	if len(parts) == 0 && feature.LocalItems(spec) > 0 && !reflect.ValueOf(settings.Checks).IsZero() {
		part, err := p.newReading(false, previous).finishEmpty(ctx, "items deployed to the hub")
		if err != nil {
			return plan.Feature{}, err
		}
		parts = append(parts, part)
	}
	return plan.NewFeature(feature.ID(), settings, parts), nil
}

// RenderLocal is Render for the items with deploymentType Local. Checks are of the cluster, so it has none.
func (p *Pass) RenderLocal(ctx context.Context, feature Feature, previous *plan.Feature) (plan.Feature, error) {
	parts, err := p.parts(ctx, feature, true, previous)
	if err != nil {
		return plan.Feature{}, err
	}
	return plan.NewFeature(feature.ID(), p.settings(feature.ID()), parts), nil
}

// parts goes on after a failure, so that all that is missing is watched and all charts are fetched at once.
func (p *Pass) parts(ctx context.Context, feature Feature, local bool, previous *plan.Feature) (parts []plan.Part, firstErr error) {
	for i := range feature.Items(&p.revision.Spec) {
		if feature.isLocal(&p.revision.Spec, i) != local {
			continue
		}
		// A templateResourceRef that is not optional holds everything back, whether or not a template reads it.
		resourcesErr := p.loadResources(ctx).err
		part, err := feature.part(ctx, p.newReading(local, previous), i)
		if err == nil && feature.ID() == configv1.FeatureHelm && slices.ContainsFunc(parts, func(other plan.Part) bool { return other.Source == part.Source }) {
			err = invalid("%s is listed twice", part.Source)
		}
		parts, firstErr = append(parts, part), cmp.Or(firstErr, resourcesErr, err)
	}
	return parts, redact.Values(firstErr, p.tainted)
}

func (p *Pass) settings(feature configv1.FeatureID) plan.Settings {
	spec := &p.revision.Spec
	return plan.Settings{
		Tier:               cmp.Or(spec.Tier, configv1.DefaultTier),
		Mode:               cmp.Or(spec.SyncMode, configv1.SyncModeContinuous),
		LeaveDrift:         spec.DriftPolicy == configv1.DriftPolicyReport,
		Exclusions:         spec.DriftExclusions,
		Parallel:           spec.HelmChartOrder == configv1.HelmChartOrderParallel && feature == configv1.FeatureHelm,
		ContinueOnConflict: spec.ContinueOnConflict,
		ContinueOnError:    spec.ContinueOnError,
		MaxFailures:        ptr.Deref(spec.MaxConsecutiveFailures, 0),
		Reloader:           spec.Reloader,
		Identity:           p.revision.Identity,
	}
}

func countLocal(feature Feature, spec *configv1.ProfileSpec) (count int) {
	for i := range feature.Items(spec) {
		if feature.isLocal(spec, i) {
			count++
		}
	}
	return count
}

// reading is the rendering of one part, and the record of what went into it.
type reading struct {
	*Pass
	previous []plan.Part
	noted    []string
	// private keeps the part from being stored where other clusters share it. A build may set it.
	private bool
	// secrets are the redact.Pieces of what has gone into the part from Secrets.
	secrets  []string
	volatile bool
}

func (p *Pass) newReading(private bool, previous *plan.Feature) *reading {
	r := &reading{Pass: p, private: private}
	if previous != nil {
		r.previous = previous.Parts
	}
	return r
}

func (r *reading) note(inputs ...string) { r.noted = append(r.noted, inputs...) }

// finish returns the part for all that was noted: the previous one if that is the same, or else what build makes.
func (r *reading) finish(ctx context.Context, source string, private bool, build func() ([]byte, error)) (plan.Part, error) {
	r.private = r.private || private
	part := plan.Part{Source: source, Inputs: content.DigestOf(append(r.noted, source))}
	for _, previous := range r.previous {
		if previous.Inputs != part.Inputs || r.private && previous.Content.Shared {
			continue
		}
		stored, err := r.storage.Has(ctx, previous.Content)
		if stored || err != nil {
			part.Content = previous.Content
			return part, err
		}
	}
	data, err := build()
	if err != nil {
		return part, err
	}
	if r.volatile {
		r.volatileParts = append(r.volatileParts, source)
	}
	if len(data) > content.MaxSize {
		return part, invalid("%s renders to %d bytes, and the limit is %d", source, len(data), content.MaxSize)
	}
	if part.Content, err = r.storage.Put(ctx, data, r.private); err != nil {
		return part, fmt.Errorf("%s: %w", source, err)
	}
	return part, nil
}
