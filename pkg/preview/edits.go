package preview

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/promotion"
)

const parallelReads = 16

// edit is a change to one object of the hub. One side is nil if it is created or deleted.
type edit struct {
	before, after *unstructured.Unstructured
}

// editor finds out which objects some files would change.
type editor struct {
	live *live

	mu    sync.Mutex
	edits map[Key]edit
}

// findEdits leaves out the objects that the hub already has as they are written, and those that no profile can read.
func findEdits(ctx context.Context, hub *live, objects []*unstructured.Unstructured, deleted []Key) (map[Key]edit, error) {
	e := &editor{live: hub, edits: map[Key]edit{}}
	written := map[Key]*unstructured.Unstructured{}
	for _, key := range deleted {
		key.Namespace = hub.namespaceOf(key)
		written[key] = nil
	}
	for _, object := range objects {
		object = object.DeepCopy()
		object.SetNamespace(hub.namespaceOf(KeyOf(object)))
		written[KeyOf(object)] = object
	}

	if err := e.putAll(ctx, written, func(key Key) bool { return listedKind(key.GroupKind) != nil }); err != nil {
		return nil, err
	}
	for key, change := range maps.Clone(e.edits) {
		if key.GroupKind == promotionKind.GroupKind() {
			if err := e.putStages(ctx, key.Name, change); err != nil {
				return nil, err
			}
		}
	}
	named, err := e.references(ctx)
	if err != nil {
		return nil, err
	}
	return e.edits, e.putAll(ctx, written, func(key Key) bool { return listedKind(key.GroupKind) == nil && named.include(key) })
}

// references covers the profiles and the Cluster API clusters, as they are and as they would be.
func (e *editor) references(ctx context.Context) (references, error) {
	var readers []*unstructured.Unstructured
	for _, kind := range []schema.GroupVersionKind{clusterProfileKind, profileKind, clusterAPIKind} {
		listed, err := e.live.list(ctx, kind)
		if err != nil {
			return references{}, err
		}
		readers = slices.AppendSeq(readers, maps.Values(listed.objects))
	}
	for _, change := range e.edits {
		readers = append(readers, change.after)
	}
	return referencesOf(readers...), nil
}

func (e *editor) putAll(ctx context.Context, written map[Key]*unstructured.Unstructured, matters func(Key) bool) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for key, object := range written {
		if matters(key) {
			group.Go(func() error { return e.put(ctx, key, object) })
		}
	}
	return group.Wait()
}

// put records the writing of an object, or its deletion if it is nil.
func (e *editor) put(ctx context.Context, key Key, written *unstructured.Unstructured) error {
	existing, err := e.existing(ctx, key, written)
	if err != nil {
		return err
	}
	change := edit{before: existing}
	if written != nil {
		change.after = applied(existing, written)
	}
	if (change.before == nil) != (change.after == nil) || len(change.fields()) > 0 {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.edits[key] = change
	}
	return nil
}

func (e *editor) existing(ctx context.Context, key Key, written *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if kind := listedKind(key.GroupKind); kind != nil {
		listed, err := e.live.list(ctx, *kind)
		if err != nil {
			return nil, err
		}
		// What could not be listed must not pass for new.
		if listed.objects[key] != nil || listed.refusal == nil {
			return listed.objects[key], nil
		}
		return e.live.get(ctx, key, kind.Version)
	}
	var version string
	if written != nil {
		version = written.GroupVersionKind().Version
	}
	object, err := e.live.get(ctx, key, version)
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	return object, err
}

// putStages records what becomes of a promotion's profiles once its change has reached the last stage.
func (e *editor) putStages(ctx context.Context, name string, change edit) error {
	p, err := decode[configv1.ClusterPromotion](cmp.Or(change.after, change.before))
	if err != nil || change.after == nil && p.Spec.PreserveClusterProfilesOnDelete {
		return err
	}
	stages := map[Key]*unstructured.Unstructured{}
	if change.before != nil {
		before, err := decode[configv1.ClusterPromotion](change.before)
		if err != nil {
			return err
		}
		for i := range before.Spec.Stages {
			stages[Key{GroupKind: clusterProfileKind.GroupKind(), Name: promotion.StageProfile(before, i).Name}] = nil
		}
	}
	for i := 0; i < len(p.Spec.Stages) && change.after != nil; i++ {
		profile := promotion.StageProfile(p, i)
		profile.SetGroupVersionKind(clusterProfileKind)
		data, err := json.Marshal(profile)
		object := &unstructured.Unstructured{}
		if err := cmp.Or(err, object.UnmarshalJSON(data)); err != nil {
			return fmt.Errorf("ClusterPromotion %s: %w", name, err)
		}
		stages[KeyOf(object)] = object
	}
	for key, object := range stages {
		if err := e.put(ctx, key, object); err != nil {
			return err
		}
	}
	return nil
}

// fields lists what an update changes, by name alone.
func (e edit) fields() []string {
	if e.before == nil || e.after == nil {
		return nil
	}
	stated := func(object *unstructured.Unstructured) map[string]any {
		fields := maps.Clone(object.Object)
		delete(fields, "apiVersion")
		metadata, _ := fields["metadata"].(map[string]any)
		delete(fields, "metadata")
		fields["labels"], fields["annotations"] = metadata["labels"], metadata["annotations"]
		return fields
	}
	return changedPaths(stated(e.before), stated(e.after), 2)
}

// changedPaths lists the keys that differ between two maps, so many levels down.
func changedPaths(before, after map[string]any, depth int) (paths []string) {
	for _, key := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		from, fromIsMap := before[key].(map[string]any)
		to, toIsMap := after[key].(map[string]any)
		if depth > 1 && (fromIsMap || before[key] == nil) && (toIsMap || after[key] == nil) {
			for _, path := range changedPaths(from, to, depth-1) {
				paths = append(paths, key+"."+path)
			}
		} else if content.DigestOf(before[key]) != content.DigestOf(after[key]) {
			paths = append(paths, key)
		}
	}
	return paths
}

func aftermath(edits map[Key]edit) map[Key]*unstructured.Unstructured {
	objects := make(map[Key]*unstructured.Unstructured, len(edits))
	for key, change := range edits {
		objects[key] = change.after
	}
	return objects
}

func (e edit) describe(key Key) Change {
	switch {
	case e.before == nil:
		return Change{Action: ActionCreate, Object: key.String()}
	case e.after == nil:
		return Change{Action: ActionDelete, Object: key.String()}
	default:
		return Change{Action: ActionUpdate, Object: key.String(), Detail: some(e.fields())}
	}
}

// dropsLabels reports whether a cluster would lose labels that "kubectl apply" would leave on it.
func (e edit) dropsLabels() bool {
	if e.before == nil || e.after == nil || !isCluster(KeyOf(e.before).GroupKind) {
		return false
	}
	dropped := sets.KeySet(e.before.GetLabels()).Difference(sets.KeySet(e.after.GetLabels()))
	return !appliedKeys(e.before, []string{"metadata", "labels"}).IsSuperset(dropped)
}

// some lists the first few of many names.
func some(names []string) string {
	const most = 6
	return fleetview.Sample(names, most, len(names))
}
