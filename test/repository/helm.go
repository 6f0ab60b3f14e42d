package repository

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/yaml"
)

const indexPath = "/index.yaml"

// Helm is a classic chart repository: an index.yaml beside the archives.
type Helm struct {
	*server

	mu      sync.Mutex
	entries map[string][]indexEntry
	files   map[string][]byte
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
	h := &Helm{entries: map[string][]indexEntry{}, files: map[string][]byte{}}
	h.writeIndex()
	h.server = startServer(options, http.HandlerFunc(h.serveFile))
	return h
}

// URL is the repository's address, for "helm repo add" or a profile's repositoryURL.
func (h *Helm) URL() string {
	return h.listener.URL
}

// Add publishes charts. One of the same name and version is replaced.
func (h *Helm) Add(charts ...Chart) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, chart := range charts {
		archive := chart.Archive()
		path := ArchivePath(chart)
		h.files[path] = archive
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

// Overwrite serves other bytes at a path and leaves the index as it is, which
// is how a test damages an archive or supplies an index of its own.
func (h *Helm) Overwrite(path string, content []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.files[path] = content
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
	h.files[indexPath] = content
}

func (h *Helm) serveFile(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	content, found := h.files[r.URL.Path]
	h.mu.Unlock()
	if !found {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("ETag", `"`+sha256Hex(content)+`"`)
	http.ServeContent(w, r, r.URL.Path, time.Time{}, bytes.NewReader(content))
}
