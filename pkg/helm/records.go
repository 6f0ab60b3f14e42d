package helm

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"

	"capstan.dev/capstan/pkg/content"
)

// Labels on stored revisions. Helm copies them to later ones, whoever makes those.
const (
	// revisionLabel holds the revision's own number if Capstan made it.
	revisionLabel = "capstan.dev/revision"

	// adoptedLabel remembers that someone else installed the release, after its history has forgotten.
	adoptedLabel = "capstan.dev/adopted"

	// editsLabel is on a revision that the profile's edits have changed.
	editsLabel = "capstan.dev/edits"

	// retriggerLabel names the last retrigger that was answered.
	retriggerLabel = "capstan.dev/retrigger"
)

// stampOf returns a digest that fits in a label.
func stampOf(value any) string { return content.DigestOf(value)[:32] }

// recordDriver marks the revisions that Capstan makes, and notices when Helm
// could not store one, which Helm only logs.
type recordDriver struct {
	driver.Driver
	adopted bool

	// amend changes the next revision before it is stored, and so before Helm acts on it.
	amend func(*release.Release)
	// spared, if set, is not deleted to shorten the history.
	spared *release.Release

	created   bool
	updateErr error
}

func (d *recordDriver) Create(key string, revision *release.Release) error {
	labels := map[string]string{}
	maps.Copy(labels, revision.Labels)
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "null" }) // Helm does so only in an upgrade.
	labels[revisionLabel] = strconv.Itoa(revision.Version)
	if d.adopted {
		labels[adoptedLabel] = "true"
	}
	if revision.Labels = labels; d.amend != nil {
		d.amend(revision)
	}
	err := d.Driver.Create(key, revision)
	d.amend, d.created = nil, d.created || err == nil
	if err != nil {
		return cmp.Or(checkRecordSize(revision), err)
	}
	return nil
}

func (d *recordDriver) Delete(key string) (*release.Release, error) {
	if d.spared != nil && strings.HasSuffix(key, ".v"+strconv.Itoa(d.spared.Version)) {
		return d.spared, nil
	}
	return d.Driver.Delete(key)
}

func (d *recordDriver) Update(key string, revision *release.Release) error {
	// Before an install, Helm would call an uninstalled revision superseded. Were
	// the install to fail, the history would then read as that of a release that runs.
	if d.amend != nil {
		return nil
	}
	d.updateErr = d.Driver.Update(key, revision)
	return d.updateErr
}

func isOurs(revision *release.Release) bool {
	return revision.Labels[revisionLabel] == strconv.Itoa(revision.Version)
}
