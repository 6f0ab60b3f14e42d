package helm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"capstan.dev/capstan/pkg/manifest"
)

const (
	// maxUnpackedBytes is Helm's own limit, which it applies to each subchart's archive apart.
	maxUnpackedBytes = 100 << 20
	maxSubchartDepth = 8
	maxValuesBytes   = 16 << 20
)

var (
	parsedOnLoad    = regexp.MustCompile(`(?s)^(charts/[^/]+/)*((Chart|requirements)\.(yaml|lock)|values\.yaml|crds/.*\.(?i:ya?ml|json))$`)
	subchartArchive = regexp.MustCompile(`^(charts/[^/]+/)*charts/[^/_.][^/]*\.tgz$`)
)

// requireLoadable refuses a chart that would take too much memory to load.
func (r Request) requireLoadable() (hasSubcharts bool, _ error) {
	var allowance manifest.Allowance
	err := eachFile(r.Archive, maxUnpackedBytes, func(name string, data []byte) error {
		if hasSubcharts = hasSubcharts || strings.HasPrefix(name, "charts/"); !parsedOnLoad.MatchString(name) {
			return nil
		}
		if err := allowance.Check(data); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	})
	if err != nil {
		return false, fmt.Errorf("loading the chart: %w", err)
	}
	// Subcharts multiply values, by their aliases, imports and globals.
	enabled, _, err := r.loadEnabled()
	if err != nil {
		return false, err
	}
	if merged, _ := json.Marshal(enabled.Values); len(merged) > maxValuesBytes {
		return false, fmt.Errorf("the values of the chart and its subcharts have %d bytes, over the limit of %d", len(merged), maxValuesBytes)
	}
	return hasSubcharts, nil
}

// eachFile visits the files of a chart, by the names that Helm gives them. A subchart's archive counts as a directory.
func eachFile(archive []byte, limit int64, visit func(name string, data []byte) error) error {
	return (&unpacking{limit: limit, visit: visit}).unpack("", bytes.NewReader(archive), 0)
}

type unpacking struct {
	size, limit int64
	visit       func(name string, data []byte) error
}

func (u *unpacking) unpack(directory string, archive io.Reader, depth int) error {
	const headerBytes = 512
	if depth > maxSubchartDepth {
		return fmt.Errorf("subcharts are nested at least %d deep, over the limit of %d", depth, maxSubchartDepth)
	}
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	// Extended headers are read unseen, and so are bounded apart.
	for files := tar.NewReader(io.LimitReader(unzipped, 2*u.limit)); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if u.size += headerBytes + int64(len(header.Name)) + min(max(header.Size, 0), 1<<60); u.size > u.limit {
			return fmt.Errorf("with its subcharts it unpacks to at least %d bytes, over the limit of %d", u.size, u.limit)
		}
		name := directory + nameInChart(header.Name)
		if subchartArchive.MatchString(name) {
			err = u.unpack(name+"/", files, depth+1)
		} else {
			err = u.read(name, files)
		}
		if err != nil {
			return err
		}
	}
}

func (u *unpacking) read(name string, file io.Reader) error {
	data, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	return u.visit(name, data)
}

// nameInChart drops the chart's own directory. Charts packed on Windows have backslashes.
func nameInChart(entry string) string {
	separator := "/"
	if strings.Contains(entry, `\`) {
		separator = `\`
	}
	_, name, _ := strings.Cut(entry, separator)
	return path.Clean(strings.ReplaceAll(name, separator, "/"))
}
