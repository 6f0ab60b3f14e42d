package addons

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/terminal"
)

const maxNamedClusters = 5

// List is what "get addons" prints.
type List struct {
	Items []AddOn `json:"items"`
}

// AddOn is a Helm release, whichever profiles bring it, or else the manifests of one feature of one profile.
type AddOn struct {
	// Name is NAMESPACE/RELEASE, or the profile's.
	Name  string             `json:"name"`
	Type  configv1.FeatureID `json:"type"`
	Chart string             `json:"chart,omitempty"`

	// Versions are those that run somewhere, the newest first. Manifests have one, which is empty.
	Versions []Version `json:"versions"`
}

// Version is one version of an add-on, and where it runs.
type Version struct {
	Version string `json:"version,omitempty"`
	// Behind is set if a newer version runs on another of the listed clusters.
	Behind   bool     `json:"behind"`
	Profiles []string `json:"profiles"`
	Clusters []string `json:"clusters"`
}

type identity struct {
	name    string
	feature configv1.FeatureID
	chart   string
}

type whereabouts struct {
	profiles, clusters sets.Set[string]
}

// Census gathers holdings into add-ons. Its zero value is empty.
type Census struct {
	found map[identity]map[string]whereabouts
}

// Add counts a holding. A release that has never been deployed runs nowhere.
func (c *Census) Add(h Holding) {
	for _, chart := range h.Charts {
		if chart.ChartVersion != "" {
			c.add(identity{path.Join(chart.Namespace, chart.ReleaseName), h.FeatureID, chart.ChartName}, chart.ChartVersion, h)
		}
	}
	if len(h.Resources) > 0 {
		c.add(identity{name: path.Join(h.Profile.Namespace, h.Profile.Name), feature: h.FeatureID}, "", h)
	}
}

func (c *Census) add(id identity, version string, h Holding) {
	if c.found == nil {
		c.found = map[identity]map[string]whereabouts{}
	}
	if c.found[id] == nil {
		c.found[id] = map[string]whereabouts{}
	}
	if _, known := c.found[id][version]; !known {
		c.found[id][version] = whereabouts{sets.New[string](), sets.New[string]()}
	}
	c.found[id][version].profiles.Insert(h.Profile.String())
	c.found[id][version].clusters.Insert(h.Cluster.String())
}

// List returns the add-ons by name.
func (c *Census) List() List {
	list := List{Items: []AddOn{}}
	for id, versions := range c.found {
		addOn := AddOn{Name: id.name, Type: id.feature, Chart: id.chart}
		newestFirst := slices.SortedFunc(maps.Keys(versions), func(a, b string) int { return cmp.Or(compareVersions(b, a), cmp.Compare(b, a)) })
		for _, version := range newestFirst {
			addOn.Versions = append(addOn.Versions, Version{
				Version: version, Behind: compareVersions(version, newestFirst[0]) < 0,
				Profiles: sets.List(versions[version].profiles), Clusters: sets.List(versions[version].clusters),
			})
		}
		list.Items = append(list.Items, addOn)
	}
	slices.SortFunc(list.Items, func(a, b AddOn) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Type, b.Type), cmp.Compare(a.Chart, b.Chart))
	})
	return list
}

// compareVersions takes what is no version for older than any that is.
func compareVersions(a, b string) int {
	parse := func(text string) *semver.Version {
		if version, err := semver.NewVersion(text); err == nil {
			return version
		}
		return semver.New(0, 0, 0, "0", "")
	}
	return parse(a).Compare(parse(b))
}

// Names returns those by which the add-on can be asked for: its own, its release's and its chart's.
func (a AddOn) Names() []string { return []string{a.Name, path.Base(a.Name), a.Chart} }

// line is one row of the table.
type line struct {
	addOn *AddOn
	Version
}

// Write adds a table with a row for each version. It names the clusters of all but the most common, and if it is wide all.
func (l List) Write(page *terminal.Page, wide bool) {
	var lines []line
	for i := range l.Items {
		for _, version := range l.Items[i].Versions {
			lines = append(lines, line{&l.Items[i], version})
		}
	}
	page.Table(fleetview.TableOf(lines, []fleetview.Field[line]{
		{Title: "NAME", Text: func(l line) string { return l.addOn.Name }},
		{Title: "TYPE", Fit: terminal.Drop, Text: func(l line) string { return string(l.addOn.Type) }},
		{Title: "CHART", Fit: terminal.Drop, Hidden: !wide, Text: func(l line) string { return l.addOn.Chart }},
		{Title: "PROFILES", Fit: terminal.Drop, Hidden: !wide, Text: func(l line) string { return strings.Join(l.Profiles, ",") }},
		{Title: "VERSION", Span: line.version},
		{Title: "CLUSTERS", Text: func(l line) string { return strconv.Itoa(len(l.Clusters)) }},
		{Title: "WHERE", Fit: terminal.Beneath, Text: func(l line) string { return l.where(wide) }},
	}))
}

func (l line) version() terminal.Span {
	if l.Behind {
		return terminal.Warning.Of(l.Version.Version + " (behind)")
	}
	return fleetview.Cell(l.Version.Version)
}

func (l line) where(wide bool) string {
	commonest := slices.MaxFunc(l.addOn.Versions, func(a, b Version) int { return cmp.Compare(len(a.Clusters), len(b.Clusters)) })
	switch {
	case wide:
		return strings.Join(l.Clusters, ", ")
	case l.Version.Version == commonest.Version && len(l.Clusters) > 2:
		return ""
	}
	return fleetview.Sample(l.Clusters, maxNamedClusters, len(l.Clusters))
}
