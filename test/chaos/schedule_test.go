package chaos

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/test/chaos/checker"
)

// The mean times between two faults, and between two things that the user sets out to do.
const (
	faultInterval = 550 * time.Millisecond
	deedInterval  = 650 * time.Millisecond
)

// schedule is what happens between the opening edits and the closing ones.
type schedule struct {
	edits  []edit
	faults []fault
}

func newSchedule(a *author, faults int) schedule {
	// Faults outlast the edits, or a last edit would mend what they have left stuck.
	return schedule{faults: planFaults(a.random, faults), edits: a.improvise(time.Duration(faults)*faultInterval - 2*time.Second)}
}

func planFaults(random *rand.Rand, count int) (faults []fault) {
	// Kinds are dealt from a deck, so that a seed which is long enough has them all.
	deck := slices.Concat(
		[]faultKind{restartEtcd},
		slices.Repeat([]faultKind{restartServer, killHub, killAgent}, 2),
		slices.Repeat([]faultKind{killHubAtWrite, stopCharts, breakGroup}, 3),
		slices.Repeat([]faultKind{expireWatches, slowLink, cutLink, throttleWrites}, 4),
		slices.Repeat([]faultKind{killAgentAtWrite, refuseRequests, failWrites, timeOutWrites}, 6),
	)
	for i := range count {
		if i%len(deck) == 0 {
			random.Shuffle(len(deck), func(a, b int) { deck[a], deck[b] = deck[b], deck[a] })
		}
		kind := deck[i%len(deck)]
		faults = append(faults, fault{
			at: time.Duration(i)*faultInterval + upTo(random, faultInterval), kind: kind, route: pick(random, routesFor(kind)),
			length: 300*time.Millisecond + upTo(random, 4*time.Second), count: 1 + random.IntN(6), variant: random.IntN(2) == 0,
		})
	}
	return faults
}

func routesFor(kind faultKind) []route {
	return slices.DeleteFunc(routes(), func(r route) bool {
		ofAgentToHub := r.from != hubName && r.to == hubName
		switch kind {
		case killHub, killHubAtWrite, restartEtcd, stopCharts:
			return r != route{hubName, hubName}
		case killAgent, killAgentAtWrite:
			return r.from == hubName || ofAgentToHub
		case restartServer, breakGroup:
			return ofAgentToHub
		default:
			return false
		}
	})
}

func pick[T any](random *rand.Rand, among []T) T { return among[random.IntN(len(among))] }

func upTo(random *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(random.Int64N(limit.Milliseconds())) * time.Millisecond
}

func TestASeedFixesItsSchedule(t *testing.T) {
	g := NewWithT(t)
	g.Expect(wholeSchedule(7)).To(Equal(wholeSchedule(7)))
	g.Expect(wholeSchedule(7).faults).NotTo(Equal(wholeSchedule(8).faults))
	g.Expect(wholeSchedule(7).edits).NotTo(Equal(wholeSchedule(8).edits))
}

// wholeSchedule has the opening edits too.
func wholeSchedule(seed uint64) schedule {
	a := newAuthor(seed)
	opening := a.open()
	s := newSchedule(a, 60)
	s.edits = append(opening, s.edits...)
	return s
}

// Otherwise a fleet could not converge.
func TestEditsEndWithNothingBrokenOrContested(t *testing.T) {
	g := NewWithT(t)
	for seed := range uint64(200) {
		s := wholeSchedule(seed)
		g.Expect(slices.IsSortedFunc(s.edits, func(a, b edit) int { return cmp.Compare(a.at, b.at) })).To(BeTrue())
		listings := map[string][]string{}
		var broken []string
		for _, e := range s.edits {
			var subject string
			var isBroken bool
			switch {
			case e.Profile != nil:
				subject, isBroken = e.Profile.Name, e.Profile.Stalled || e.Profile.ChartMissing || e.Profile.Deleted
				listings[subject] = e.Profile.Releases
			case e.Source != nil:
				subject, isBroken = sourceName(*e.Source), e.Source.Broken
				listings[subject] = e.Source.Objects
			}
			if broken = without(broken, subject); isBroken {
				broken = append(broken, subject)
			}
		}
		g.Expect(broken).To(BeEmpty(), "seed %d", seed)

		homes := map[string]int{}
		for _, items := range listings {
			for _, item := range items {
				homes[item]++
			}
		}
		for _, feature := range checker.Features() {
			delete(homes, twinItem(feature))
		}
		g.Expect(homes).To(HaveEach(1), "seed %d", seed)
	}
}
