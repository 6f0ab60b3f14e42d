package engine

import (
	"testing"

	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

func TestInterrupts(t *testing.T) {
	deploying := func(digests ...string) order {
		feature := &plan.Feature{}
		for _, digest := range digests {
			feature.Parts = append(feature.Parts, plan.Part{Content: content.Ref{Digest: digest}})
		}
		return order{feature: feature}
	}
	for name, test := range map[string]struct {
		order              order
		install, uninstall bool
	}{
		"an edit to another chart":   {deploying("other", "running"), false, true},
		"an edit to this chart":      {deploying("edited"), true, true},
		"an empty feature":           {deploying(), true, false},
		"a withdrawal":               {order{withdrawal: &plan.Withdrawal{}}, true, false},
		"a withdrawal that leaves":   {order{withdrawal: &plan.Withdrawal{Leave: true}}, false, true},
		"a feature that is unstated": {order{mentioned: true}, false, true},
		"a profile that is unstated": {order{}, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(test.order.interrupts("running")).To(Equal(test.install), "the install")
			g.Expect(test.order.interrupts(uninstallDigest)).To(Equal(test.uninstall), "the uninstall")
		})
	}
}

func TestOrdersOf(t *testing.T) {
	g := NewWithT(t)
	owner := func(name string, feature configv1.FeatureID) inventory.Owner {
		return inventory.Owner{Profile: plan.Profile{Kind: configv1.ClusterProfileKind, Name: name}, Feature: feature}
	}
	deployed, unrendered := owner("web", configv1.FeatureHelm), owner("web", configv1.FeatureResources)
	withdrawn, unclaimed := owner("old", configv1.FeatureHelm), owner("unclaimed", configv1.FeatureHelm)
	known := []inventory.Owner{unrendered, withdrawn, unclaimed, leftovers}
	p := &plan.Plan{
		Entries:     []plan.Entry{{Profile: deployed.Profile, Features: []plan.Feature{{ID: configv1.FeatureHelm, Hash: "hash"}}}},
		Withdrawals: []plan.Withdrawal{{ID: "id", Profile: withdrawn.Profile}},
	}

	g.Expect(ordersOf(p, known)).To(Equal(map[inventory.Owner]order{
		deployed:                                {feature: &p.Entries[0].Features[0]},
		unrendered:                              {mentioned: true},
		unclaimed:                               {},
		withdrawn:                               {withdrawal: &p.Withdrawals[0]},
		owner("old", configv1.FeatureResources): {withdrawal: &p.Withdrawals[0]},
		owner("old", configv1.FeatureKustomize): {withdrawal: &p.Withdrawals[0]},
	}))

	orders := ordersOf(&plan.Plan{}, known)
	g.Expect(orders).To(HaveLen(3))
	for owner, order := range orders {
		g.Expect(order.removesAll()).To(BeFalse(), "an empty plan should remove nothing of %s", owner)
	}
}

func TestAbandoningAWithdrawalIsANewOrder(t *testing.T) {
	stuck, abandoned := order{withdrawal: &plan.Withdrawal{ID: "id"}}, order{withdrawal: &plan.Withdrawal{ID: "id", Leave: true}}
	NewWithT(t).Expect(stuck.key()).NotTo(Equal(abandoned.key()))
}
