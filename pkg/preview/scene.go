package preview

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/kustomize"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/rollout"
	"capstan.dev/capstan/pkg/selection"
)

// recentResults bounds the memory that charts take when each cluster has its own values.
const recentResults = 256

// Request says what to look at.
type Request struct {
	// Hub is nil for files alone.
	Hub Hub
	// Secrets, which may be nil, is the way to what the hub has stored.
	Secrets corev1client.SecretsGetter
	// Namespace is for objects that name none. It is also where to look if not all of the hub may be listed.
	Namespace string

	// Objects would be applied to the hub, and Deleted deleted from it unless they are among the Objects.
	Objects []*unstructured.Unstructured
	Deleted []Key

	// ManualDependencies is for a hub that does not deploy prerequisites automatically.
	ManualDependencies bool
	Kustomize          *kustomize.Builder
	Charts             *helm.Renderer
}

// scene is a hub before and after a Request.
type scene struct {
	edits         map[Key]edit
	before, after *renderer
	fetcher       *fetcher
	unpacker      *unpacker

	// profiles holds those of either side, sorted.
	profiles []fleet.ProfileID

	// The edits may change what these render to.
	touchedProfiles sets.Set[fleet.ProfileID]
	touchedClusters sets.Set[fleet.ClusterID]
}

func newScene(ctx context.Context, request Request) (*scene, error) {
	hub := newLive(request.Hub, request.Namespace)
	edits, err := findEdits(ctx, hub, request.Objects, request.Deleted)
	if err != nil {
		return nil, err
	}
	rules := selection.Rules{ManualDependencies: request.ManualDependencies}
	before, err := newWorld(ctx, store{live: hub}, rules)
	if err != nil {
		return nil, err
	}
	after, err := newWorld(ctx, store{live: hub, edits: aftermath(edits)}, rules)
	if err != nil {
		return nil, err
	}

	f, features := newFetcher(ctx, request.Secrets), render.Features(request.Kustomize)
	s := &scene{
		edits: edits, fetcher: f, unpacker: &unpacker{charts: request.Charts, archive: f.packed, recent: newMemo[contentsKey, *contents](recentResults)},
		profiles: slices.SortedFunc(maps.Keys(sets.KeySet(before.profiles).Union(sets.KeySet(after.profiles))), compareProfiles),
	}
	s.before, s.after = newRenderer(before, f, features, s.freezeBefore), newRenderer(after, f, features, s.freezeAfter)
	return s, s.findTouched(ctx)
}

func compareProfiles(a, b fleet.ProfileID) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func (s *scene) isEdited(key Key) bool {
	_, edited := s.edits[key]
	return edited
}

func (s *scene) findTouched(ctx context.Context) error {
	s.touchedProfiles, s.touchedClusters = sets.New[fleet.ProfileID](), sets.New[fleet.ClusterID]()
	edited := slices.Collect(maps.Keys(s.edits))
	for _, id := range s.profiles {
		key := keyOfProfile(id)
		listed, err := s.before.list(ctx, *listedKind(key.GroupKind))
		if err != nil {
			return err
		}
		if s.isEdited(key) || slices.ContainsFunc(edited, referencesOf(listed.objects[key]).include) {
			s.touchedProfiles.Insert(id)
		}
	}
	for id, cluster := range s.after.clusters {
		if s.isEdited(keyOfCluster(id)) || slices.ContainsFunc([]fleet.Provider{cluster.Infrastructure, cluster.ControlPlane}, func(provider fleet.Provider) bool {
			return s.isEdited(Key{GroupKind: provider.GroupKind, Namespace: id.Namespace, Name: provider.Name})
		}) {
			s.touchedClusters.Insert(id)
		}
	}
	return nil
}

// running returns the revision that the hub gives to a profile's clusters, or nil if that cannot be read.
func (s *scene) running(ctx context.Context, id fleet.ProfileID) *render.Revision {
	status := s.before.profiles[id].GetStatus()
	return s.fetcher.stored(ctx, cmp.Or(status.RunningRevision, status.Revision))
}

// lagging returns the revision at which a pause or a rollout keeps one cluster, or nil if none does or that cannot be read.
func (s *scene) lagging(ctx context.Context, id fleet.ProfileID, cluster fleet.ClusterID) *render.Revision {
	profile := s.before.profiles[id]
	if s.fetcher.secrets == nil || profile.GetStatus().Clusters.Waiting == 0 && !rollout.IsPaused(profile.AnyProfile) {
		return nil
	}
	at := fleet.SummaryKey(id, cluster)
	summary, _ := s.before.get(ctx, Key{GroupKind: summaryKind.GroupKind(), Namespace: at.Namespace, Name: at.Name}, summaryKind.Version)
	if summary == nil {
		return nil
	}
	revision, _, _ := unstructured.NestedString(summary.Object, "spec", "revision")
	return s.fetcher.stored(ctx, revision)
}

func (s *scene) freezeBefore(ctx context.Context, id fleet.ProfileID) (*render.Revision, error) {
	if running := s.running(ctx, id); running != nil {
		return running, nil
	}
	return render.Freeze(ctx, s.before.profiles[id].AnyProfile, s.before.inputs, nil)
}

func (s *scene) freezeAfter(ctx context.Context, id fleet.ProfileID) (*render.Revision, error) {
	before, after := s.before.profiles[id], s.after.profiles[id]
	if before == nil {
		return render.Freeze(ctx, after.AnyProfile, s.after.inputs, nil)
	}
	running, err := s.before.revision(ctx, id)
	if !s.touchedProfiles.Has(id) {
		return running, err
	}
	status := before.GetStatus()
	latest := s.fetcher.stored(ctx, status.Revision)
	next, err := render.Freeze(ctx, after.AnyProfile, s.after.inputs, cmp.Or(latest, running))

	// A revision that has been taken back is not tried again unless someone asks.
	takenBack := latest != nil && running != nil && status.RunningRevision != "" && status.RunningRevision != status.Revision
	asked := slices.ContainsFunc([]string{capstanv1.RetryAnnotation, capstanv1.UndoAnnotation}, func(key string) bool {
		return before.GetAnnotations()[key] != after.GetAnnotations()[key]
	})
	if err == nil && takenBack && !asked && content.DigestOf(next) == content.DigestOf(latest) {
		return running, nil
	}
	return next, err
}
