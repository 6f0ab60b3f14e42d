package agents

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"capstan.dev/capstan/test/property"
)

func TestNoUpdateIsOfferedOverTheLimit(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		members := membersOf(strings.Repeat("old ", rapid.IntRange(1, 9).Draw(t, "agents")))
		limits := map[string]int{"1": 1, "3": 3, "1%": 1, "50%": (len(members) + 1) / 2}
		maxUpdate := rapid.SampledFrom([]string{"1", "3", "1%", "50%"}).Draw(t, "maxUpdate")
		someone := func(t *rapid.T) *member { return members[rapid.IntRange(0, len(members)-1).Draw(t, "agent")] }
		updating := func() (count int) {
			for _, m := range members {
				if wanted := m.wanted.Workload.Hash; m.offered != nil && m.offered.Hash == wanted && m.reported.Workload.Running != wanted {
					count++
				}
			}
			return count
		}
		t.Repeat(map[string]func(*rapid.T){
			"configure": func(t *rapid.T) {
				hash := rapid.SampledFrom([]string{"old", "new", "newer"}).Draw(t, "hash")
				for _, m := range members {
					m.wanted.Workload.Hash = hash
				}
			},
			"succeed": func(t *rapid.T) {
				if m := someone(t); m.offered != nil {
					m.reported.Workload.Running = m.offered.Hash
				}
			},
			"reject": func(t *rapid.T) {
				if m := someone(t); m.offered != nil {
					m.reported.Workload.Rejected = m.offered.Hash
				}
			},
			"link": func(t *rapid.T) { m := someone(t); m.cluster.Ready = !m.cluster.Ready },
			"": func(t *rapid.T) {
				before := updating()
				pace(members, intstr.Parse(maxUpdate))
				if after := updating(); after > max(before, limits[maxUpdate]) {
					t.Fatalf("%d of %d agents are updating under a limit of %s", after, len(members), maxUpdate)
				}
				for _, m := range members {
					if m.offered != nil {
						m.offered = new(*m.offered) // As it is read back from the Plan.
					}
				}
			},
		})
	})
}
