package delivery

import (
	"fmt"

	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
)

// maxProfiles keeps a cluster's Report, which is never paged, well within one object.
const maxProfiles = 500

// Admit gives a profile a place on the cluster, until its render is taken back, or says why there is none.
// A profile that the Plan has ordered anything for always has one, so that nothing deployed is held up.
func (b *Box) Admit(profile plan.Profile) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	// The sum counts most profiles twice, and spares all but the fullest clusters an exact count.
	if !b.admitted[profile] && len(b.admitted)+len(b.published.Entries) >= maxProfiles && !hasOrders(b.published.Entry(profile)) {
		placed := len(b.admitted)
		for i := range b.published.Entries {
			if entry := &b.published.Entries[i]; hasOrders(entry) && !b.admitted[entry.Profile] {
				placed++
			}
		}
		if placed >= maxProfiles {
			cause := fmt.Errorf("the cluster would have %d profiles, over the limit of %d", placed+1, maxProfiles)
			return &render.Error{Reason: plan.ReasonRenderFailed, Cause: cause, Retry: true}
		}
	}
	if b.admitted == nil {
		b.admitted = map[plan.Profile]bool{}
	}
	b.admitted[profile] = true
	return nil
}

func hasOrders(entry *plan.Entry) bool {
	return entry != nil && len(entry.Features)+len(entry.Kept) > 0
}
