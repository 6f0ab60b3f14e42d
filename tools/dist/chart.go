package main

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
)

var notInVersion = regexp.MustCompile(`[^0-9A-Za-z-]+`)

// packageChart packs the chart in dir, with the manifest that its template reads.
func packageChart(dir, version string, manifest []byte) (file, error) {
	files, err := readFiles(os.DirFS(dir))
	if err != nil {
		return file{}, fmt.Errorf("reading the chart in %s: %w", dir, err)
	}
	versions := fmt.Appendf(nil, "\nversion: %s\nappVersion: %q\n", chartVersion(version), version)
	for i, f := range files {
		if f.name == "Chart.yaml" {
			files[i].data = bytes.Replace(f.data, []byte("\nversion: 0.0.0\n"), versions, 1)
		}
	}
	data, err := packTarGzip(inFolder("capstan", append(files, file{name: manifestName, data: manifest})))
	return file{name: "capstan-" + chartVersion(version) + ".tgz", data: data}, err
}

// chartVersion is a semantic version, as Helm demands, also for a commit that has no tag.
func chartVersion(version string) string {
	if parsed, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v")); err == nil {
		return parsed.String()
	}
	return "0.0.0-g" + notInVersion.ReplaceAllString(version, "-")
}
