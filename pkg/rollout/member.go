package rollout

import (
	"cmp"
	"strconv"
	"time"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// Version is what one cluster is given: a revision, and the content that is named for that cluster alone.
type Version struct {
	// Revision is empty before the cluster's first turn.
	Revision string

	// Content is empty if there is none, or if it is read as it is now.
	Content string
}

// Health is what a cluster has reported about the very version that it has.
type Health int

// The values of Health.
const (
	// Unsettled is on its way, or has not said.
	Unsettled Health = iota
	// Good is provisioned and healthy.
	Good
	// Broken is failed or unhealthy.
	Broken
)

// Member is one of a profile's clusters.
type Member struct {
	ID     fleet.ClusterID
	Labels map[string]string

	// Joined is when it became a member.
	Joined time.Time

	Version
	Record configv1.SummaryRollout

	Health Health
	// Trouble says why it is not Good.
	Trouble string

	Silent bool
	// Paused takes no change for now. If someone has asked for that, it is SetAside too, and holds no slot.
	Paused, SetAside bool

	// Final is set if it keeps its version for ever, and DryRun if that version is only predicted.
	Final, DryRun bool
}

// State is where a member stands in a rollout.
type State int

// The values of State.
const (
	// Current has the version that it should, and holds no slot.
	Current State = iota
	// Updating has it too, and holds a slot.
	Updating
	// Waiting has yet to get its turn.
	Waiting
	// Skipped was passed over, being paused or silent.
	Skipped
	// Held would lose something that is protected.
	Held
)

// Place is what a member's summary is to say, and where that leaves it.
type Place struct {
	Version
	Record configv1.SummaryRollout
	State  State
}

// Behind reports whether the member lacks the version that it should have.
func (p Place) Behind() bool { return p.State != Current && p.State != Updating }

// seat is a member while it is being decided on.
type seat struct {
	Member

	// latest is its version under the latest revision, and wants the one that it should have.
	latest, wants Version

	state State
}

// unknown stands for content that has yet to be read.
const unknown = "?"

// inFlight reports whether it was given a change that has not turned out well yet.
func (s *seat) inFlight() bool { return s.Record.Turn == configv1.TurnUpdating && !s.SetAside }

func (s *seat) lastGood() Version {
	return Version{Revision: s.Record.LastGoodRevision, Content: s.Record.LastGoodClusterContent}
}

// goingBack reports whether it is to have something other than the latest.
func (s *seat) goingBack() bool { return s.wants != s.latest }

// compareSeats puts first those that a change may mend.
func compareSeats(orderBy string) func(a, b *seat) int {
	need := func(s *seat) int {
		switch {
		case s.Record.Turn == configv1.TurnUpdating:
			return 2
		case s.Health == Broken:
			return 1
		default:
			return 0
		}
	}
	return func(a, b *seat) int {
		return cmp.Or(cmp.Compare(need(b), need(a)), rankOf(a.Labels, orderBy).compare(rankOf(b.Labels, orderBy)), a.ID.Compare(b.ID))
	}
}

// rank is a place in the order of a label's values: numbers, then text, then no value.
type rank struct {
	class  int
	number uint64
	text   string
}

func rankOf(labels map[string]string, key string) rank {
	value, labelled := labels[key]
	if !labelled {
		return rank{class: 2}
	}
	if number, err := strconv.ParseUint(value, 10, 64); err == nil {
		return rank{number: number}
	}
	return rank{class: 1, text: value}
}

func (r rank) compare(other rank) int {
	return cmp.Or(cmp.Compare(r.class, other.class), cmp.Compare(r.number, other.number), cmp.Compare(r.text, other.text))
}
