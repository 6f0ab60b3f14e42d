package local

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// ledgerOf reads words such as "a:r1:blue", in the order in which they were given:
// a cluster, its revision or "leaving", and the value that it wants in the one shared object.
func ledgerOf(g Gomega, words string) ledger {
	l := ledger{Orders: map[string]order{}}
	for i, word := range strings.Fields(words) {
		parts := strings.Split(word, ":")
		shared := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "shared"}, "data": map[string]any{"value": parts[2]},
		}}
		data, err := json.Marshal(plan.Objects{Items: []plan.Object{{Manifest: shared}}})
		g.Expect(err).NotTo(HaveOccurred())
		feature := plan.NewFeature(configv1.FeatureResources, plan.Settings{}, []plan.Part{{Content: content.Inline(data)}})
		feature.Revision, feature.Since = parts[1], int64(i)

		o := order{Pair: pair{Profile: fleet.ProfileID{Name: "dns"}, Cluster: fleet.ClusterID{Name: parts[0]}}}
		o.Features = map[configv1.FeatureID]plan.Feature{feature.ID: feature}
		if parts[1] == "leaving" {
			o.Withdrawal = &plan.Withdrawal{Profile: o.Pair.inPlan()}
		}
		l.Orders[o.Pair.key()] = o
	}
	return l
}

func TestAnObjectOfSeveralClustersHasOneKeeper(t *testing.T) {
	for name, test := range map[string]struct{ orders, keepers string }{
		"the first keeps it":                  {"b:r1:blue a:r1:blue c:r1:blue", "a"},
		"the next takes over":                 {"a:leaving:blue b:r1:blue c:r1:blue", "b"},
		"a newer revision changes it at once": {"a:r1:blue c:r1:blue b:r2:green", "b"},
		"clusters that disagree conflict":     {"a:r1:blue b:r1:green c:r1:blue", "a b"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			composed, err := compose(ledgerOf(g, test.orders), &parts{})
			g.Expect(err).NotTo(HaveOccurred())
			var keepers []string
			for _, entry := range composed.Entries {
				g.Expect(entry.Features).To(ConsistOf(HaveField("Settings.Identity", defaultIdentity)))
				objects, err := decode(entry.Features[0].Parts[0])
				g.Expect(err).NotTo(HaveOccurred())
				if len(objects.Items) > 0 {
					keepers = append(keepers, entry.Profile.Name[len(entry.Profile.Name)-1:])
				}
			}
			g.Expect(strings.Join(keepers, " ")).To(Equal(test.keepers))
		})
	}
}

func TestAShareIsProtectedUntilItIsWithdrawn(t *testing.T) {
	g := NewWithT(t)
	d := &Deployer{ledger: ledgerOf(g, "a:r1:blue"), published: &plan.Plan{}}
	share := d.shareOf(pair{Profile: fleet.ProfileID{Name: "dns"}, Cluster: fleet.ClusterID{Name: "a"}})
	protected := func(want bool) OmegaMatcher { return HaveField("Entries", ConsistOf(HaveField("Protected", want))) }

	share.Protect(true)
	share.Apply("r2", plan.NewFeature(configv1.FeatureResources, plan.Settings{Tier: 5}, share.Latest(configv1.FeatureResources).Parts))
	g.Expect(compose(d.ledger, &parts{})).To(protected(true))
	share.Yield()
	g.Expect(compose(d.ledger, &parts{})).To(protected(false))
}

func TestOnlyAProfileIsConfined(t *testing.T) {
	g := NewWithT(t)
	cluster := fleet.ClusterID{Type: configv1.ClusterTypeCapi, Namespace: "team", Name: "edge"}
	tenant := pair{Profile: fleet.ProfileID{Namespace: "team", Name: "dns"}, Cluster: cluster}.inPlan()
	platform := pair{Profile: fleet.ProfileID{Name: "dns"}, Cluster: cluster}.inPlan()

	g.Expect(confine(tenant, inventory.ID{Kind: "Secret", Namespace: "team"})).To(Succeed())
	for _, id := range []inventory.ID{{Kind: "Secret", Namespace: "other"}, {Kind: "Namespace", Name: "team"}} {
		g.Expect(confine(tenant, id)).To(MatchError(ContainSubstring("its own namespace, team")))
		g.Expect(confine(platform, id)).To(Succeed())
	}
}
