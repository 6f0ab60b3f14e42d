package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// Files maps clean, slash-separated names to their content.
type Files map[string][]byte

// Below returns the files that are, or lie below, one of paths. Each path must have some.
func (f Files) Below(paths []string) (Files, error) {
	chosen := Files{}
	for _, wanted := range paths {
		dir, found := cleanPath(wanted), false
		for name, data := range f {
			if isWithin(name, dir) {
				chosen[name], found = data, true
			}
		}
		if !found {
			return nil, noSuchPath(wanted)
		}
	}
	return chosen, nil
}

func noSuchPath(name string) error {
	return &Error{Kind: NoSuchPath, Cause: problemf("path %q does not exist", name)}
}

// Digest covers names and content, and nothing about how they were packed.
func (f Files) Digest() string {
	sum := sha256.New()
	for _, name := range f.names() {
		_, _ = fmt.Fprintf(sum, "%q %d\n", name, len(f[name]))
		_, _ = sum.Write(f[name])
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (f Files) names() []string { return slices.Sorted(maps.Keys(f)) }

// pack returns a gzipped tar that has prefix before each name. Equal files give equal bytes.
func (f Files) pack(prefix string, limit int64) ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	for _, name := range f.names() {
		if archive.WriteHeader(&tar.Header{Name: prefix + name, Mode: 0o644, Size: int64(len(f[name]))}) != nil {
			return nil, problemf("no archive can hold a file named %q", prefix+name)
		}
		// Nothing else can fail, in memory.
		_, _ = archive.Write(f[name])
	}
	_ = archive.Close()
	_ = compressor.Close()
	if size := int64(packed.Len()); size > limit {
		return nil, problemf("the files pack to %d bytes, over the limit of %d; name fewer paths", size, limit)
	}
	return packed.Bytes(), nil
}

// Archive is a packed chart or tree. It is safe for concurrent use.
type Archive struct {
	Packed []byte

	// Files unpacks it, once. The result must not be changed.
	Files func() (Files, error)
}

// NewArchive takes what Pack or Fetch gave.
func NewArchive(packed []byte) *Archive {
	return &Archive{Packed: packed, Files: sync.OnceValues(func() (Files, error) {
		snapshot := newSnapshot("", defaultLimits)
		if err := snapshot.addDownload("", packed); err != nil {
			return nil, err
		}
		files := Files{}
		for name, e := range snapshot.entries {
			files[name] = e.data
		}
		return files, nil
	})}
}
