package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v2"
)

const (
	chartFile = "Chart.yaml"

	// maxUnpackedBytes is Helm's own limit.
	maxUnpackedBytes = 100 << 20
	maxMetadataBytes = 1 << 20
)

// readChart checks that archive is a whole chart, and names it.
func readChart(archive []byte) (Chart, error) {
	text, err := chartMetadata(archive)
	if err != nil {
		if _, ours := errors.AsType[problem](err); !ours {
			err = problem("it is not a whole gzipped tarball")
		}
		return Chart{}, problemf("it is not a usable Helm chart: %v", err)
	}
	var metadata struct {
		Name    string `yaml:"name"`
		Version string `yaml:"version"`
	}
	if yaml.Unmarshal(text, &metadata) != nil || metadata.Name == "" || metadata.Version == "" {
		return Chart{}, problem("it is not a usable Helm chart: it has no Chart.yaml with a name and a version")
	}
	return Chart{Name: metadata.Name, Version: metadata.Version, Archive: archive}, nil
}

// chartMetadata returns the chart's own Chart.yaml, not a subchart's, or nil.
func chartMetadata(archive []byte) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	unpacked := &boundedBody{ReadCloser: unzipped, limit: maxUnpackedBytes}
	var text []byte
	for reader := tar.NewReader(unpacked); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			// The checksum comes after the end of the tar.
			_, err = io.Copy(io.Discard, unpacked)
			return text, err
		}
		if err != nil {
			return nil, err
		}
		if header.Size > maxUnpackedBytes-unpacked.read {
			return nil, unpacksTooLarge(unpacked.read, header.Size, maxUnpackedBytes)
		}
		// Charts packed on Windows have backslashes.
		if _, name, _ := strings.Cut(strings.ReplaceAll(header.Name, `\`, "/"), "/"); name != chartFile {
			continue
		}
		if header.Size > maxMetadataBytes {
			return nil, problemf("Chart.yaml has %d bytes, over the limit of %d", header.Size, maxMetadataBytes)
		}
		if text, err = io.ReadAll(reader); err != nil {
			return nil, err
		}
	}
}
