package helm

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"helm.sh/helm/v3/pkg/storage/driver"

	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
)

// state names where a release stands. Each leads to one action.
type state int

const (
	// absent: no revision runs, so the release is installed, hooks and all.
	absent state = iota
	// deployed: the last revision is in place.
	deployed
	// failed: the last revision failed, and an earlier one may still run.
	failed
	// interrupted: an action was cut short, and its revision must be closed first.
	interrupted
	// busy: someone else's action may still be running.
	busy
)

// history is a release's revisions, oldest first.
type history []*release.Release

func (s *session) history() (history, error) {
	revisions, err := s.helm.Releases.History(s.name.Name)
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, fmt.Errorf("reading the release's history: %w", err)
	}
	releaseutil.SortByRevision(revisions)
	return revisions, nil
}

func (h history) last() *release.Release {
	if len(h) == 0 {
		return nil
	}
	return h[len(h)-1]
}

// running returns the revision that was last deployed and not uninstalled since, or nil.
func (h history) running() *release.Release {
	for _, revision := range slices.Backward(h) {
		switch revision.Info.Status {
		case release.StatusDeployed:
			return revision
		case release.StatusUninstalled, release.StatusUninstalling:
			return nil
		}
	}
	return nil
}

// predates reports whether someone else installed the release, whether or not that went well.
func (h history) predates() bool {
	var first *release.Release
	for _, revision := range h {
		if revision.Info.Status == release.StatusUninstalled {
			first = nil
		} else if first == nil {
			first = revision
		}
	}
	return first != nil && (first.Labels[revisionLabel] == "" || first.Labels[adoptedLabel] != "")
}

// state takes someone else's unfinished action for dead if it began before abandonedBefore.
func (h history) state(abandonedBefore time.Time) state {
	last := h.last()
	switch {
	case last == nil, last.Info.Status == release.StatusUninstalled:
		return absent
	case last.Info.Status == release.StatusDeployed:
		return deployed
	case last.Info.Status.IsPending() && !isOurs(last) && last.Info.LastDeployed.Time.After(abandonedBefore):
		return busy
	case last.Info.Status != release.StatusFailed && last.Info.Status != release.StatusSuperseded:
		return interrupted
	case h.running() == nil && !slices.ContainsFunc(h, func(r *release.Release) bool { return r.Info.Status == release.StatusSuperseded }):
		return absent
	default:
		return failed
	}
}

// close records the end of a revision whose action was cut short.
func (s *session) close(revision *release.Release) error {
	if revision.Info.Status == release.StatusUninstalling {
		// Its objects may all be running still, so it is upgraded, not installed over.
		revision.SetStatus(release.StatusSuperseded, "Uninstall was interrupted")
	} else {
		revision.SetStatus(release.StatusFailed, fmt.Sprintf("Interrupted while %s", revision.Info.Status))
	}
	if err := s.helm.Releases.Update(revision); err != nil {
		return fmt.Errorf("closing interrupted revision %d: %w", revision.Version, err)
	}
	return nil
}

// madeFrom reports whether a revision was made from this chart and these values.
// Subcharts are not stored, so only the caller can tell that they differ.
func madeFrom(revision *release.Release, wanted *chart.Chart, values map[string]any) bool {
	sameValues := len(revision.Config)+len(values) == 0 || content.DigestOf(revision.Config) == content.DigestOf(values)
	return sameValues && revision.Chart != nil && revision.Chart.Metadata != nil &&
		revision.Chart.Name() == wanted.Name() && revision.Chart.Metadata.Version == wanted.Metadata.Version &&
		sameFiles(revision.Chart.Templates, wanted.Templates)
}

// isRecordedWith reports whether a revision has the labels and description that are asked for.
func isRecordedWith(revision *release.Release, options plan.ReleaseOptions) bool {
	for key, value := range options.Labels {
		if revision.Labels[key] != value {
			return false
		}
	}
	return options.Description == "" || options.Description == revision.Info.Description
}

func sameFiles(a, b []*chart.File) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(file *chart.File) bool {
		return !slices.ContainsFunc(b, func(other *chart.File) bool { return other.Name == file.Name && bytes.Equal(other.Data, file.Data) })
	})
}
