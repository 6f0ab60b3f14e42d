package rollout

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// Whatever is pushed, reported or lost, and wherever the hub is killed.
func TestRolloutsKeepTheirPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const names = "abcdef"
		limit := rapid.IntRange(1, 3).Draw(t, "limit")
		policy := rapid.SampledFrom([]string{"", "silentClusters: Halt", "rollback: {}", "rollback: {failureBudget: 1}"}).Draw(t, "policy")
		f := newFleet(NewWithT(t), names, fmt.Sprintf("maxUpdate: %d, rollout: {%s}", limit, policy))
		f.setContent("first", names)
		f.finish()
		someone := func(t *rapid.T) *Member { return &f.members[rapid.IntRange(0, len(names)-1).Draw(t, "cluster")] }

		// risked holds the clusters that were given a change, and have not been seen to do well since.
		risked := map[string]bool{}
		t.Repeat(map[string]func(*rapid.T){
			"push": func(t *rapid.T) { f.latest = rapid.SampledFrom([]string{"r1", "r2", "r3", "r4"}).Draw(t, "revision") },
			"edit": func(t *rapid.T) {
				f.content[someone(t).ID.Name] = rapid.SampledFrom([]string{"x", "y", unknown}).Draw(t, "content")
			},
			"break":  func(t *rapid.T) { someone(t).Health = Broken },
			"wait":   func(*rapid.T) { f.now = f.now.Add(6 * time.Minute) },
			"window": func(t *rapid.T) { m := someone(t); m.Paused = !m.Paused },
			"link": func(t *rapid.T) {
				m := someone(t)
				m.Silent, m.Health = !m.Silent, Unsettled
			},
			"do well": func(t *rapid.T) {
				if m := someone(t); !m.Silent {
					m.Health = Good
					delete(risked, m.ID.Name)
				}
			},
			"reconcile": func(t *rapid.T) {
				before := slices.Clone(f.members)
				f.crashAfter(rapid.IntRange(0, len(names)).Draw(t, "writes"))
				rollback, slotsTaken := f.last.Rollout.Rollback, 0
				for i, m := range f.members {
					changed := m.Version != before[i].Version
					if changed && m.Record.Turn == configv1.TurnReturning {
						delete(risked, m.ID.Name)
					} else if changed {
						risked[m.ID.Name] = true
						f.Expect(m.Paused).To(BeFalse(), "a paused cluster was given a turn")
					}
					if changed && rollback != nil && rollback.To != rollback.Revision {
						f.Expect(m.Revision).To(Equal(rollback.To), "a bad revision went further")
					}
					if f.last.Places[i].Record.Turn == configv1.TurnUpdating {
						slotsTaken++
					}
				}
				f.Expect(slotsTaken).To(BeNumerically("<=", limit))
				f.Expect(len(risked)).To(BeNumerically("<=", limit), "%v", slices.Collect(maps.Keys(risked)))
			},
		})

		for i := range f.members {
			m := &f.members[i]
			if m.Silent, m.Paused = false, false; f.content[m.ID.Name] == unknown {
				f.content[m.ID.Name] = "x"
			}
		}
		f.finish()
		if rollback := f.last.Rollout.Rollback; rollback != nil {
			f.annotate(capstanv1.RetryAnnotation, rollback.ID)
			f.finish()
		}
		for _, m := range f.members {
			f.Expect(m.Version).To(Equal(Version{f.latest, f.content[m.ID.Name]}), "%s did not converge", m.ID)
		}
		rest := f.last
		f.started = f.now.Add(time.Hour)
		f.wait(24 * time.Hour)
		f.Expect(f.last).To(Equal(rest), "something is written at rest")
	})
}
