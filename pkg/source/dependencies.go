package source

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"
)

const maxDependencies = 100

// Dependencies says how the repositories that a chart names are reached.
type Dependencies struct {
	// Access has a login that goes only to the host of Repository, unless it is to be passed to all.
	Access     Access
	Repository string `json:",omitempty"`

	// DockerConfig, if set, has the logins for other hosts.
	DockerConfig []byte `json:",omitempty"`
}

func (d *Dependencies) accessTo(repositoryURL string) Access {
	access := d.Access
	own, ownErr := parseRepositoryURL(d.Repository)
	other, otherErr := parseRepositoryURL(repositoryURL)
	if access.PassCredentialsAll || ownErr == nil && otherErr == nil && origin(own) == origin(other) {
		return access
	}
	// A host without an entry is tried anonymously.
	access.Username, access.Password, _ = DockerLogin(d.DockerConfig, repositoryURL)
	access.Token = ""
	return access
}

type dependency struct {
	Name       string `yaml:"name"`
	Version    string `yaml:"version"`
	Repository string `yaml:"repository"`
}

// lackingDependencies lists what a chart names and does not have under charts/, at the versions of its lock file.
func lackingDependencies(files Files) ([]dependency, error) {
	named, err := readDependencies(files, chartFile, "requirements.yaml")
	if err != nil {
		return nil, err
	}
	locked, err := readDependencies(files, "Chart.lock", "requirements.lock")
	if err != nil {
		return nil, err
	}
	present := subcharts(files)
	var lacking []dependency
	for _, d := range named {
		if slices.Contains(present, d.Name) {
			continue
		}
		if d.Name == "" || strings.ContainsAny(d.Name, `/\`) || d.Name[0] == '.' {
			return nil, problemf("%q is not the name of a dependency", d.Name)
		}
		if i := slices.IndexFunc(locked, d.isLockedBy); i >= 0 {
			d.Version = locked[i].Version
		}
		if !slices.Contains(lacking, d) {
			lacking = append(lacking, d)
		}
	}
	return lacking, nil
}

func (d dependency) isLockedBy(lock dependency) bool {
	_, err := pickVersion([]string{lock.Version}, d.Version)
	return err == nil && lock.Name == d.Name && lock.Repository == d.Repository
}

func readDependencies(files Files, names ...string) ([]dependency, error) {
	var all []dependency
	for _, name := range names {
		var file struct {
			Dependencies []dependency `yaml:"dependencies"`
		}
		if len(files[name]) > maxMetadataBytes || yaml.Unmarshal(files[name], &file) != nil {
			return nil, problemf("%s is not valid", name)
		}
		all = append(all, file.Dependencies...)
	}
	if len(all) > maxDependencies {
		return nil, problemf("the chart has %d dependencies, over the limit of %d", len(all), maxDependencies)
	}
	return all, nil
}

// subcharts names the charts under charts/, packed or not.
func subcharts(files Files) (names []string) {
	for name, data := range files {
		if packed, _ := path.Match("charts/*.tgz", name); packed {
			data, _ = chartMetadata(data)
		} else if unpacked, _ := path.Match("charts/*/"+chartFile, name); !unpacked {
			continue
		}
		var metadata dependency
		if len(data) <= maxMetadataBytes && yaml.Unmarshal(data, &metadata) == nil {
			names = append(names, metadata.Name)
		}
	}
	return names
}

// complete adds to a chart's files the dependencies that it lacks. Without a way to fetch them, that is an error.
func (c *Charts) complete(ctx context.Context, files Files, dependencies *Dependencies) error {
	lacking, err := lackingDependencies(files)
	if err != nil {
		return err
	}
	var size int64
	for _, d := range lacking {
		if dependencies == nil {
			return problemf("dependency %q is not in the chart's charts directory; set options.dependencyUpdate to fetch it", d.Name)
		}
		if _, err := parseRepositoryURL(d.Repository); err != nil {
			return problemf("dependency %q: %v", d.Name, err)
		}
		chart, err := c.Fetch(ctx, ChartRequest{RepositoryURL: d.Repository, Name: d.Name, Version: d.Version, Access: dependencies.accessTo(d.Repository)})
		if err != nil {
			return &Error{Kind: DependencyFailed, Cause: fmt.Errorf("its dependency, %w", err)}
		}
		if size += int64(len(chart.Archive)); size > c.limits.archiveBytes {
			return problemf("its dependencies have at least %d bytes, over the limit of %d", size, c.limits.archiveBytes)
		}
		files["charts/"+d.Name+"-"+url.PathEscape(chart.Version)+".tgz"] = chart.Archive
	}
	return nil
}

// withDependencies returns a packaged chart with its dependencies. One that lacks none stays as it is.
func (c *Charts) withDependencies(ctx context.Context, archive []byte, dependencies *Dependencies) ([]byte, error) {
	packed, err := NewArchive(archive).Files()
	if err != nil {
		return nil, err
	}
	files := Files{}
	for name, data := range packed {
		if _, inChart, found := strings.Cut(strings.ReplaceAll(name, `\`, "/"), "/"); found {
			files[inChart] = data
		}
	}
	before := len(files)
	if err := c.complete(ctx, files, dependencies); err != nil || len(files) == before {
		return archive, err
	}
	return files.pack("chart/", c.limits.archiveBytes)
}
