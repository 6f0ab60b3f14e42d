package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/inputs"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/rollout"
)

// facts answers the questions of one decision.
type facts struct {
	*Reconciler
	ctx     context.Context //nolint:containedctx // It lives no longer than one reconcile.
	mem     *memory
	profile configv1.AnyProfile
	roster  roster

	// needNoContent holds the revisions for which nothing is frozen per cluster.
	needNoContent sets.Set[string]
	// asked are the readings that are still wanted.
	asked sets.Set[readingKey]
	// err is the first failure to answer. Its cluster waits, and the others go on.
	err error
	// doubt is a failure that leaves the whole decision open.
	doubt error
}

type readingKey struct {
	// cluster is zero for what is the same for all.
	cluster fleet.ClusterID
	rollout.Version
}

// reading is something worked out from the hub's objects, and what it stays right for.
type reading[T any] struct {
	reader         *inputs.Reader
	clusterVersion string
	value          T

	pending, readCluster bool
}

type readings[T any] map[readingKey]*reading[T]

func (r *reading[T]) holdsFor(clusterVersion string) bool {
	return r != nil && r.clusterVersion == clusterVersion && !r.reader.Stale()
}

// put closes the reader that is replaced only now, so that its sources are polled without a break.
func (r readings[T]) put(key readingKey, next *reading[T]) {
	if previous := r[key]; previous != nil {
		previous.reader.Close()
	}
	r[key] = next
}

func (r readings[T]) retain(keys sets.Set[readingKey]) {
	for key, reading := range r {
		if !keys.Has(key) {
			reading.reader.Close()
			delete(r, key)
		}
	}
}

type frozenContent struct {
	id      string
	content *render.ClusterContent
}

// Content implements rollout.Facts.
func (f *facts) Content(id fleet.ClusterID, revisionID string) (string, bool) {
	if f.needNoContent.Has(revisionID) {
		return "", true
	}
	revision, err := f.Revisions.Load(f.ctx, revisionID)
	if err != nil {
		return "", f.fail(id, err)
	}
	// What is fetched is frozen even when nothing is paced, to carry it through an outage.
	if !revision.FetchesPerCluster() && (!rollout.FreezesContent(f.profile) || !revision.NamesPerCluster()) {
		f.needNoContent.Insert(revisionID)
		return "", true
	}
	m, key := f.roster.member(id), readingKey{cluster: id, Version: rollout.Version{Revision: revisionID}}
	f.asked.Insert(key)
	if version := m.cluster.Object.GetResourceVersion(); !f.mem.contents[key].holdsFor(version) {
		next := &reading[frozenContent]{reader: f.newReader(f.profile), clusterVersion: version}
		if last := f.mem.contents[key]; last != nil {
			next.value = last.value
		}
		err := f.freezeFor(revision, m, next)
		if next.pending = errors.Is(err, render.ErrPending); err != nil && !next.pending {
			next.reader.Close()
			return "", f.fail(id, err)
		}
		f.mem.contents.put(key, next)
	}
	return f.mem.contents[key].value.id, !f.mem.contents[key].pending
}

func (f *facts) freezeFor(revision *render.Revision, m member, into *reading[frozenContent]) (err error) {
	previous := into.value.content
	if previous == nil && m.summary != nil {
		if previous, err = f.loadContent(m.summary.Spec.ClusterContent); err != nil && !content.IsLost(err) {
			return err
		}
	}
	var running *render.Revision
	if m.summary != nil {
		if running, err = f.Revisions.Load(f.ctx, liveRevision(m.summary)); err != nil && !content.IsLost(err) {
			return err
		}
	}
	frozen, err := revision.FreezeFor(f.ctx, m.cluster, into.reader, running, previous)
	if err != nil {
		return err
	}
	into.value.content = frozen
	into.value.id, err = f.Revisions.StoreClusterContent(f.ctx, revision.Profile, frozen)
	return err
}

// Drops implements rollout.Facts.
func (f *facts) Drops(id fleet.ClusterID, from, to rollout.Version) (items []string, known bool) {
	before, err := f.outlineOf(id, from)
	if content.IsLost(err) {
		return []string{fmt.Sprintf("what is unknown of revision %s, which is no longer stored", from.Revision)}, true
	}
	after, afterErr := f.outlineOf(id, to)
	switch err = cmp.Or(err, afterErr); {
	case err != nil:
		return nil, f.fail(id, err)
	case before.pending || after.pending:
		return nil, false
	}
	items = before.value.Drops(after.value)
	// A failure that depends on the cluster can end with no new version to weigh.
	for feature := range after.value.Failed {
		if after.readCluster && before.value.Items[feature].Len() > 0 {
			items = append(items, fmt.Sprintf("what is unknown of %s, which does not render", feature))
		}
	}
	return items, true
}

// outlineOf renders once for all clusters, unless the result can depend on which.
func (f *facts) outlineOf(id fleet.ClusterID, version rollout.Version) (*reading[render.Outline], error) {
	cluster, own, shared := f.roster.member(id).cluster, readingKey{id, version}, readingKey{Version: version}
	f.asked.Insert(own, shared)
	if known := f.mem.outlines[shared]; known.holdsFor("") {
		return known, nil
	}
	if known := f.mem.outlines[own]; known.holdsFor(cluster.Object.GetResourceVersion()) {
		return known, nil
	}

	revision, err := f.Revisions.Load(f.ctx, version.Revision)
	if err != nil {
		return nil, err
	}
	frozen, err := f.loadContent(version.Content)
	if err != nil {
		return nil, err
	}
	result := &reading[render.Outline]{reader: f.newReader(f.profile)}
	pass := render.NewPass(revision, cluster, result.reader, render.Scratch{})
	pass.Use(frozen)
	result.value, err = pass.Outline(f.ctx, f.Features)
	if result.pending = errors.Is(err, render.ErrPending); err != nil && !result.pending {
		result.reader.Close()
		return nil, err
	}
	key := shared
	if pass.ReadCluster() || revision.NamesPerCluster() {
		key, result.clusterVersion = own, cluster.Object.GetResourceVersion()
	}
	result.readCluster = pass.ReadCluster()
	f.mem.outlines.put(key, result)
	return result, nil
}

// loadContent takes another profile's content for lost, since anyone who can edit a summary can name it.
func (f *facts) loadContent(id string) (*render.ClusterContent, error) {
	if !f.Revisions.Owns(fleet.ProfileIDOf(f.profile), id) {
		return nil, content.ErrMissing
	}
	return f.Revisions.LoadClusterContent(f.ctx, id)
}

// Check implements rollout.Facts.
func (f *facts) Check(revision string) error {
	_, err := f.earlier(f.ctx, revision)
	if !content.IsLost(err) && !errors.Is(err, errNoIdentity) {
		f.doubt = cmp.Or(f.doubt, err)
	}
	return err
}

// fail notes an error, and returns that the answer is not known.
func (f *facts) fail(id fleet.ClusterID, err error) (known bool) {
	f.err = cmp.Or(f.err, fmt.Errorf("reading the content for %s: %w", id, err))
	return false
}
