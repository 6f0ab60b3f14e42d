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

	"capstan.dev/capstan/pkg/fleet"
)

// planner compares the two sides of a scene.
type planner struct {
	*scene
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
