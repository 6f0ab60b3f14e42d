package engine

import (
	"testing"

	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

func TestDisplaces(t *testing.T) {
	fleetWide, tenant := plan.Profile{Kind: configv1.ClusterProfileKind}, plan.Profile{Kind: configv1.ProfileKind}
	for name, test := range map[string]struct {
		newcomer, holder rank
		want             bool
	}{
		"a lower tier":                    {rank{fleetWide, 50}, rank{fleetWide, 100}, true},
		"an equal tier":                   {rank{fleetWide, 100}, rank{fleetWide, 100}, false},
		"a higher tier":                   {rank{fleetWide, 200}, rank{fleetWide, 100}, false},
		"a Profile over a Profile":        {rank{tenant, 50}, rank{tenant, 100}, true},
		"a ClusterProfile over a Profile": {rank{fleetWide, 50}, rank{tenant, 100}, true},
		"a Profile over a ClusterProfile": {rank{tenant, 1}, rank{fleetWide, 100}, false},
	} {
		NewWithT(t).Expect(test.newcomer.displaces(test.holder)).To(Equal(test.want), name)
	}
}
