package engine

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/task"
)

// crdWarning is a release whose status says that its CRDs are out of date.
type crdWarning struct {
	owner   inventory.Owner
	release inventory.ID
	hash    string
}

// followOutdatedCRDs takes each such warning back once someone has updated the CRDs.
func (e *Engine) followOutdatedCRDs(ctx context.Context) {
	keepFollowers(ctx, e, e.crdWarnings, func(ctx context.Context, warning crdWarning) {
		delays := task.Delays(time.Second, time.Minute)
		for e.awaitCRDs(ctx, warning) != nil {
			if !task.Pause(ctx, delays.Step()) {
				return
			}
		}
		e.locked(func() {
			if e.crdWarnings().Has(warning) {
				e.inventory.Items(warning.owner)[warning.release].Release.OutdatedCRDs = ""
				e.edited()
			}
		})
	})
}

func (e *Engine) crdWarnings() sets.Set[crdWarning] {
	warnings := sets.New[crdWarning]()
	for owner, record := range e.inventory.Records {
		if owner.Feature != configv1.FeatureHelm || !record.Complete {
			continue
		}
		for id, item := range record.Items {
			if item.Release.OutdatedCRDs != "" {
				warnings.Insert(crdWarning{owner, id, record.Feature.Hash})
			}
		}
	}
	return warnings
}

func (e *Engine) awaitCRDs(ctx context.Context, warning crdWarning) error {
	deployed := e.deployedFeature(warning.owner)
	releases, err := e.loadReleases(ctx, &deployed)
	i := slices.IndexFunc(releases, func(release release) bool { return release.id == warning.release })
	if i < 0 {
		return err
	}
	return e.as(deployed.Settings.Identity).releases.AwaitCRDs(ctx, e.requestFor(releases[i], deployed.Settings))
}
