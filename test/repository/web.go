package repository

import (
	"bytes"
	"net/http"
	"sync"
	"time"
)

// Web serves files, each with an ETag.
type Web struct {
	*server
	root string

	filesMu sync.Mutex
	files   map[string][]byte
}

// StartWeb serves no files until Close.
func StartWeb(options Options) *Web {
	w := &Web{root: options.Root, files: map[string][]byte{}}
	w.server = startServer(options, http.HandlerFunc(w.serveFile))
	return w
}

// URL is the server's address. For a Helm repository it suits "helm repo add" and a profile's repositoryURL.
func (w *Web) URL() string {
	return w.listener.URL + w.root
}

// Overwrite serves content at a path, or nothing if it is nil. A repository's index
// stays as it is, which is how a test damages an archive or supplies an index of its own.
func (w *Web) Overwrite(path string, content []byte) {
	w.filesMu.Lock()
	defer w.filesMu.Unlock()
	w.files[path] = content
}

func (w *Web) serveFile(response http.ResponseWriter, r *http.Request) {
	w.filesMu.Lock()
	content := w.files[r.URL.Path]
	w.filesMu.Unlock()
	if content == nil {
		http.NotFound(response, r)
		return
	}
	response.Header().Set("ETag", `"`+sha256Hex(content)+`"`)
	http.ServeContent(response, r, r.URL.Path, time.Time{}, bytes.NewReader(content))
}

// Digest returns the digest of content, as Flux and registries write it.
func Digest(content []byte) string {
	return "sha256:" + sha256Hex(content)
}
