package source

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

const suggestedVersions = 5

// IsExactVersion reports whether version names one version, with or without a leading "v".
// Anything else, "1.2" included, can mean a different chart as time goes by.
func IsExactVersion(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil
}

// pickVersion returns the one of available that is written as wanted, or else the newest that satisfies it.
func pickVersion(available []string, wanted string) (string, error) {
	for _, spelling := range spellings(wanted) {
		if slices.Contains(available, spelling) {
			return spelling, nil
		}
	}
	var versions []*semver.Version
	for _, text := range available {
		if version, err := semver.NewVersion(text); err == nil {
			versions = append(versions, version)
		}
	}
	slices.SortFunc(versions, func(a, b *semver.Version) int {
		return cmp.Or(b.Compare(a), cmp.Compare(b.Original(), a.Original()))
	})

	constraint, err := semver.NewConstraint(cmp.Or(wanted, "*"))
	if err != nil {
		return "", problem("that is neither a version nor a range; " + newest(versions))
	}
	// Comparing ignores build metadata, but whoever names a build means that build.
	if namesBuild := IsExactVersion(wanted) && strings.Contains(wanted, "+"); !namesBuild {
		if i := slices.IndexFunc(versions, constraint.Check); i >= 0 {
			return versions[i].Original(), nil
		}
	}
	return "", problem("no such version; " + newest(versions))
}

// spellings returns the ways to write a version, the given one first.
func spellings(version string) []string {
	if !IsExactVersion(version) {
		return []string{version}
	}
	if bare, ok := strings.CutPrefix(version, "v"); ok {
		return []string{version, bare}
	}
	return []string{version, "v" + version}
}

func newest(sorted []*semver.Version) string {
	if len(sorted) == 0 {
		return "the chart has no versions"
	}
	var names []string
	for _, version := range sorted[:min(len(sorted), suggestedVersions)] {
		names = append(names, version.Original())
	}
	return "the newest are " + strings.Join(names, ", ")
}
