package repository

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/registry"
	ociv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const (
	organization = "charts"

	configMediaType     types.MediaType = "application/vnd.cncf.helm.config.v1+json"
	chartMediaType      types.MediaType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	provenanceMediaType types.MediaType = "application/vnd.cncf.helm.chart.provenance.v1.prov"
)

// OCI is a registry that holds charts as "helm push" stores them.
type OCI struct {
	*server
}

// StartOCI serves an empty registry until Close.
func StartOCI(options Options) *OCI {
	return &OCI{startServer(options, registry.New(registry.Logger(log.New(io.Discard, "", 0))))}
}

// URL is the oci:// path above the charts, for a profile's repositoryURL.
func (o *OCI) URL() string {
	return "oci://" + o.Host() + "/" + organization
}

// Add pushes charts, each tagged with its version.
func (o *OCI) Add(charts ...Chart) {
	for _, chart := range charts {
		config, err := json.Marshal(map[string]string{"apiVersion": "v2", "name": chart.Name, "version": chart.Version})
		must(err)
		layers := []ociv1.Descriptor{o.pushBlob(chart.Name, chartMediaType, chart.Archive())}
		if chart.Provenance != "" {
			layers = append(layers, o.pushBlob(chart.Name, provenanceMediaType, []byte(chart.Provenance)))
		}
		// A tag cannot hold "+", so Helm writes build metadata with "_".
		o.pushManifest(chart.Name, strings.ReplaceAll(chart.Version, "+", "_"), o.pushBlob(chart.Name, configMediaType, config), layers)
	}
}

// Push stores an artifact with a layer for each file, as "oras push" does, and returns its digest.
func (o *OCI) Push(name, tag string, files Files) string {
	var layers []ociv1.Descriptor
	for _, title := range slices.Sorted(maps.Keys(files)) {
		layer := o.pushBlob(name, types.OCIUncompressedLayer, []byte(files[title]))
		layer.Annotations = map[string]string{"org.opencontainers.image.title": title}
		layers = append(layers, layer)
	}
	return o.pushManifest(name, tag, o.pushBlob(name, "application/vnd.oci.empty.v1+json", []byte("{}")), layers)
}

func (o *OCI) pushManifest(name, tag string, config ociv1.Descriptor, layers []ociv1.Descriptor) string {
	manifest, err := json.Marshal(ociv1.Manifest{SchemaVersion: 2, MediaType: types.OCIManifestSchema1, Config: config, Layers: layers})
	must(err)
	o.push(http.MethodPut, repositoryPath(name)+"/manifests/"+tag, types.OCIManifestSchema1, manifest)
	return Digest(manifest)
}

// Downloads counts the requests for a chart's archive.
func (o *OCI) Downloads(chart Chart) int {
	return o.Requests(repositoryPath(chart.Name) + "/blobs/sha256:" + sha256Hex(chart.Archive()))
}

func (o *OCI) pushBlob(name string, mediaType types.MediaType, content []byte) ociv1.Descriptor {
	digest := ociv1.Hash{Algorithm: "sha256", Hex: sha256Hex(content)}
	o.push(http.MethodPost, repositoryPath(name)+"/blobs/uploads/?digest="+digest.String(), mediaType, content)
	return ociv1.Descriptor{MediaType: mediaType, Digest: digest, Size: int64(len(content))}
}

// push calls the registry directly, so that it works during an outage and is not counted.
func (o *OCI) push(method, target string, mediaType types.MediaType, content []byte) {
	request := httptest.NewRequestWithContext(context.Background(), method, target, bytes.NewReader(content))
	request.Header.Set("Content-Type", string(mediaType))
	response := httptest.NewRecorder()
	o.content.ServeHTTP(response, request)
	if response.Code != http.StatusCreated {
		panic(fmt.Sprintf("%s %s: %d %s", method, target, response.Code, response.Body))
	}
}

func repositoryPath(name string) string {
	return "/v2/" + organization + "/" + name
}
