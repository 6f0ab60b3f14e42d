package engine

import (
	"cmp"
	"testing"

	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

func clusterProfiles(names ...string) (profiles []plan.Profile) {
	for _, name := range names {
		profiles = append(profiles, plan.Profile{Kind: configv1.ClusterProfileKind, Name: name})
	}
	return profiles
}

func entryNeeding(name string, prerequisites ...string) plan.Entry {
	entry := plan.Entry{Profile: clusterProfiles(name)[0], DependsOn: clusterProfiles(prerequisites...)}
	for _, id := range plan.FeatureIDs {
		entry.Features = append(entry.Features, plan.Feature{ID: id})
	}
	return entry
}

func withdrawalNeeding(name string, prerequisites ...string) plan.Withdrawal {
	return plan.Withdrawal{Profile: clusterProfiles(name)[0], DependsOn: clusterProfiles(prerequisites...)}
}

func TestUnmetPrerequisites(t *testing.T) {
	base := func(edit func(*plan.Entry)) []plan.Entry {
		entry := entryNeeding("base")
		edit(&entry)
		return []plan.Entry{entry}
	}
	type states = map[string]configv1.FeatureStatus
	for name, test := range map[string]struct {
		entries     []plan.Entry
		withdrawals []plan.Withdrawal
		helm        states
		want        string
	}{
		"provisioned":         {entries: []plan.Entry{entryNeeding("base")}},
		"absent":              {want: "ClusterProfile/base: it does not exist, or is not meant for this cluster"},
		"withdrawn":           {withdrawals: []plan.Withdrawal{withdrawalNeeding("base")}, want: "ClusterProfile/base: it is being withdrawn from this cluster"},
		"being rendered":      {entries: base(func(e *plan.Entry) { e.Pending = true }), want: "ClusterProfile/base: the hub is rendering it"},
		"failed on the hub":   {entries: base(func(e *plan.Entry) { e.Incomplete = true }), want: "ClusterProfile/base: the hub has not delivered all of it"},
		"a placeholder":       {entries: base(func(e *plan.Entry) { e.Features = nil }), want: "ClusterProfile/base: the hub has not delivered all of it"},
		"a dry run":           {entries: base(func(e *plan.Entry) { e.DryRun, e.Incomplete = true, true }), want: "ClusterProfile/base: it is in DryRun mode"},
		"one feature at work": {entries: []plan.Entry{entryNeeding("base")}, helm: states{"base": configv1.FeatureProvisioning}, want: "ClusterProfile/base: it is not provisioned yet"},
		"one feature failed":  {entries: []plan.Entry{entryNeeding("base")}, helm: states{"base": configv1.FeatureFailed}, want: "ClusterProfile/base: its Helm feature has failed"},
		"a diamond": {
			entries: []plan.Entry{entryNeeding("base", "left", "right"), entryNeeding("left", "root"), entryNeeding("right", "root"), entryNeeding("root")},
			helm:    states{"root": configv1.FeatureProvisioning}, want: "ClusterProfile/root: it is not provisioned yet",
		},
		"a cycle": {entries: []plan.Entry{entryNeeding("base", "app")}, want: "ClusterProfile/base: dependsOn has a cycle: app -> base -> app"},
		"a cycle further down": {
			entries: []plan.Entry{entryNeeding("base", "root"), entryNeeding("root", "root")},
			want:    "ClusterProfile/root: dependsOn has a cycle: root -> root",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := &plan.Plan{Entries: append(test.entries, entryNeeding("app", "base")), Withdrawals: test.withdrawals}
			unmet := unmetPrerequisites(p, clusterProfiles("app")[0], func(owner inventory.Owner) configv1.FeatureStatus {
				if owner.Feature != configv1.FeatureHelm {
					return configv1.FeatureProvisioned
				}
				return cmp.Or(test.helm[owner.Profile.Name], configv1.FeatureProvisioned)
			})
			if test.want == "" {
				NewWithT(t).Expect(unmet).To(BeEmpty())
			} else {
				NewWithT(t).Expect(unmet).To(ConsistOf(test.want))
			}
		})
	}
}

func TestRemainingDependants(t *testing.T) {
	const deployed, first = "ClusterProfile/app: it depends on this profile, and is still deployed", "ClusterProfile/app: it depends on this profile, and is removed first"
	holding := func(prerequisites ...string) *inventory.Record {
		return &inventory.Record{Items: inventory.Items{{Kind: "ConfigMap"}: {}}, Progress: inventory.Progress{DependsOn: clusterProfiles(prerequisites...)}}
	}
	dryRun := entryNeeding("app", "base")
	dryRun.DryRun = true

	for name, test := range map[string]struct {
		plan plan.Plan
		app  *inventory.Record
		want []string
	}{
		"a dependant that stays":         {plan.Plan{Entries: []plan.Entry{entryNeeding("app", "base")}}, holding(), []string{deployed}},
		"one that has deployed nothing":  {plan.Plan{Entries: []plan.Entry{entryNeeding("app", "base")}}, &inventory.Record{}, nil},
		"one that goes too":              {plan.Plan{Withdrawals: []plan.Withdrawal{withdrawalNeeding("app", "base")}}, holding(), []string{first}},
		"one that has yet to drop it":    {plan.Plan{Entries: []plan.Entry{entryNeeding("app")}}, holding("base"), []string{deployed}},
		"one that is unclaimed":          {plan.Plan{}, holding("base"), []string{deployed}},
		"one that only proposes it":      {plan.Plan{Entries: []plan.Entry{dryRun}}, holding(), nil},
		"one by way of an empty profile": {plan.Plan{Entries: []plan.Entry{entryNeeding("app", "link"), entryNeeding("link", "base")}}, holding(), []string{deployed}},
		"one that needs another":         {plan.Plan{Entries: []plan.Entry{entryNeeding("app", "other")}}, holding(), nil},
		"one in its postDeleteChecks": {
			plan.Plan{Withdrawals: []plan.Withdrawal{withdrawalNeeding("app", "base")}},
			&inventory.Record{Progress: inventory.Progress{Removal: inventory.Removal{ID: "id"}}}, []string{first},
		},
		"one in a cycle with it": {plan.Plan{Withdrawals: []plan.Withdrawal{withdrawalNeeding("app", "base"), withdrawalNeeding("base", "app")}}, holding(), nil},
	} {
		t.Run(name, func(t *testing.T) {
			inv := &inventory.Inventory{Records: map[inventory.Owner]*inventory.Record{{Profile: clusterProfiles("app")[0]}: test.app}}
			NewWithT(t).Expect(remainingDependants(&test.plan, inv, clusterProfiles("base")[0])).To(Equal(test.want))
		})
	}
}
