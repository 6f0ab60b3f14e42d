package engine

import (
	"context"
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"pgregory.net/rapid"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/test/property"
)

// contender is a profile that wants some objects. Without any, it has been withdrawn.
type contender struct {
	Owner     inventory.Owner
	Tier      int32
	Protected bool
	Wants     []inventory.ID
}

// outranks is the rule as the manual gives it.
func (c contender) outranks(other contender) bool {
	tenant := c.Owner.Profile.Kind == configv1.ProfileKind && other.Owner.Profile.Kind == configv1.ClusterProfileKind
	return c.Tier < other.Tier && !tenant && (c.Protected || !other.Protected)
}

// contest is an engine whose runs end at once, so that a test takes their steps for them, in any order.
type contest struct {
	*Engine
	t          *rapid.T
	contenders []contender
}

func newContest(t *rapid.T, contenders []contender) *contest {
	e, err := New(Options{Cluster: &rest.Config{Host: "https://127.0.0.1:1"}})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	e.lifetime = ended
	t.Cleanup(e.tasks.Wait)
	c := &contest{Engine: e, t: t, contenders: slices.Clone(contenders)}
	for i := range c.contenders {
		c.contenders[i].Wants = nil
	}
	c.publish()
	return c
}

func (c *contest) publish() {
	next := &plan.Plan{}
	for _, p := range c.contenders {
		if len(p.Wants) == 0 {
			next.Withdrawals = append(next.Withdrawals, plan.Withdrawal{ID: p.Owner.Profile.Name, Profile: p.Owner.Profile})
			continue
		}
		parts := []plan.Part{{Content: content.Inline(fmt.Append(nil, p.Wants))}}
		feature := plan.NewFeature(p.Owner.Feature, plan.Settings{Tier: p.Tier, ContinueOnConflict: true}, parts)
		next.Entries = append(next.Entries, plan.Entry{Profile: p.Owner.Profile, Protected: p.Protected, Features: []plan.Feature{feature}})
	}
	c.locked(func() { c.accept(next) })
}

// step has a profile's content arrive, or else has it take what it may and give up what it no longer wants.
func (c *contest) step(i int) {
	p := c.contenders[i]
	r, wanted, described := c.runs[p.Owner], claims{}, map[inventory.ID]*inventory.Item{}
	for _, id := range p.Wants {
		wanted[id], described[id] = true, &inventory.Item{}
	}
	if r.claims == nil {
		c.declare(r, wanted)
		return
	}
	if w := c.workerFor(r); len(p.Wants) > 0 && len(c.undeclaredHolders(r, p.Wants)) == 0 {
		c.locked(func() { w.takeDescribed(r, p.Wants, described) })
	}
	for _, id := range c.inventory.Items(p.Owner).InOrder() {
		if wanted[id] || len(c.undecided(p.Owner, []inventory.ID{id})) > 0 {
			continue
		}
		if _, deletes := c.giveUp(shelf{owner: p.Owner}, id); deletes {
			if claimants := c.claimants(id); len(claimants) > 0 {
				c.t.Fatalf("%s deletes %s, which %s wants", p.Owner, id, claimants[0].Owner)
			}
			c.locked(func() { c.drop(shelf{owner: p.Owner}, id) })
		}
	}
}

func (c *contest) claimants(id inventory.ID) []contender {
	return slices.DeleteFunc(slices.Clone(c.contenders), func(p contender) bool { return !slices.Contains(p.Wants, id) })
}

// Between those of whom neither outranks the other, the first keeps an object: that is a rule too.
func TestTheOrderOfEventsDoesNotChangeTheOwner(t *testing.T) {
	objects := []inventory.ID{{Kind: "ConfigMap", Namespace: "web", Name: "a"}, {Kind: "ConfigMap", Namespace: "web", Name: "b"}}
	revised := func(t *rapid.T, p contender) contender {
		p.Tier = rapid.Int32Range(98, 102).Draw(t, "tier")
		p.Protected = rapid.IntRange(0, 5).Draw(t, "protection") == 5
		p.Wants = rapid.SampledFrom([][]inventory.ID{objects, objects[:1], objects[1:], nil}).Draw(t, "wants")
		return p
	}
	property.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		final := make([]contender, rapid.IntRange(2, 4).Draw(t, "profiles"))
		indexes := make([]int, len(final))
		for i := range final {
			kind := rapid.SampledFrom([]string{configv1.ClusterProfileKind, configv1.ClusterProfileKind, configv1.ProfileKind}).Draw(t, "kind")
			owner := inventory.Owner{Profile: plan.Profile{Kind: kind, Name: fmt.Sprint("p", i)}, Feature: configv1.FeatureResources}
			final[i], indexes[i] = revised(t, contender{Owner: owner}), i
		}

		for range 3 {
			c := newContest(t, final)
			change := func(i int, to contender) {
				c.contenders[i] = to
				c.publish()
				for _, next := range rapid.SliceOfN(rapid.SampledFrom(indexes), 0, 8).Draw(t, "steps") {
					c.step(next)
				}
			}
			for _, i := range rapid.SliceOfN(rapid.SampledFrom(indexes), 0, 6).Draw(t, "earlier edits") {
				change(i, revised(t, final[i]))
			}
			for _, i := range rapid.Permutation(indexes).Draw(t, "last edits") {
				change(i, final[i])
			}
			for range 2 * len(final) {
				for _, i := range rapid.Permutation(indexes).Draw(t, "round") {
					c.step(i)
				}
			}

			for _, id := range objects {
				claimants, holdings := c.claimants(id), c.inventory.Holdings(id)
				g.Expect(holdings).To(HaveLen(min(len(claimants), 1)), "%s", id)
				for _, holding := range holdings {
					i := slices.IndexFunc(claimants, func(p contender) bool { return p.Owner == holding.Owner })
					g.Expect(i).NotTo(Equal(-1), "%s keeps %s unasked", holding.Owner, id)
					for _, other := range claimants {
						g.Expect(other.outranks(claimants[i])).To(BeFalse(), "%v keeps %s from %v", claimants[i], id, other)
					}
				}
			}
		}
	})
}
