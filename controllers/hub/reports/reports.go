// Package reports decodes each agent's latest Report once, for all controllers.
package reports

import (
	"sync"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/controllers/hub/sharing"
	"capstan.dev/capstan/pkg/plan"
)

// Decoder remembers one Report for each mailbox. Its zero value is ready.
type Decoder struct {
	mu     sync.Mutex
	latest map[string]decoding
}

type decoding struct {
	version string
	result  func() (*plan.Report, error)
}

// Decode is plan.DecodeReport. The result is shared, and must not be changed.
func (d *Decoder) Decode(object *capstanv1.Report) (*plan.Report, error) {
	d.mu.Lock()
	known := d.latest[object.Namespace]
	if known.result == nil || known.version != object.ResourceVersion {
		spec := object.Spec
		known = decoding{object.ResourceVersion, sync.OnceValues(func() (*plan.Report, error) { return decode(spec) })}
		if d.latest == nil {
			d.latest = map[string]decoding{}
		}
		d.latest[object.Namespace] = known
	}
	d.mu.Unlock()
	return known.result()
}

// Forget is told of a mailbox that is gone.
func (d *Decoder) Forget(mailbox string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.latest, mailbox)
}

// decode shares the strings that every cluster's Report repeats.
func decode(spec capstanv1.ReportSpec) (*plan.Report, error) {
	report, err := plan.DecodeReport(spec)
	if err != nil {
		return nil, err
	}
	for i := range report.Features {
		f := &report.Features[i]
		f.Profile.Kind, f.Profile.Name, f.ID = sharing.Text(f.Profile.Kind), sharing.Text(f.Profile.Name), sharing.Text(f.ID)
		f.Hash, f.Status, f.Health.State = sharing.Text(f.Hash), sharing.Text(f.Status), sharing.Text(f.Health.State)
	}
	return report, nil
}
