package repository

import (
	"fmt"
	"slices"
	"sync"

	"sigs.k8s.io/yaml"
)

const indexPath = "/index.yaml"

// Helm is a classic chart repository: an index.yaml beside the archives.
type Helm struct {
	*Web

	mu      sync.Mutex
	entries map[string][]indexEntry
}

type index struct {
	APIVersion string                  `json:"apiVersion"`
	Entries    map[string][]indexEntry `json:"entries"`
}

type indexEntry struct {
	APIVersion string   `json:"apiVersion"`
	Name       string   `json:"name"`
	Version    string   `json:"version"`
	Digest     string   `json:"digest"`
	URLs       []string `json:"urls"`
}

// StartHelm serves an empty repository until Close.
func StartHelm(options Options) *Helm {
	h := &Helm{Web: StartWeb(options), entries: map[string][]indexEntry{}}
	h.writeIndex()
	return h
}

// Add publishes charts. One of the same name and version is replaced.
func (h *Helm) Add(charts ...Chart) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, chart := range charts {
		archive := chart.Archive()
		path := ArchivePath(chart)
		h.Overwrite(path, archive)
		if chart.Provenance != "" {
			h.Overwrite(path+".prov", []byte(chart.Provenance))
		}
		others := slices.DeleteFunc(h.entries[chart.Name], func(e indexEntry) bool { return e.Version == chart.Version })
		h.entries[chart.Name] = append(others, indexEntry{
			APIVersion: "v2",
			Name:       chart.Name,
			Version:    chart.Version,
			Digest:     sha256Hex(archive),
			URLs:       []string{path[1:]},
		})
	}
	h.writeIndex()
}

// Downloads counts the requests for a chart's archive.
func (h *Helm) Downloads(chart Chart) int {
	return h.Requests(ArchivePath(chart))
}

// IndexDownloads counts the requests for the index.
func (h *Helm) IndexDownloads() int {
	return h.Requests(indexPath)
}

// ArchivePath is where a Helm repository serves the chart.
func ArchivePath(chart Chart) string {
	return fmt.Sprintf("/charts/%s-%s.tgz", chart.Name, chart.Version)
}

func (h *Helm) writeIndex() {
	content, err := yaml.Marshal(index{APIVersion: "v1", Entries: h.entries})
	must(err)
	h.Overwrite(indexPath, content)
}
