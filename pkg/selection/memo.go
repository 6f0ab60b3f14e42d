package selection

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// memoSize covers a few versions of each profile of a large hub.
const memoSize = 8192

// Memo remembers the targets of profiles, which must be just as an API server has served them.
type Memo struct{ parsed *lru.Cache }

// NewMemo returns a Memo.
func NewMemo() *Memo { return &Memo{lru.New(memoSize)} }

type storedVersion struct {
	uid             types.UID
	generation      int64
	resourceVersion string
}

// targetsOf returns nil if they cannot be read.
func (m *Memo) targetsOf(profile configv1.AnyProfile) *Targets {
	key := storedVersion{profile.GetUID(), profile.GetGeneration(), profile.GetResourceVersion()}
	if m != nil {
		if known, found := m.parsed.Get(key); found {
			return known.(*Targets)
		}
	}
	targets, _ := Of(profile)
	if m != nil {
		m.parsed.Add(key, targets)
	}
	return targets
}
