package reload

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"capstan.dev/capstan/pkg/content"
)

const (
	digestLength = 24

	// absent stands in a Baseline for an optional mount that pods have started without.
	absent = "absent"

	// workloadKey holds the workload's UID, since one that is made anew starts with what there is.
	workloadKey = "uid"
)

// Baseline holds a digest of the data that a workload's pods started with, for each of its mounts.
type Baseline map[string]string

// sighting is a mount, and the object if it exists.
type sighting struct {
	mount
	live *unstructured.Unstructured
}

func dataDigest(source *unstructured.Unstructured) string {
	return content.DigestOf([]any{source.Object["data"], source.Object["binaryData"]})[:digestLength]
}

// advance returns the baseline for what is there now, and the mounts whose change calls for a restart.
// One that is seen for the first time never does.
func (b Baseline) advance(workload *unstructured.Unstructured, seen []sighting) (next Baseline, changed []string) {
	next = Baseline{workloadKey: string(workload.GetUID())}
	if b[workloadKey] != next[workloadKey] {
		b = nil
	}
	for _, s := range seen {
		switch before := b[s.key()]; {
		case s.live != nil:
			if next[s.key()] = dataDigest(s.live); before != "" && before != next[s.key()] {
				changed = append(changed, s.key())
			}
		case before != "":
			next[s.key()] = before // New pods might not start without it, so its return is awaited.
		case s.optional:
			next[s.key()] = absent
		}
	}
	return next, changed
}

// markFor is the same for the same objects, so that a restart that is repeated after
// a crash is none. It is made of their versions, since a digest would confirm a guess at a Secret.
func markFor(seen []sighting) string {
	var versions []string
	for _, s := range seen {
		if s.live != nil {
			versions = append(versions, s.key(), s.live.GetResourceVersion())
		}
	}
	return content.DigestOf(versions)[:digestLength]
}
