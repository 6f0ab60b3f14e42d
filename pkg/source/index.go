package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"go.yaml.in/yaml/v2" // Version 3 takes time by the square of a map's keys.

	"capstan.dev/capstan/pkg/manifest"
)

const (
	// A YAML syntax tree takes some twenty times the size of its text, so a large index is parsed in batches.
	indexBatchBytes    = 1 << 20
	maxIndexBatchBytes = 16 << 20
	maxIndexVersions   = 1_000_000

	errNotAnIndex = problem("it is not the index of a Helm repository")
)

// index holds, by chart name, only what is needed to fetch each version.
type index map[string][]indexEntry

type indexEntry struct {
	version, url, digest string
}

// indexFile is the part of index.yaml that we read.
type indexFile struct {
	Entries map[string][]struct {
		Version string   `yaml:"version"`
		URLs    []string `yaml:"urls"`
		Digest  string   `yaml:"digest"`
	} `yaml:"entries"`
	APIVersion string `yaml:"apiVersion"`
}

func (i index) find(name, wanted string) (indexEntry, error) {
	entries := i[name]
	if len(entries) == 0 {
		return indexEntry{}, problem("the repository has no such chart")
	}
	versions := make([]string, len(entries))
	for n, entry := range entries {
		versions[n] = entry.version
	}
	version, err := pickVersion(versions, wanted)
	if err != nil {
		return indexEntry{}, err
	}
	return entries[slices.Index(versions, version)], nil
}

// indexBuilder collects an index as it is read.
type indexBuilder struct {
	index      index
	versions   int
	recognized bool
}

func (b *indexBuilder) add(chart string, entry indexEntry) error {
	if b.versions++; b.versions > maxIndexVersions {
		return problemf("it lists at least %d versions, over the limit of %d", b.versions, maxIndexVersions)
	}
	if entry.version != "" {
		b.index[chart] = append(b.index[chart], entry)
	}
	return nil
}

func (b *indexBuilder) finish() (index, error) {
	if !b.recognized {
		return nil, errNotAnIndex
	}
	return b.index, nil
}

func decodeIndex(body io.Reader) (index, error) {
	reader := bufio.NewReader(body)
	start, err := reader.Peek(64)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) {
		return decodeJSONIndex(reader)
	}
	batches := indexBatches{indexBuilder: indexBuilder{index: index{}}}
	lines := bufio.NewScanner(reader)
	lines.Buffer(nil, maxIndexBatchBytes)
	for lines.Scan() {
		if err := batches.addLine(lines.Bytes()); err != nil {
			return nil, err
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	if err := batches.flush(); err != nil {
		return nil, err
	}
	return batches.finish()
}

// indexBatches cuts block-style YAML between two versions, and repeats the keys above the cut.
type indexBatches struct {
	indexBuilder
	batch []byte

	inEntries bool
	// chartLine is the key of the chart in hand. The indents are -1 until seen.
	chartLine               []byte
	chartIndent, itemIndent int
}

func (b *indexBatches) addLine(line []byte) error {
	text := bytes.TrimLeft(line, " ")
	indent := len(line) - len(text)
	isItem := bytes.HasPrefix(text, []byte("- ")) || string(text) == "-"
	var resume []byte
	switch {
	case len(text) == 0 || text[0] == '#':
	case indent == 0:
		b.inEntries, b.chartIndent, b.itemIndent = string(bytes.TrimSpace(text)) == "entries:", -1, -1
	case !b.inEntries:
	case !isItem && (b.chartIndent < 0 || indent == b.chartIndent):
		b.chartLine, b.chartIndent, b.itemIndent = bytes.Clone(line), indent, -1
		resume = []byte("entries:\n")
	case isItem && b.itemIndent < 0:
		b.itemIndent = indent
	case isItem && indent == b.itemIndent:
		resume = slices.Concat([]byte("entries:\n"), b.chartLine, []byte("\n"))
	}
	if resume != nil && len(b.batch) > indexBatchBytes {
		if err := b.flush(); err != nil {
			return err
		}
		b.batch = append(b.batch[:0], resume...)
	}
	if b.batch = append(append(b.batch, line...), '\n'); len(b.batch) > maxIndexBatchBytes {
		return problemf("one part of it has at least %d bytes, over the limit of %d", len(b.batch), maxIndexBatchBytes)
	}
	return nil
}

func (b *indexBatches) flush() error {
	if err := new(manifest.Allowance).Check(b.batch); err != nil {
		return problemf("one part of it cannot be read: %v", err)
	}
	var file indexFile
	// One odd entry does not spoil the others.
	if err := yaml.Unmarshal(b.batch, &file); err != nil {
		if _, partial := errors.AsType[*yaml.TypeError](err); !partial {
			return errNotAnIndex
		}
	}
	b.recognized = b.recognized || file.APIVersion != "" || file.Entries != nil
	for chart, versions := range file.Entries {
		for _, v := range versions {
			entry := indexEntry{version: v.Version, digest: v.Digest}
			if len(v.URLs) > 0 {
				entry.url = v.URLs[0]
			}
			if err := b.add(chart, entry); err != nil {
				return err
			}
		}
	}
	return nil
}
