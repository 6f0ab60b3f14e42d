package delivery

import (
	"slices"
	"strconv"

	"capstan.dev/capstan/controllers/hub/sharing"
	"capstan.dev/capstan/pkg/plan"
)

// sharePlan has a Plan that nobody else holds yet use other clusters' copies of its features. Most are the same for all.
func sharePlan(p *plan.Plan, pool sharing.Pool[[]plan.Feature]) {
	p.Entries = slices.Clone(p.Entries) // They may be those of the Plan before.
	for i := range p.Entries {
		entry := &p.Entries[i]
		var since int64
		for j := range entry.Features {
			since += entry.Features[j].Since
		}
		entry.Features = pool.Share(entry.Revision+"/"+strconv.FormatInt(since, 10), entry.Features)
	}
}
