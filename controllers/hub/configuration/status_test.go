package configuration

import (
	"encoding/json"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

func holding(kind, name string, objects int) plan.Holding {
	h := plan.Holding{Profile: plan.Profile{Kind: kind, Name: name}, ID: configv1.FeatureResources, AppliedAt: new(metav1.Now())}
	for i := range objects {
		h.Items = append(h.Items, plan.Held{ObjectName: plan.ObjectName{Kind: "A", Name: fmt.Sprint(i)}})
	}
	return h
}

func TestHoldingsAreJoinedByProfileAndFeature(t *testing.T) {
	g := NewWithT(t)
	remote := &plan.Holdings{Features: []plan.Holding{holding(configv1.ClusterProfileKind, "web", 1), holding(configv1.ProfileKind, "web", 2)}}
	status := statusOf(remote, []plan.Holding{holding(configv1.ClusterProfileKind, "web", 1)}, nil)

	g.Expect(status.ClusterProfileResources).To(HaveExactElements(HaveField("Features", HaveExactElements(HaveField("Resources", HaveExactElements(
		HaveField("DeploymentType", configv1.DeploymentTypeLocal), HaveField("DeploymentType", configv1.DeploymentTypeRemote)))))))
	g.Expect(status.ProfileResources).To(HaveExactElements(HaveField("Features", HaveExactElements(HaveField("Resources", HaveLen(2))))))
	g.Expect(statusOf(nil, nil, nil)).To(BeZero())
}

func TestStatusFitsInOneObject(t *testing.T) {
	g := NewWithT(t)
	remote := &plan.Holdings{}
	for i := range 200 {
		remote.Features = append(remote.Features, holding(configv1.ClusterProfileKind, fmt.Sprint("profile-", i), 100))
	}
	status := statusOf(remote, nil, nil)
	data, _ := json.Marshal(status)
	g.Expect(len(data)).To(BeNumerically("<", 768<<10))
	g.Expect(status.ClusterProfileResources).To(HaveLen(200))
	for _, entry := range status.ClusterProfileResources {
		g.Expect(len(entry.Features[0].Resources) + int(entry.Features[0].Omitted)).To(Equal(100))
	}
}

func TestRepositoriesAreShownWithoutCredentialsOrTemplates(t *testing.T) {
	summary := &configv1.ClusterSummary{
		ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: "web-capi-edge"},
		Spec: configv1.ClusterSummarySpec{
			Profile:     configv1.ProfileReference{Kind: configv1.ClusterProfileKind, Name: "web"},
			ClusterType: configv1.ClusterTypeCapi, ClusterNamespace: "fleet", ClusterName: "edge",
			ClusterProfileSpec: configv1.ProfileSpec{HelmCharts: []configv1.HelmChart{
				{ReleaseName: "a", RepositoryURL: "https://user:hunter@charts.example.com/stable"},
				{ReleaseName: "b", RepositoryURL: "https://charts.example.com/{{ .Cluster.metadata.name }}"},
			}},
		},
	}
	NewWithT(t).Expect(repositoriesOf(summary)).To(ConsistOf("https://charts.example.com/stable"))
}
