package inventory

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

func TestDisplaces(t *testing.T) {
	fleetWide, tenant := plan.Profile{Kind: configv1.ClusterProfileKind}, plan.Profile{Kind: configv1.ProfileKind}
	for name, test := range map[string]struct {
		newcomer, holder Rank
		want             bool
	}{
		"a lower tier":                    {Rank{Profile: fleetWide, Tier: 50}, Rank{Profile: fleetWide, Tier: 100}, true},
		"an equal tier":                   {Rank{Profile: fleetWide, Tier: 100}, Rank{Profile: fleetWide, Tier: 100}, false},
		"a higher tier":                   {Rank{Profile: fleetWide, Tier: 200}, Rank{Profile: fleetWide, Tier: 100}, false},
		"a Profile over a Profile":        {Rank{Profile: tenant, Tier: 50}, Rank{Profile: tenant, Tier: 100}, true},
		"a ClusterProfile over a Profile": {Rank{Profile: fleetWide, Tier: 50}, Rank{Profile: tenant, Tier: 100}, true},
		"a Profile over a ClusterProfile": {Rank{Profile: tenant, Tier: 1}, Rank{Profile: fleetWide, Tier: 100}, false},
		"a lower tier that uninstalls":    {Rank{Tier: 50, Uninstalls: true}, Rank{Tier: 100}, true},
		"a lower tier over protection":    {Rank{Tier: 50}, Rank{Tier: 100, Protected: true}, false},
		"both protected":                  {Rank{Tier: 50, Protected: true}, Rank{Tier: 100, Protected: true}, true},
		"both protected, to uninstall":    {Rank{Tier: 50, Protected: true, Uninstalls: true}, Rank{Tier: 100, Protected: true}, false},
		"protection alone":                {Rank{Tier: 100, Protected: true}, Rank{Tier: 100}, false},
	} {
		NewWithT(t).Expect(test.newcomer.Displaces(test.holder)).To(Equal(test.want), name)
	}
}

func TestClusterProfilesInheritBeforeProfiles(t *testing.T) {
	fleetWide, tenant := plan.Profile{Kind: configv1.ClusterProfileKind}, plan.Profile{Kind: configv1.ProfileKind}
	waiting := []Rank{{Profile: tenant, Tier: 50}, {Profile: fleetWide, Tier: 200}, {Profile: tenant, Tier: 1}, {Profile: fleetWide, Tier: 100}}
	slices.SortFunc(waiting, Rank.Compare)
	NewWithT(t).Expect(waiting).To(Equal([]Rank{{Profile: fleetWide, Tier: 100}, {Profile: fleetWide, Tier: 200}, {Profile: tenant, Tier: 1}, {Profile: tenant, Tier: 50}}))
}
