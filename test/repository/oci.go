package repository

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/google/go-containerregistry/pkg/registry"
	ociv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const (
	organization = "charts"

	configMediaType types.MediaType = "application/vnd.cncf.helm.config.v1+json"
	chartMediaType  types.MediaType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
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
		manifest, err := json.Marshal(ociv1.Manifest{
			SchemaVersion: 2,
			MediaType:     types.OCIManifestSchema1,
			Config:        o.pushBlob(chart, configMediaType, config),
			Layers:        []ociv1.Descriptor{o.pushBlob(chart, chartMediaType, chart.Archive())},
		})
		must(err)
		// A tag cannot hold "+", so Helm writes build metadata with "_".
		tag := strings.ReplaceAll(chart.Version, "+", "_")
		o.push(http.MethodPut, repositoryPath(chart)+"/manifests/"+tag, types.OCIManifestSchema1, manifest)
	}
}

// Downloads counts the requests for a chart's archive.
func (o *OCI) Downloads(chart Chart) int {
	return o.Requests(repositoryPath(chart) + "/blobs/sha256:" + sha256Hex(chart.Archive()))
}

func (o *OCI) pushBlob(chart Chart, mediaType types.MediaType, content []byte) ociv1.Descriptor {
	digest := ociv1.Hash{Algorithm: "sha256", Hex: sha256Hex(content)}
	o.push(http.MethodPost, repositoryPath(chart)+"/blobs/uploads/?digest="+digest.String(), mediaType, content)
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

func repositoryPath(chart Chart) string {
	return "/v2/" + organization + "/" + chart.Name
}
