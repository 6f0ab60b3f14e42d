// Package repository serves charts and files to tests and to the demo, from a real HTTP
// server, OCI registry or Git repository on loopback, and builds the archives to serve.
package repository

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"sigs.k8s.io/yaml"
)

const chartFile = "Chart.yaml"

// Files maps slash-separated paths to their content.
type Files map[string]string

// ReadFiles reads every file under dir, and names each relative to it.
func ReadFiles(fsys fs.FS, dir string) (Files, error) {
	tree, err := fs.Sub(fsys, dir)
	if err != nil {
		return nil, err
	}
	files := Files{}
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(tree, name)
		files[name] = string(content)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", dir, err)
	}
	return files, nil
}

// Tarball packs the files as a gzipped tar. Equal files give equal bytes.
// It panics on a name that tar cannot hold.
func (f Files) Tarball() []byte {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		must(archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(f[name]))}))
		_, err := archive.Write([]byte(f[name]))
		must(err)
	}
	must(archive.Close())
	must(compressor.Close())
	return packed.Bytes()
}

// Chart is the source of a Helm chart.
type Chart struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Files are relative to the chart's root, such as "templates/service.yaml".
	// A Chart.yaml is made from Name and Version unless there is one.
	Files Files `json:"-"`
	// Provenance, if set, is published beside the archive.
	Provenance string `json:"-"`
}

// ReadChart reads the chart whose Chart.yaml is in dir.
func ReadChart(fsys fs.FS, dir string) (Chart, error) {
	files, err := ReadFiles(fsys, dir)
	if err != nil {
		return Chart{}, err
	}
	chart := Chart{Files: files}
	if err := yaml.Unmarshal([]byte(files[chartFile]), &chart); err != nil {
		return Chart{}, fmt.Errorf("%s: %w", path.Join(dir, chartFile), err)
	}
	if chart.Name == "" || chart.Version == "" {
		return Chart{}, fmt.Errorf("%s must give a name and a version", path.Join(dir, chartFile))
	}
	return chart, nil
}

// Directory returns the chart's files, Chart.yaml included, below dir.
func (c Chart) Directory(dir string) Files {
	files := Files{path.Join(dir, chartFile): fmt.Sprintf("apiVersion: v2\nname: %q\nversion: %q\n", c.Name, c.Version)}
	for name, content := range c.Files {
		files[dir+"/"+name] = content
	}
	return files
}

// Archive packs the chart as "helm package" would.
func (c Chart) Archive() []byte {
	return c.Directory(c.Name).Tarball()
}

func sha256Hex(content []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(content))
}

// must is for work in memory, which fails only by a mistake in the calling test.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
