// Package addons lists what clusters hold, as their agents report it, and which clusters a change would reach.
package addons

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/terminal"
)

// chartType is the resource type of a release, as in sveltosctl.
const chartType = "helm chart"

// Holding is what one feature of one profile owns on one cluster.
type Holding struct {
	Cluster fleet.ClusterID
	Profile fleet.ProfileID
	*configv1.DeployedFeature
}

// EachHolding visits those of some clusters. It keeps no more than a page of them in memory.
func EachHolding(ctx context.Context, scope fleetview.Scope, clusters []*fleet.Cluster, visit func(Holding)) error {
	ids, byKey := make([]fleet.ClusterID, len(clusters)), map[client.ObjectKey]fleet.ClusterID{}
	for i, cluster := range clusters {
		ids[i], byKey[cluster.ID.AgentKey()] = cluster.ID, cluster.ID
	}
	err := fleetview.EachPage(ctx, scope.Hub, func(page *configv1.ClusterConfigurationList) {
		for i := range page.Items {
			cluster, wanted := byKey[client.ObjectKeyFromObject(&page.Items[i])]
			if !wanted {
				continue
			}
			for profile, features := range fleetview.DeployedIn(&page.Items[i]) {
				for j := range features {
					visit(Holding{Cluster: cluster, Profile: profile, DeployedFeature: &features[j]})
				}
			}
		}
	}, client.InNamespace(scope.Namespace), fleetview.OfClusters(ids))
	if err != nil {
		return fmt.Errorf("listing ClusterConfigurations: %w", err)
	}
	return nil
}

// Inventory is what "show addons" prints.
type Inventory struct {
	Items []Item `json:"items"`

	// Omitted counts what the agents have left out of their lists, for their size.
	Omitted int32 `json:"omitted,omitempty"`
}

// Item is a release or an object on one cluster.
type Item struct {
	Cluster string `json:"cluster"`
	// Type is chartType, or GROUP:KIND.
	Type      string `json:"type"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Chart     string `json:"chart,omitempty"`
	Version   string `json:"version,omitempty"`

	Time           time.Time               `json:"time,omitzero"`
	DeploymentType configv1.DeploymentType `json:"deploymentType"`
	Profiles       []string                `json:"profiles"`
}

// Add adds the items of a holding.
func (v *Inventory) Add(h Holding) {
	v.Omitted += h.Omitted
	cluster, profile := h.Cluster.String(), h.Profile.InPlan().String()
	for _, chart := range h.Charts {
		v.Items = append(v.Items, Item{
			Cluster: cluster, Type: chartType, Namespace: chart.Namespace, Name: chart.ReleaseName, Chart: chart.ChartName, Version: chart.ChartVersion,
			Time: timeOf(chart.LastAppliedTime), DeploymentType: configv1.DeploymentTypeRemote, Profiles: []string{profile},
		})
	}
	for _, object := range h.Resources {
		v.Items = append(v.Items, Item{
			Cluster: cluster, Type: object.Group + ":" + object.Kind, Namespace: object.Namespace, Name: object.Name,
			Time: timeOf(object.LastAppliedTime), DeploymentType: cmp.Or(object.DeploymentType, configv1.DeploymentTypeRemote), Profiles: []string{profile},
		})
	}
}

func timeOf(t *metav1.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.UTC()
}

// Sorted returns the items by cluster, releases first. An object that profiles share, as they can a namespace, is one item.
func (v Inventory) Sorted() Inventory {
	rank := func(item Item) int {
		if item.Type == chartType {
			return 0
		}
		return 1
	}
	place := func(a, b Item) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Type, b.Type),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.DeploymentType, b.DeploymentType))
	}
	sorted := Inventory{Items: make([]Item, 0, len(v.Items)), Omitted: v.Omitted}
	slices.SortFunc(v.Items, func(a, b Item) int { return cmp.Or(place(a, b), slices.Compare(a.Profiles, b.Profiles)) })
	for _, item := range v.Items {
		if last := len(sorted.Items) - 1; last >= 0 && place(sorted.Items[last], item) == 0 {
			sorted.Items[last].Profiles = slices.Compact(append(sorted.Items[last].Profiles, item.Profiles...))
		} else {
			sorted.Items = append(sorted.Items, item)
		}
	}
	return sorted
}

// Write adds the table, with sveltosctl's columns.
func (v Inventory) Write(page *terminal.Page) {
	page.Table(fleetview.TableOf(v.Items, []fleetview.Field[Item]{
		{Title: "CLUSTER", Text: func(i Item) string { return i.Cluster }},
		{Title: "RESOURCE TYPE", Text: func(i Item) string { return i.Type }},
		{Title: "NAMESPACE", Text: func(i Item) string { return i.Namespace }},
		{Title: "NAME", Text: func(i Item) string { return i.Name }},
		{Title: "VERSION", Text: func(i Item) string { return cmp.Or(i.Version, "N/A") }},
		{Title: "TIME", Fit: terminal.Drop, Text: Item.time},
		{Title: "DEPLOYMENT TYPE", Fit: terminal.Drop, Text: func(i Item) string { return string(i.DeploymentType) }},
		{Title: "PROFILES", Fit: terminal.Beneath, Text: func(i Item) string { return strings.Join(i.Profiles, ",") }},
	}))
}

func (i Item) time() string {
	if i.Time.IsZero() {
		return ""
	}
	return i.Time.Format(time.RFC3339)
}
