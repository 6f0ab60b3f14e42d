package addons

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/template"
	"capstan.dev/capstan/pkg/terminal"
)

// UsageList is what "show usage" prints.
type UsageList struct {
	Items []Usage `json:"items"`
}

// Usage says which clusters a change to a profile, or to something that profiles read, would reach.
type Usage struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	// Name is still a template if it needs more than the cluster to be expanded.
	Name     string   `json:"name"`
	Profiles []string `json:"profiles"`
	Clusters []string `json:"clusters"`
}

// Filter chooses among the objects. An empty field allows any.
type Filter render.SourceKey

func (f Filter) allows(key render.SourceKey) bool {
	return strings.EqualFold(cmp.Or(f.Kind, key.Kind), key.Kind) && cmp.Or(f.Namespace, key.Namespace) == key.Namespace && cmp.Or(f.Name, key.Name) == key.Name
}

// Reach is a profile and the clusters that it is on.
type Reach struct {
	Profile  configv1.AnyProfile
	Clusters []*fleet.Cluster
}

// mayConcern allows for names and namespaces that differ by cluster.
func (f Filter) mayConcern(profile configv1.AnyProfile) bool {
	return f.allows(keyOf(profile)) || slices.ContainsFunc(render.Named(profile, nil), func(key render.SourceKey) bool {
		if key.Namespace == "" || template.HasActions(key.Namespace) {
			key.Namespace = f.Namespace
		}
		if template.HasActions(key.Name) {
			key.Name = f.Name
		}
		return f.allows(key)
	})
}

func keyOf(profile configv1.AnyProfile) render.SourceKey {
	id := fleet.ProfileIDOf(profile)
	return render.SourceKey{Kind: id.Kind(), Namespace: id.Namespace, Name: id.Name}
}

// ReadReach returns that of each profile that a filter may concern.
func ReadReach(ctx context.Context, scope fleetview.Scope, filter Filter, now time.Time) ([]Reach, error) {
	profiles, err := scope.Profiles(ctx)
	if err != nil {
		return nil, err
	}
	profiles = slices.DeleteFunc(profiles, func(profile configv1.AnyProfile) bool { return !filter.mayConcern(profile) })
	clusters, err := scope.Clusters(ctx, now)
	if err != nil {
		return nil, err
	}
	reaches := make([]Reach, len(profiles))
	for i, profile := range profiles {
		has, err := fleetview.ClustersOf(ctx, scope.Hub, profile)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", fleet.ProfileIDOf(profile), err)
		}
		reaches[i] = Reach{profile, slices.DeleteFunc(slices.Clone(clusters), func(cluster *fleet.Cluster) bool { return !has(cluster.ID) })}
	}
	return reaches, nil
}

// NewUsageList lists the profiles, and then what they read.
func NewUsageList(reaches []Reach, filter Filter) UsageList {
	found := map[render.SourceKey]whereabouts{}
	note := func(key render.SourceKey, profile fleet.ProfileID, cluster *fleet.Cluster) {
		if !filter.allows(key) {
			return
		}
		if _, known := found[key]; !known {
			found[key] = whereabouts{sets.New[string](), sets.New[string]()}
		}
		if found[key].profiles.Insert(profile.String()); cluster != nil {
			found[key].clusters.Insert(cluster.ID.String())
		}
	}
	for _, reach := range reaches {
		id, clusters := fleet.ProfileIDOf(reach.Profile), reach.Clusters
		if len(clusters) == 0 {
			clusters = []*fleet.Cluster{nil} // What reaches nobody is worth knowing too.
		}
		for _, cluster := range clusters {
			note(keyOf(reach.Profile), id, cluster)
			for _, key := range render.Named(reach.Profile, cluster) {
				note(key, id, cluster)
			}
		}
	}

	rank := map[string]int{configv1.ClusterProfileKind: -2, configv1.ProfileKind: -1}
	list := UsageList{Items: []Usage{}}
	for _, key := range slices.SortedFunc(maps.Keys(found), func(a, b render.SourceKey) int {
		return cmp.Or(cmp.Compare(rank[a.Kind], rank[b.Kind]), cmp.Compare(a.String(), b.String()))
	}) {
		list.Items = append(list.Items, Usage{
			Kind: key.Kind, Namespace: key.Namespace, Name: key.Name, Profiles: sets.List(found[key].profiles), Clusters: sets.List(found[key].clusters),
		})
	}
	return list
}

// Write adds the table, with sveltosctl's columns. Unless it is wide, it names only a few of many clusters.
func (l UsageList) Write(page *terminal.Page, wide bool) {
	const few = 10
	page.Table(fleetview.TableOf(l.Items, []fleetview.Field[Usage]{
		{Title: "RESOURCE KIND", Text: func(u Usage) string { return u.Kind }},
		{Title: "RESOURCE NAMESPACE", Text: func(u Usage) string { return u.Namespace }},
		{Title: "RESOURCE NAME", Text: func(u Usage) string { return u.Name }},
		{Title: "PROFILES", Fit: terminal.Drop, Hidden: !wide, Text: func(u Usage) string { return strings.Join(u.Profiles, ",") }},
		{Title: "CLUSTERS", Fit: terminal.Beneath, Text: func(u Usage) string {
			if wide {
				return cmp.Or(strings.Join(u.Clusters, ", "), "-")
			}
			return cmp.Or(fleetview.Sample(u.Clusters, few, len(u.Clusters)), "-")
		}},
	}))
}
