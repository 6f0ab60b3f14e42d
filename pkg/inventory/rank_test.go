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
		"a lower tier":                    {Rank{fleetWide, 50}, Rank{fleetWide, 100}, true},
		"an equal tier":                   {Rank{fleetWide, 100}, Rank{fleetWide, 100}, false},
		"a higher tier":                   {Rank{fleetWide, 200}, Rank{fleetWide, 100}, false},
		"a Profile over a Profile":        {Rank{tenant, 50}, Rank{tenant, 100}, true},
		"a ClusterProfile over a Profile": {Rank{fleetWide, 50}, Rank{tenant, 100}, true},
		"a Profile over a ClusterProfile": {Rank{tenant, 1}, Rank{fleetWide, 100}, false},
	} {
		NewWithT(t).Expect(test.newcomer.Displaces(test.holder)).To(Equal(test.want), name)
	}
}

func TestClusterProfilesInheritBeforeProfiles(t *testing.T) {
	fleetWide, tenant := plan.Profile{Kind: configv1.ClusterProfileKind}, plan.Profile{Kind: configv1.ProfileKind}
	waiting := []Rank{{tenant, 50}, {fleetWide, 200}, {tenant, 1}, {fleetWide, 100}}
	slices.SortFunc(waiting, Rank.Compare)
	NewWithT(t).Expect(waiting).To(Equal([]Rank{{fleetWide, 100}, {fleetWide, 200}, {tenant, 1}, {tenant, 50}}))
}
