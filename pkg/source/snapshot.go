package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"path"
	"strings"
)

const (
	maxEntries   = 100_000
	maxNameBytes = 4096

	errDamaged = problem("the archive is damaged")
)

// Snapshot is all that an origin held at one moment.
type Snapshot struct {
	// Revision is the commit or digest. Version is what Download takes to tell that nothing has changed.
	Revision, Version string

	// entries has clean, relative names, and no directories.
	entries     map[string]entry
	size, limit int64
	added       int
}

type entry struct {
	data []byte
	// link is the target of a symbolic link, relative to the link's directory.
	link      string
	submodule bool
	// loose is set for a file that came by itself, not in an archive.
	loose bool
}

func newSnapshot(revision string, limits limits) *Snapshot {
	return &Snapshot{Revision: revision, Version: revision, entries: map[string]entry{}, limit: limits.snapshotBytes}
}

// Size is about the memory that it takes, in bytes.
func (s *Snapshot) Size() int64 { return s.size }

// reserve counts an entry of any kind, before it is read.
func (s *Snapshot) reserve(name string, size int64) error {
	s.added++
	switch {
	case len(name) > maxNameBytes:
		return problemf("entry %.80q has a name longer than the limit of %d bytes", name, maxNameBytes)
	case escapes(name):
		return problemf("entry %q is outside the archive", name)
	case s.added > maxEntries:
		return overLimitf("it has at least %d entries, over the limit of %d", s.added, maxEntries)
	case size > s.limit-s.size:
		return unpacksTooLarge(s.size, size, s.limit)
	}
	s.size += size
	return nil
}

// unpacksTooLarge refuses the next piece of an archive, whose size may be anything that the archive claims.
func unpacksTooLarge(before, next, limit int64) error {
	return overLimitf("it unpacks to at least %d bytes, over the limit of %d", uint64(before)+uint64(next), limit)
}

// gunzip measures before it allocates, so that refusing a bomb takes no memory.
func (s *Snapshot) gunzip(packed []byte) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, errDamaged
	}
	room := s.limit - s.size
	size, err := io.Copy(io.Discard, io.LimitReader(unzipped, room+1))
	if size > room {
		// A gzip stream ends with its size, less any multiple of 4 GiB.
		return nil, unpacksTooLarge(s.size, max(size, int64(binary.LittleEndian.Uint32(packed[len(packed)-4:]))), s.limit)
	}
	if err != nil || unzipped.Reset(bytes.NewReader(packed)) != nil {
		return nil, errDamaged
	}
	body := make([]byte, size)
	_, err = io.ReadFull(unzipped, body)
	return body, err
}

// addDownload adds a tarball's files or a single one, gzipped or not.
func (s *Snapshot) addDownload(name string, body []byte) error {
	if bytes.HasPrefix(body, []byte{0x1f, 0x8b}) {
		var err error
		if body, err = s.gunzip(body); err != nil {
			return err
		}
		name = strings.TrimSuffix(name, ".gz")
	}
	// A tar has a header with a checksum, or nothing but its end.
	if _, err := tar.NewReader(bytes.NewReader(body)).Next(); err == nil || errors.Is(err, io.EOF) && len(body) > 0 {
		return s.addTar(body)
	}
	if name = cleanPath(name); name == "." {
		name = "index"
	}
	s.entries[name] = entry{data: body, loose: true}
	return s.reserve(name, int64(len(body)))
}

func (s *Snapshot) addTar(archive []byte) error {
	// A tar that is cut between two files reads as whole, but for its end.
	if !bytes.HasSuffix(archive, make([]byte, 512)) {
		return errDamaged
	}
	for reader := tar.NewReader(bytes.NewReader(archive)); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return errDamaged
		}
		name := cleanPath(header.Name)
		if err := s.reserve(name, header.Size); err != nil {
			return err
		}
		if name == "." || strings.HasPrefix(path.Base(name), "._") { // The latter hold macOS attributes.
			continue
		}
		switch header.Typeflag {
		case tar.TypeReg, tar.TypeGNUSparse:
			data := make([]byte, header.Size)
			if _, err := io.ReadFull(reader, data); err != nil {
				return errDamaged
			}
			s.entries[name] = entry{data: data}
		case tar.TypeSymlink:
			s.entries[name] = entry{link: header.Linkname}
		case tar.TypeLink:
			// A hard link names its target from the root.
			s.entries[name] = entry{link: strings.Repeat("../", strings.Count(name, "/")) + cleanPath(header.Linkname)}
		}
	}
}

// cleanPath takes a leading slash to mean the root of the tree, which is ".".
func cleanPath(name string) string { return path.Clean(strings.TrimLeft(name, "/")) }

func escapes(clean string) bool { return clean == ".." || strings.HasPrefix(clean, "../") }

// isWithin reports whether name is dir or lies below it.
func isWithin(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}
