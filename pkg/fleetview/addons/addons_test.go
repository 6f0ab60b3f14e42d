package addons

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/terminal"
	"capstan.dev/capstan/test/snapshot"
)

var applied = metav1.NewTime(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))

func holding(cluster, profile string, feature configv1.DeployedFeature) Holding {
	return Holding{Cluster: fleet.ClusterID{Namespace: "fleet", Name: cluster}, Profile: fleet.ProfileID{Name: profile}, DeployedFeature: &feature}
}

func release(name, version string) configv1.DeployedFeature {
	return configv1.DeployedFeature{FeatureID: configv1.FeatureHelm, Charts: []configv1.DeployedChart{
		{Namespace: "addons", ReleaseName: name, ChartName: name + "-chart", ChartVersion: version, LastAppliedTime: &applied},
	}}
}

var namespace = configv1.DeployedFeature{FeatureID: configv1.FeatureResources, Resources: []configv1.DeployedResource{
	{ResourceName: configv1.ResourceName{Kind: "Namespace", Name: "addons"}, LastAppliedTime: &applied},
}}

func match(t *testing.T, name string, width int, write func(*terminal.Page)) {
	t.Helper()
	page := &terminal.Page{Width: width}
	write(page)
	snapshot.Match(t, "testdata/"+name+".golden", page.String())
}

func TestStragglersStandOut(t *testing.T) {
	var census Census
	for i := range 12 {
		// Compared as text, 1.9.0 would be the newer.
		cluster, profile, version := fmt.Sprintf("edge-%02d", i), "ingress-canary", "1.10.0"
		if i >= 10 {
			profile, version = "ingress-production", "1.9.0"
		}
		census.Add(holding(cluster, profile, release("ingress", version)))
		census.Add(holding(cluster, "dns", release("dns", "2.0.0")))
		census.Add(holding(cluster, "baseline", namespace))
	}
	census.Add(holding("lab", "dns", release("dns", "")))
	match(t, "versions", 80, func(page *terminal.Page) { census.List().Write(page, false) })
	match(t, "versions-wide", 0, func(page *terminal.Page) { census.List().Write(page, true) })
}

func TestInventory(t *testing.T) {
	var inventory Inventory
	for _, h := range []Holding{
		holding("edge-2", "dns", release("dns", "2.0.0")), holding("edge-1", "policy", namespace),
		holding("edge-1", "baseline", namespace), holding("edge-1", "dns", release("dns", "2.0.0")),
	} {
		inventory.Add(h)
	}
	match(t, "inventory", 0, inventory.Sorted().Write)
	match(t, "inventory-narrow", 80, inventory.Sorted().Write)
}

func TestUsage(t *testing.T) {
	var clusters []*fleet.Cluster
	for namespace, region := range map[string]string{"east": "us", "west": "eu"} {
		object := &libv1.SveltosCluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "edge", Labels: map[string]string{"region": region}}}
		clusters = append(clusters, fleet.NewCluster(object, nil, applied.Time))
	}
	ingress := &configv1.ClusterProfile{ObjectMeta: metav1.ObjectMeta{Name: "ingress"}, Spec: configv1.ProfileSpec{
		PolicyRefs: []configv1.PolicyRef{
			{Kind: "ConfigMap", Namespace: "platform", Name: "shared"},
			{Kind: "ConfigMap", Name: "beside-the-cluster"},
			{Kind: "ConfigMap", Namespace: "platform", Name: "{{ .Cluster.metadata.labels.absent }}"},
			{RemoteURL: &configv1.RemoteURL{SecretRef: &corev1.SecretReference{Namespace: "platform", Name: "token"}}},
		},
		HelmCharts: []configv1.HelmChart{{
			RepositoryURL: "gitrepository://flux-system/charts/ingress",
			ValuesFrom:    []configv1.ValueFrom{{Kind: "Secret", Namespace: "platform", Name: "values-{{ .Cluster.metadata.labels.region }}"}},
		}},
	}}
	idle := &configv1.Profile{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "idle"}, Spec: configv1.ProfileSpec{
		PatchesFrom: []configv1.ValueFrom{{Kind: "ConfigMap", Name: "patches"}},
	}}
	reaches := []Reach{{ingress, clusters}, {idle, nil}}
	match(t, "usage", 0, func(page *terminal.Page) { NewUsageList(reaches, Filter{}).Write(page, false) })

	g := NewWithT(t)
	filter := Filter{Kind: "secret", Namespace: "platform", Name: "values-eu"}
	g.Expect(filter.mayConcern(ingress)).To(BeTrue())
	g.Expect(filter.mayConcern(idle)).To(BeFalse())
	g.Expect(NewUsageList(reaches, filter).Items).To(ConsistOf(HaveField("Clusters", ConsistOf("west/edge"))))
}
