package preview

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Plan is what applying some files to a hub would do to its clusters. Its JSON is what scripts read.
type Plan struct {
	Summary Summary `json:"summary"`

	// Edits lists the hub's objects that would be created, updated or deleted.
	Edits    []Change      `json:"edits"`
	Profiles []ProfilePlan `json:"profiles"`

	// Notes say where the whole plan is approximate.
	Notes []string `json:"notes,omitempty"`
}

// Summary counts clusters. One cluster can gain a profile and lose another, so the counts overlap.
type Summary struct {
	Clusters int `json:"clusters"`
	Affected int `json:"affected"`

	Gain     int `json:"gain"`
	Change   int `json:"change"`
	Lose     int `json:"lose"`
	Fail     int `json:"fail"`
	Conflict int `json:"conflict"`
	Held     int `json:"held"`
}

// ProfilePlan is what would happen to one profile's clusters.
type ProfilePlan struct {
	// Name is such as ClusterProfile/ingress or Profile/team-a/dashboards.
	Name string `json:"name"`

	// Problem is why the profile would change nothing until it is mended.
	Problem string   `json:"problem,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	Groups  []Group  `json:"groups,omitempty"`
}

// Group is the clusters to which the same would happen.
type Group struct {
	// Clusters holds namespace/name.
	Clusters []string `json:"clusters"`
	Outcome

	// ContextFrom names the cluster whose unchanged lines the diffs show, if those differ within the group.
	ContextFrom string `json:"contextFrom,omitempty"`
}

// Effect says whether a cluster would gain a profile, keep it or lose it.
type Effect string

// The values of Effect.
const (
	EffectGain   Effect = "gain"
	EffectChange Effect = "change"
	EffectLoss   Effect = "loss"
)

// Outcome is what would happen to one profile on one cluster.
type Outcome struct {
	Effect Effect `json:"effect"`

	// Held says why it would not happen at once.
	Held string `json:"held,omitempty"`

	// Failures has the cause for each feature that would fail to render, and so stay as it is.
	Failures []string `json:"failures,omitempty"`
	// Conflicts lists those with other profiles that the cluster does not have now.
	Conflicts []string `json:"conflicts,omitempty"`
	Changes   []Change `json:"changes,omitempty"`

	// Approximations say where the cluster may get something other than what is shown.
	Approximations []string `json:"approximations,omitempty"`

	// drops is set if the profile would stop asking for an object or a release.
	drops bool
}

// Action is what would be done to an object or a release.
type Action string

// The values of Action.
const (
	ActionCreate Action = "create"
	ActionUpdate Action = "update"
	ActionDelete Action = "delete"

	// ActionKeep is for what the profile gives up, and stays in the cluster all the same.
	ActionKeep Action = "keep"
)

// Change is one action.
type Change struct {
	Action Action `json:"action"`
	// Object is such as "Deployment web/frontend" or "release web/frontend".
	Object string `json:"object"`
	Detail string `json:"detail,omitempty"`

	// Diff is unified, with the values of Secrets masked.
	Diff string `json:"diff,omitempty"`
}

// HasChanges reports whether any cluster would be affected.
func (p *Plan) HasChanges() bool { return p.Summary.Affected > 0 }

// HasTrouble reports whether a profile would be stuck, fail to render or meet a new conflict.
func (p *Plan) HasTrouble() bool {
	return p.Summary.Fail+p.Summary.Conflict > 0 || slices.ContainsFunc(p.Profiles, func(profile ProfilePlan) bool { return profile.Problem != "" })
}

func (o *Outcome) isTrouble() bool { return len(o.Failures)+len(o.Conflicts) > 0 }

func (o *Outcome) isEmpty() bool {
	return o.Effect == EffectChange && !o.isTrouble() && len(o.Changes) == 0
}

// compareGroups puts first what a reviewer must not miss: trouble, then losses, then the largest.
func compareGroups(a, b Group) int {
	rank := func(g Group) int {
		if g.isTrouble() {
			return -1
		}
		return slices.Index([]Effect{EffectLoss, EffectChange, EffectGain}, g.Effect)
	}
	return cmp.Or(rank(a)-rank(b), len(b.Clusters)-len(a.Clusters), slices.Compare(a.Clusters, b.Clusters))
}

func summarize(clusters int, profiles []ProfilePlan) Summary {
	count := func(counts func(*Group) bool) int {
		counted := sets.New[string]()
		for _, profile := range profiles {
			for i := range profile.Groups {
				if counts(&profile.Groups[i]) {
					counted.Insert(profile.Groups[i].Clusters...)
				}
			}
		}
		return counted.Len()
	}
	return Summary{
		Clusters: clusters,
		Affected: count(func(*Group) bool { return true }),
		Gain:     count(func(g *Group) bool { return g.Effect == EffectGain }),
		Change:   count(func(g *Group) bool { return g.Effect == EffectChange && len(g.Changes) > 0 }),
		Lose:     count(func(g *Group) bool { return g.Effect == EffectLoss }),
		Fail:     count(func(g *Group) bool { return len(g.Failures) > 0 }),
		Conflict: count(func(g *Group) bool { return len(g.Conflicts) > 0 }),
		Held:     count(func(g *Group) bool { return g.Held != "" }),
	}
}
