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

// shareReport is sharePlan for the words that every cluster's Report repeats.
func shareReport(report *plan.Report) {
	for i := range report.Features {
		f := &report.Features[i]
		f.Profile.Kind, f.Profile.Name, f.ID = sharing.Text(f.Profile.Kind), sharing.Text(f.Profile.Name), sharing.Text(f.ID)
		f.Hash, f.Status, f.Health.State = sharing.Text(f.Hash), sharing.Text(f.Status), sharing.Text(f.Health.State)
	}
}
