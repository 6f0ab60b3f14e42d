package source

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"
)

const (
	// A YAML syntax tree takes some twenty times the size of its text, so a large index is parsed in batches.
	indexBatchBytes    = 1 << 20
	maxIndexBatchBytes = 16 << 20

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
		Version string   `json:"version" yaml:"version"`
		URLs    []string `json:"urls"    yaml:"urls"`
		Digest  string   `json:"digest"  yaml:"digest"`
	} `json:"entries" yaml:"entries"`
	APIVersion string `json:"apiVersion" yaml:"apiVersion"`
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

func (i index) add(file indexFile) {
	for name, versions := range file.Entries {
		for _, v := range versions {
			if v.Version == "" {
				continue
			}
			entry := indexEntry{version: v.Version, digest: v.Digest}
			if len(v.URLs) > 0 {
				entry.url = v.URLs[0]
			}
			i[name] = append(i[name], entry)
		}
	}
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
	batches := indexBatches{index: index{}}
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
	if !batches.recognized {
		return nil, errNotAnIndex
	}
	return batches.index, nil
}

// decodeJSONIndex reads what `helm repo index --json` writes.
func decodeJSONIndex(reader io.Reader) (index, error) {
	text, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	var file indexFile
	_ = json.Unmarshal(text, &file) // A syntax error leaves file empty, and a wrong type only its own field.
	if file.APIVersion == "" && file.Entries == nil {
		return nil, errNotAnIndex
	}
	found := index{}
	found.add(file)
	return found, nil
}

// indexBatches cuts block-style YAML between two versions, and repeats the keys above the cut.
type indexBatches struct {
	index      index
	recognized bool
	batch      []byte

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
		return problemf("one part of it is over the limit of %d bytes", maxIndexBatchBytes)
	}
	return nil
}

func (b *indexBatches) flush() error {
	var file indexFile
	// One odd entry does not spoil the others.
	if err := yaml.Unmarshal(b.batch, &file); err != nil {
		if _, partial := errors.AsType[*yaml.TypeError](err); !partial {
			return errNotAnIndex
		}
	}
	b.recognized = b.recognized || file.APIVersion != "" || file.Entries != nil
	b.index.add(file)
	return nil
}
