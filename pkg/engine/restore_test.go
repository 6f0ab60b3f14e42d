package engine

import (
	"strconv"
	"testing"

	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

func TestNewHubThatGoesBack(t *testing.T) {
	owner := inventory.Owner{Profile: clusterProfiles("web")[0], Feature: configv1.FeatureHelm}
	asking := func(epoch, hash string) *plan.Plan {
		feature := plan.Feature{ID: owner.Feature, Hash: hash}
		if hash != "empty" {
			feature.Parts = []plan.Part{{}}
		}
		return &plan.Plan{Epoch: epoch, Entries: []plan.Entry{{Profile: owner.Profile, Features: []plan.Feature{feature}}}}
	}
	confirmed := func(at int64, p *plan.Plan) *plan.Plan {
		p.Steering.ConfirmedAt = at
		return p
	}
	silent := func() *plan.Plan { return &plan.Plan{Epoch: "new"} }

	for name, test := range map[string]struct {
		followed []*plan.Plan
		next     *plan.Plan
		// edits are made between the past and the present.
		edits int
		held  bool
	}{
		"the old hub rolls back":               {next: asking("old", "past")},
		"a move":                               {next: asking("new", "current")},
		"a move with an edit":                  {next: asking("new", "novel")},
		"a move in the middle of a removal":    {followed: []*plan.Plan{asking("old", "empty")}, next: asking("new", "empty")},
		"a rollback after a move":              {followed: []*plan.Plan{asking("new", "current")}, next: asking("new", "past")},
		"an empty hub":                         {next: silent()},
		"a backup":                             {next: asking("new", "past"), held: true},
		"a backup older than memory":           {edits: 40, next: asking("new", "past"), held: true},
		"a move after many edits":              {edits: 40, next: asking("new", "current")},
		"a backup from before the feature":     {next: asking("new", "empty"), held: true},
		"a backup that names the feature late": {followed: []*plan.Plan{silent()}, next: asking("new", "past"), held: true},
		"a backup that is confirmed":           {next: confirmed(6, asking("new", "past"))},
		"a backup that is confirmed early":     {followed: []*plan.Plan{confirmed(6, silent())}, next: confirmed(6, asking("new", "past"))},
		"a confirmation that was used before":  {followed: []*plan.Plan{silent()}, next: confirmed(5, asking("new", "past")), held: true},
	} {
		t.Run(name, func(t *testing.T) {
			inv := &inventory.Inventory{Position: plan.Position{Epoch: "old", ConfirmedAt: 5}}
			record := inv.Record(owner)
			record.Feature.Hash, record.Items[inventory.ID{Name: "web"}] = "current", &inventory.Item{}
			record.Supersede("current")
			record.Supersede("past")
			for i := range test.edits {
				record.Supersede(strconv.Itoa(i))
			}

			current := &plan.Plan{}
			for _, current = range test.followed {
				advance(inv, current)
			}
			NewWithT(t).Expect(goesBack(test.next, inv, current)).To(Equal(test.held))
		})
	}
}

func TestFeatureThatHasReturned(t *testing.T) {
	owner := inventory.Owner{Profile: clusterProfiles("web")[0], Feature: configv1.FeatureHelm}
	for name, test := range map[string]struct {
		epoch, hash string
		since       int64
		returned    int
	}{
		"it has stood all along":     {"old", "current", 5, 0},
		"it has been away":           {"old", "current", 6, 1},
		"it has changed":             {"old", "novel", 6, 0},
		"another hub has ordered it": {"new", "current", 6, 0},
	} {
		t.Run(name, func(t *testing.T) {
			inv := &inventory.Inventory{Position: plan.Position{Epoch: "old", Sequence: 5}}
			record := inv.Record(owner)
			record.Feature.Hash, record.Complete = "current", true
			feature := plan.Feature{ID: owner.Feature, Hash: test.hash, Since: test.since}
			next := &plan.Plan{Epoch: test.epoch, Sequence: 9, Entries: []plan.Entry{{Profile: owner.Profile, Features: []plan.Feature{feature}}}}
			NewWithT(t).Expect(returned(inv, next)).To(HaveLen(test.returned))
		})
	}
}
