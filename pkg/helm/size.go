package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	"helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
)

// maxRecordSize is what a Secret holds, less room for the outcome that Helm adds. A record that could not take that would stay pending.
const maxRecordSize = corev1.MaxSecretSize - 8<<10

// requireRoom refuses a release whose record would be too large, before its namespace or CRDs are written.
// That takes a render, so a chart that is far too small for it is left to the check on storing.
func (s *session) requireRoom(request Request, revisions history) error {
	if len(request.Archive)+len(request.Values) < maxRecordSize/5 {
		return nil
	}
	enabled, values, err := request.loadEnabled()
	if err == nil {
		err = s.useCurrentAPIs(request)
	}
	if err != nil {
		return err
	}
	// A chart may not render until its CRDs are there. It is then weighed without its output.
	rendered, _ := s.render(request, s.next(revisions))
	return checkRecordSize(&release.Release{Chart: enabled, Config: values, Manifest: rendered.Manifest, Hooks: rendered.Hooks})
}

// checkRecordSize encodes a revision as Helm does.
func checkRecordSize(revision *release.Release) error {
	var packed bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // The level is valid.
	if err := errors.Join(json.NewEncoder(compressor).Encode(revision), compressor.Close()); err != nil {
		return fmt.Errorf("encoding the release's record: %w", err)
	}
	if size := base64.StdEncoding.EncodedLen(packed.Len()); size > maxRecordSize {
		return fmt.Errorf("Helm's record of the release would take %d bytes, and the limit is %d, since it is one Secret: "+
			"leave files out of the chart, move them to a subchart, or split the release", size, maxRecordSize)
	}
	return nil
}
