package rollout

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// Facts answers what is too costly to find out before it is needed.
type Facts interface {
	// Content returns the id of what a revision names for one cluster, as that is now, if it is known yet.
	Content(cluster fleet.ClusterID, revision string) (id string, known bool)

	// Drops lists what a cluster would lose between two versions, if that is known yet.
	Drops(cluster fleet.ClusterID, from, to Version) (items []string, known bool)

	// Check returns why an earlier revision can no longer be deployed, if that is so.
	Check(revision string) error
}

// Input is all that a decision rests on. What was decided before is in the
// profile's status and its members' records, so a restart forgets nothing.
type Input struct {
	Profile configv1.AnyProfile

	// Latest is the profile's present revision, and Changes is how it differs from the one before.
	Latest  string
	Changes []string
	DryRun  bool

	// Members are sorted.
	Members []Member
	Facts   Facts

	// Started is when the hub did. No cluster is late for the time before that.
	Now, Started time.Time
}

// Decision is what a profile's status and summaries are to say. The status must be written first.
type Decision struct {
	// Running is the revision that members are given.
	Running string
	Rollout configv1.RolloutStatus
	History []configv1.RevisionRecord

	// Undone is set if someone has asked for Running, and Ignored says why such a request is not followed.
	Undone  bool
	Ignored string

	Held        *configv1.HeldRemoval
	HeldContent string
	HaltedAt    string

	// Places has one for each member.
	Places []Place

	// Recheck is the time until the next deadline, or 0.
	Recheck time.Duration
}

type decider struct {
	Input
	Decision

	spec  *configv1.ProfileSpec
	seats []*seat
	now   *metav1.MicroTime
}

// Decide returns the next step of a profile's rollout. Carried out and decided again, it changes nothing further.
func Decide(in Input) Decision {
	status := in.Profile.GetStatus()
	d := &decider{
		Input: in, Decision: Decision{Rollout: *status.Rollout.DeepCopy(), History: slices.Clone(status.History)},
		spec: in.Profile.GetSpec(), now: &metav1.MicroTime{Time: in.Now.Truncate(time.Microsecond)},
	}
	d.seats, d.Places = slices.Grow(d.seats, len(in.Members)), slices.Grow(d.Places, len(in.Members))
	for _, member := range in.Members {
		d.seats = append(d.seats, &seat{Member: member})
	}

	d.recordRevision()
	d.readContent()
	d.readUndo()
	d.reviewRollback()
	d.chooseVersions()
	d.holdDrops()
	d.pace()
	d.recordOutcome()

	for _, s := range d.seats {
		d.Places = append(d.Places, Place{Version: s.Version, Record: s.Record, State: s.state})
	}
	return d.Decision
}

// FreezesContent reports whether a profile's per-cluster content must not reach its clusters by itself.
func FreezesContent(profile configv1.AnyProfile) bool {
	spec := profile.GetSpec()
	return takesTurns(spec) || spec.Removal.Protected || IsPaused(profile) || IsPinned(profile) || profile.GetStatus().Rollout.Rollback != nil
}

// readContent finds each seat's latest version. In a pinned profile that has the content of the last promotion.
func (d *decider) readContent() {
	promotion, held := shortID([]string{d.Profile.GetAnnotations()[capstanv1.PromotedAnnotation], d.Latest}), map[string]string{}
	for _, s := range d.seats {
		if s.Final {
			s.latest = s.Version
			continue
		}
		s.latest = d.versionAt(s, d.Latest)
		switch content := s.latest.Content; {
		case !IsPinned(d.Profile) || content == "":
			s.Record.Promotion, s.Record.PromotedClusterContent = "", ""
		case s.Record.Promotion == promotion:
			if s.latest.Content = s.Record.PromotedClusterContent; content != unknown && content != s.latest.Content {
				held[s.ID.String()] = content
			}
		case content != unknown:
			s.Record.Promotion, s.Record.PromotedClusterContent = promotion, content
		}
		// Content that was being read live is what the cluster has already.
		if s.Revision == d.Latest && s.Content == "" && s.latest.Content != unknown {
			s.Version = s.latest
		}
	}
	if len(held) > 0 {
		d.HeldContent = shortID(held)
	}
}

func (d *decider) versionAt(s *seat, revision string) Version {
	content, known := d.Facts.Content(s.ID, revision)
	if !known {
		content = unknown
	}
	return Version{Revision: revision, Content: content}
}

func (d *decider) chooseVersions() {
	rollback := cmp.Or(d.Rollout.Rollback, &configv1.Rollback{})
	d.Running = cmp.Or(d.Running, rollback.To, d.Latest)
	refused := func(v Version) bool {
		return v.Revision == rollback.Revision && slices.Contains(rollback.ClusterContent, v.Content)
	}
	for _, s := range d.seats {
		known := func(v Version) bool { return v.Revision == d.Running && v.Content != "" && !refused(v) }
		switch {
		case s.Final || d.Running == d.Latest && !refused(s.latest):
			s.wants = s.latest
		case known(s.Version):
			s.wants = s.Version
		case known(s.lastGood()):
			s.wants = s.lastGood()
		case d.Running == d.Latest:
			s.wants = s.latest // It has had nothing else.
		default:
			s.wants = d.versionAt(s, d.Running)
		}
		if s.Revision == d.Running && s.Content == "" && s.wants.Content != unknown {
			s.Version = s.wants
		}
	}
}

// distinct sorts ids, and leaves out repeats and those that name nothing.
func distinct(ids []string) []string {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	return slices.DeleteFunc(ids, func(id string) bool { return id == "" || id == unknown })
}
