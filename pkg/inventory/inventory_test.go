package inventory

import (
	_ "embed"
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

// Spokes hold inventories like this one, so the file is never edited to suit the code.
//
//go:embed testdata/format-1.json
var stored []byte

var (
	web    = Owner{Profile: plan.Profile{Kind: "ClusterProfile", Name: "web"}, Feature: configv1.FeatureHelm}
	rights = Owner{Profile: plan.Profile{Kind: "Profile", Name: "rights"}, Feature: configv1.FeatureResources}

	frontend  = ReleaseID(plan.ReleaseName{Namespace: "web", Name: "frontend"})
	migrate   = ID{Group: "batch", Kind: "Job", Namespace: "jobs", Name: "migrate"}
	namespace = ID{Kind: "Namespace", Name: "web"}
	role      = ID{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Name: "system:viewer"}
)

func load(g Gomega) *Inventory {
	inv := &Inventory{}
	g.Expect(json.Unmarshal(stored, inv)).To(Succeed())
	return inv
}

func TestStoredFormSurvives(t *testing.T) {
	g := NewWithT(t)
	g.Expect(json.Marshal(load(g))).To(MatchJSON(stored))
	g.Expect(json.Unmarshal([]byte(`{"records": {"ClusterProfile/web": {}}}`), &Inventory{})).To(MatchError(ContainSubstring("3 parts")))
}

func TestHoldings(t *testing.T) {
	g := NewWithT(t)
	inv := load(g)
	g.Expect(inv.Holdings(frontend)).To(ConsistOf(And(HaveField("Owner", web), HaveField("Release", BeNil()))))
	g.Expect(inv.Holdings(migrate)).To(ConsistOf(And(HaveField("Owner", web), HaveField("Release", &frontend))))
	g.Expect(inv.Holdings(namespace)).To(ConsistOf(HaveField("Owner", web), HaveField("Owner", rights)))
	g.Expect(inv.Holdings(ID{Kind: "Job", Namespace: "jobs", Name: "migrate"})).To(BeEmpty())

	for name, want := range map[string]bool{"default": true, "web": true, "jobs": true, "other": false} {
		g.Expect(inv.Occupies(name)).To(Equal(want), name)
	}
}

func TestTransferKeepsTheOriginAndForgetsTheDeployment(t *testing.T) {
	g := NewWithT(t)
	inv, heir := load(g), Owner{Profile: plan.Profile{Name: "heir"}, Feature: configv1.FeatureKustomize}

	inv.Transfer(role, inv.Holdings(role)[0], heir)
	g.Expect(inv.Holdings(role)).To(ConsistOf(And(HaveField("Owner", heir), HaveField("Item.Adopted", true), HaveField("Item.Digest", ""))))

	inv.Transfer(migrate, inv.Holdings(migrate)[0], heir)
	g.Expect(inv.Holdings(migrate)).To(ConsistOf(And(HaveField("Owner", heir), HaveField("Release", BeNil()))))
}

func TestCompactKeepsTheAPISetsInUse(t *testing.T) {
	g := NewWithT(t)
	inv := load(g)
	inv.AddAPISet([]string{"v1", "apps/v1"})
	inv.Compact()
	g.Expect(inv.APISets).To(Equal(map[string][]string{"apis": {"v1"}}))
}

func TestInOrder(t *testing.T) {
	g := NewWithT(t)
	g.Expect(load(g).Items(rights).InOrder()).To(HaveExactElements(namespace, HaveField("Name", "a"), HaveField("Name", "b"), role))
}
