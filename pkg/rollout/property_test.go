package rollout

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/property"
)

// Whatever is pushed, reported or lost, and wherever the hub is killed.
func TestRolloutsKeepTheirPromises(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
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

// Also while the limit is a percentage or is edited, and while clusters come and go.
func TestNoTurnBeginsOverTheLimit(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		const names = "abcdefghijklmnopqrstuvwxyz"
		joined := rapid.IntRange(1, 12).Draw(t, "clusters")
		f := newFleet(NewWithT(t), names[:joined], "maxUpdate: 1")
		someone := func(t *rapid.T) int { return rapid.IntRange(0, len(f.members)-1).Draw(t, "cluster") }
		allows := func(busy int) bool { return busy <= 1 }

		risked, pushes := map[string]bool{}, 1
		t.Repeat(map[string]func(*rapid.T){
			"push": func(*rapid.T) { pushes++; f.latest = fmt.Sprint("r", pushes) },
			"limit by number": func(t *rapid.T) {
				limit := rapid.IntRange(1, 4).Draw(t, "limit")
				f.profile.Spec.MaxUpdate, allows = new(intstr.FromInt(limit)), func(busy int) bool { return busy <= limit }
			},
			"limit by share": func(t *rapid.T) {
				percent := rapid.SampledFrom([]int{1, 10, 25, 33, 34, 50, 99}).Draw(t, "percent")
				// It is rounded up, so all but the last cluster are within it.
				f.profile.Spec.MaxUpdate, allows = new(intstr.FromString(fmt.Sprint(percent, "%"))), func(busy int) bool { return 100*(busy-1) < percent*len(f.members) }
			},
			"join": func(*rapid.T) {
				if joined < len(names) {
					f.join(names[joined : joined+1])
					joined++
				}
			},
			"leave": func(t *rapid.T) {
				if i := someone(t); len(f.members) > 1 {
					delete(risked, f.members[i].ID.Name)
					f.members = slices.Delete(f.members, i, i+1)
				}
			},
			"link": func(t *rapid.T) { m := &f.members[someone(t)]; m.Silent = !m.Silent },
			"do well": func(t *rapid.T) {
				if m := &f.members[someone(t)]; m.Revision != "" {
					m.Health = Good
					delete(risked, m.ID.Name)
				}
			},
			"": func(t *rapid.T) {
				before, wereRisked := slices.Clone(f.members), len(risked)
				f.crashAfter(rapid.IntRange(0, len(names)).Draw(t, "writes"))
				for i, m := range f.members {
					if m.Version != before[i].Version {
						risked[m.ID.Name] = true
					}
				}
				if len(risked) > wereRisked && !allows(len(risked)) {
					t.Fatalf("%d of %d clusters are changing under a limit of %s", len(risked), len(f.members), f.profile.Spec.MaxUpdate)
				}
			},
		})
	})
}
