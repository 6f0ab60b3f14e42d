package helm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"helm.sh/helm/v3/pkg/storage/driver"

	"capstan.dev/capstan/pkg/plan"
)

// state names where a release stands.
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

// sinceUninstall returns the revisions that have followed the last uninstall, or all if there was none.
func (h history) sinceUninstall() history {
	for i, revision := range slices.Backward(h) {
		if revision.Info.Status == release.StatusUninstalled {
			return h[i+1:]
		}
	}
	return h
}

// hasRun reports whether the release has been deployed since it was last uninstalled, so that it is upgraded and not installed.
func (h history) hasRun() bool {
	return slices.ContainsFunc(h.sinceUninstall(), func(revision *release.Release) bool {
		return slices.Contains([]release.Status{release.StatusDeployed, release.StatusSuperseded, release.StatusUninstalling}, revision.Info.Status)
	})
}

// witness returns, if no revision is deployed, the last that was. Helm would prune it, and
// after one more failure the history would read as that of a release that has never run.
func (h history) witness() *release.Release {
	if h.running() != nil {
		return nil
	}
	for _, revision := range slices.Backward(h.sinceUninstall()) {
		if revision.Info.Status == release.StatusSuperseded {
			return revision
		}
	}
	return nil
}

// base returns the revision that an upgrade starts from, or nil if an install is due.
func (h history) base() *release.Release {
	if !h.hasRun() {
		return nil
	}
	return cmp.Or(h.running(), h.last())
}

// failedInstalls counts the installs that have failed in a row. It goes by their numbers, since not all records are kept.
func (h history) failedInstalls() int {
	attempts := h.sinceUninstall()
	switch {
	case len(attempts) == 0, h.hasRun():
		return 0
	case len(attempts) == len(h):
		return h.last().Version
	default:
		return h.last().Version - attempts[0].Version + 1
	}
}

// requireFreeName is the option replace, when it is off.
func (h history) requireFreeName(options plan.ReleaseOptions) error {
	if options.NoReplace && len(h) > 0 && len(h.sinceUninstall()) == 0 {
		return errors.New("an uninstalled release of this name has kept its history, and installOptions.replace is false")
	}
	return nil
}

// predates reports whether someone else installed the release, whether or not that went well.
func (h history) predates() bool {
	since := h.sinceUninstall()
	return len(since) > 0 && (since[0].Labels[revisionLabel] == "" || since[0].Labels[adoptedLabel] != "")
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
	case !h.hasRun():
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
