package preview

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/kustomize"
	"capstan.dev/capstan/pkg/render"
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
}

// scene is a hub before and after a Request.
type scene struct {
	edits         map[Key]edit
	before, after *renderer
	fetcher       *fetcher
	unpacker      *unpacker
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
		edits: edits, fetcher: f, before: newRenderer(before, f, features), after: newRenderer(after, f, features),
		unpacker: &unpacker{archive: f.packed, recent: newMemo[contentsKey, *contents](recentResults)},
	}
	s.after.previous = func(ctx context.Context, id fleet.ProfileID) *render.Revision {
		if before.profiles[id] == nil {
			return nil
		}
		// Without it, all is fetched afresh.
		revision, _ := s.before.revision(ctx, id)
		return revision
	}
	return s, nil
}

// planner compares the two sides of a scene.
type planner struct {
	*scene
	// profiles holds those of either side, sorted.
	profiles []fleet.ProfileID

	// The edits may change what these render to.
	touchedProfiles sets.Set[fleet.ProfileID]
	touchedClusters sets.Set[fleet.ClusterID]

	differences *memo[string, *difference]
}

// NewPlan returns what a Request would do to the hub's clusters.
func NewPlan(ctx context.Context, request Request) (*Plan, error) {
	s, err := newScene(ctx, request)
	if err != nil {
		return nil, err
	}
	s.unpacker.steady = true
	p := &planner{scene: s, differences: newMemo[string, *difference](recentResults)}
	p.profiles = slices.SortedFunc(maps.Keys(sets.KeySet(s.before.profiles).Union(sets.KeySet(s.after.profiles))), compareProfiles)
	if err := p.findTouched(ctx); err != nil {
		return nil, err
	}
	outcomes, err := p.outcomes(ctx)
	if err != nil {
		return nil, err
	}

	result := &Plan{Edits: []Change{}, Profiles: []ProfilePlan{}, Notes: p.notes(ctx)}
	for _, key := range slices.SortedFunc(maps.Keys(s.edits), compareKeys) {
		result.Edits = append(result.Edits, s.edits[key].describe(key))
	}
	for _, id := range p.profiles {
		p.hold(id, outcomes[id])
		profile := ProfilePlan{Name: id.String(), Problem: p.problem(id), Groups: fold(outcomes[id])}
		if len(profile.Groups) > 0 || profile.Problem != "" || p.touchedProfiles.Has(id) {
			profile.Notes = p.notesOn(ctx, id, outcomes[id])
		}
		if len(profile.Groups)+len(profile.Notes) > 0 || profile.Problem != "" {
			result.Profiles = append(result.Profiles, profile)
		}
	}
	result.Summary = summarize(len(s.after.clusters), result.Profiles)
	return result, nil
}

func compareProfiles(a, b fleet.ProfileID) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func (s *scene) isEdited(key Key) bool {
	_, edited := s.edits[key]
	return edited
}

func (p *planner) findTouched(ctx context.Context) error {
	p.touchedProfiles, p.touchedClusters = sets.New[fleet.ProfileID](), sets.New[fleet.ClusterID]()
	edited := slices.Collect(maps.Keys(p.edits))
	for _, id := range p.profiles {
		key := keyOfProfile(id)
		listed, err := p.before.list(ctx, *listedKind(key.GroupKind))
		if err != nil {
			return err
		}
		if p.isEdited(key) || slices.ContainsFunc(edited, referencesOf(listed.objects[key]).include) {
			p.touchedProfiles.Insert(id)
		}
	}
	for id, cluster := range p.after.clusters {
		if p.isEdited(keyOfCluster(id)) || slices.ContainsFunc([]fleet.Provider{cluster.Infrastructure, cluster.ControlPlane}, func(provider fleet.Provider) bool {
			return p.isEdited(Key{GroupKind: provider.GroupKind, Namespace: id.Namespace, Name: provider.Name})
		}) {
			p.touchedClusters.Insert(id)
		}
	}
	return nil
}

// outcomes leaves out a cluster that is being deleted, from which nothing is withdrawn.
func (p *planner) outcomes(ctx context.Context) (map[fleet.ProfileID]map[fleet.ClusterID]Outcome, error) {
	var mu sync.Mutex
	all := map[fleet.ProfileID]map[fleet.ClusterID]Outcome{}
	group, ctx := errgroup.WithContext(ctx)
	// Some of the time goes to waiting for the hub.
	group.SetLimit(max(runtime.GOMAXPROCS(0), parallelReads))
	for cluster := range p.after.clusters {
		group.Go(func() error {
			outcomes, err := p.visit(cluster).outcomes(ctx)
			mu.Lock()
			defer mu.Unlock()
			for id, outcome := range outcomes {
				if all[id] == nil {
					all[id] = map[fleet.ClusterID]Outcome{}
				}
				all[id][cluster] = outcome
			}
			return cmp.Or(err, ctx.Err())
		})
	}
	return all, group.Wait()
}

// problem leaves out one that the edits have nothing to do with.
func (p *planner) problem(id fleet.ProfileID) string {
	if problem := p.after.problem(id); p.isEdited(keyOfProfile(id)) || problem != p.before.problem(id) {
		return problem
	}
	return ""
}

func (p *planner) notes(ctx context.Context) (notes []string) {
	if kinds := p.after.unlisted(ctx); len(kinds) > 0 {
		notes = append(notes, fmt.Sprintf("you may not list every %s, so the plan knows only those that you can see in namespace %s", some(kinds), p.after.namespace))
	}
	var relabelled, deleted []string
	for _, key := range slices.SortedFunc(maps.Keys(p.edits), compareKeys) {
		if name := key.Namespace + "/" + key.Name; p.edits[key].dropsLabels() {
			relabelled = append(relabelled, name)
		} else if isCluster(key.GroupKind) && p.edits[key].after == nil {
			deleted = append(deleted, name)
		}
	}
	if len(relabelled) > 0 {
		notes = append(notes, fmt.Sprintf(`labels that the files leave out of %s are taken as removed, though "kubectl apply" keeps those that it did not set`, some(relabelled)))
	}
	if len(deleted) > 0 {
		notes = append(notes, fmt.Sprintf("deleting a cluster's object leaves its add-ons running: %s", some(deleted)))
	}
	return notes
}
