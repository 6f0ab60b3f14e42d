package chaos

import (
	"context"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
)

// perform makes edits one after the other, none before its time. They go straight to the hub's API server.
func (r *run) perform(start time.Time, edits []edit) {
	for _, e := range edits {
		for r.resumeCreations(); time.Since(start) < e.at && pause(r.ctx, min(pollInterval, e.at-time.Since(start))); {
			r.resumeCreations()
		}
		switch {
		case e.Profile == nil || !r.isTerminating(e.Profile.Name):
			r.make(e)
		case e.Profile.Deleted:
			delete(r.postponed, e.Profile.Name)
		default:
			r.postponed[e.Profile.Name] = e
		}
	}
}

// resumeCreations creates the profiles whose namesakes have gone by now.
func (r *run) resumeCreations() {
	for _, name := range slices.Sorted(maps.Keys(r.postponed)) {
		if !r.isTerminating(name) {
			r.make(r.postponed[name])
		}
	}
}

func (r *run) isTerminating(name string) bool {
	profile := &configv1.ClusterProfile{}
	r.insist(func(ctx context.Context) error {
		return client.IgnoreNotFound(r.clusters[hubName].Get(ctx, client.ObjectKey{Name: name}, profile))
	})
	return profile.DeletionTimestamp != nil
}

func (r *run) make(e edit) {
	if e.Profile != nil {
		delete(r.postponed, e.Profile.Name)
		r.charts.Add(chartAt(e.Profile.Chart))
	}
	var before int64
	r.insist(func(ctx context.Context) (err error) {
		before, err = r.box.Revision(ctx)
		return err
	})
	e.Began = time.Now()
	r.insist(func(ctx context.Context) error { return r.write(ctx, e) })
	e.Ended = time.Now()
	r.journal.expect(before, e)
	r.note("%s, after %d", e, before)
}

// write can be repeated, since an attempt that fails may have succeeded.
func (r *run) write(ctx context.Context, e edit) error {
	hub := r.clusters[hubName]
	switch {
	case e.Cluster != nil:
		cluster := &libv1.SveltosCluster{ObjectMeta: metav1.ObjectMeta{Namespace: fleetNamespace, Name: e.Cluster.Name}}
		return hub.Patch(ctx, cluster, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":`+string(mustJSON(e.Cluster.Labels))+`}}`)))
	case e.absent:
		return client.IgnoreNotFound(hub.Delete(ctx, sourceObject(r.namespace, e)))
	case e.Source != nil:
		if err := hub.Update(ctx, sourceObject(r.namespace, e)); !apierrors.IsNotFound(err) {
			return err
		}
		return hub.Create(ctx, sourceObject(r.namespace, e))
	}

	profile := &configv1.ClusterProfile{ObjectMeta: metav1.ObjectMeta{Name: e.Profile.Name}}
	if e.Profile.Deleted {
		return client.IgnoreNotFound(hub.Delete(ctx, profile))
	}
	profile.Spec = profileSpec(r.namespace, r.charts.URL(), e)
	replacement := []byte(`[{"op":"replace","path":"/spec","value":` + string(mustJSON(profile.Spec)) + `}]`)
	if err := hub.Patch(ctx, profile.DeepCopy(), client.RawPatch(types.JSONPatchType, replacement)); !apierrors.IsNotFound(err) {
		return err
	}
	return hub.Create(ctx, profile)
}
