package kustomize

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

const (
	maxPackedBytes   = 20 << 20
	maxUnpackedBytes = 100 << 20
	maxEntries       = 50_000
	maxNameBytes     = 4096
	maxLinkHops      = 40
)

// tree is an unpacked archive. Names are clean and relative, and the root is ".".
// Kustomize's own in-memory file system has no links, and refuses names such as "read me".
type tree struct {
	entries map[string]entry
}

type entry struct {
	isDir   bool
	content []byte
	// link is the target of a link, relative to the link's directory.
	link string
}

func unpack(archive []byte) (*tree, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, errors.New("the archive is not a gzipped tarball")
	}
	limited := &io.LimitedReader{R: unzipped, N: maxUnpackedBytes + 1}
	files := &tree{entries: map[string]entry{".": {isDir: true}}}
	err = files.read(tar.NewReader(limited))
	if err == nil {
		// The checksum comes after the end of the tar.
		if _, err = io.Copy(io.Discard, limited); err != nil {
			err = damaged(err)
		}
	}
	if limited.N == 0 {
		return nil, fmt.Errorf("the archive unpacks to more than the limit of %d bytes", maxUnpackedBytes)
	}
	return files, err
}

func (t *tree) read(reader *tar.Reader) error {
	// Sparse files are larger than the stream that holds them, so sizes are added up too.
	var total int64
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return damaged(err)
		}
		name := path.Clean(header.Name)
		switch {
		case len(name) > maxNameBytes || len(header.Linkname) > maxNameBytes:
			return fmt.Errorf("archive entry %.80q has a name longer than the limit of %d bytes", name, maxNameBytes)
		case escapes(name):
			return fmt.Errorf("archive entry %q is outside the archive", header.Name)
		case header.Size > maxUnpackedBytes-total:
			return fmt.Errorf("with %q, of %d bytes, the archive unpacks to more than the limit of %d bytes", name, header.Size, maxUnpackedBytes)
		case name == "." || strings.HasPrefix(path.Base(name), "._"): // The latter hold macOS attributes.
			continue
		}
		total += header.Size
		if err := t.add(name, header, reader); err != nil {
			return err
		}
		if len(t.entries) > maxEntries {
			return fmt.Errorf("the archive has more entries than the limit of %d", maxEntries)
		}
	}
}

func (t *tree) add(name string, header *tar.Header, content io.Reader) error {
	var e entry
	switch header.Typeflag {
	case tar.TypeDir:
		e.isDir = true
	case tar.TypeReg, tar.TypeGNUSparse:
		e.content = make([]byte, header.Size)
		if _, err := io.ReadFull(content, e.content); err != nil {
			return damaged(err)
		}
	case tar.TypeSymlink:
		e.link = header.Linkname
	case tar.TypeLink:
		// A hard link names its target from the root.
		if e.link = header.Linkname; !path.IsAbs(e.link) {
			e.link = strings.Repeat("../", strings.Count(name, "/")) + e.link
		}
	default:
		return nil
	}
	t.entries[name] = e
	for dir := path.Dir(name); ; dir = path.Dir(dir) {
		if _, ok := t.entries[dir]; ok {
			return nil
		}
		t.entries[dir] = entry{isDir: true}
	}
}

// resolve follows links to the real name of an entry, which need not exist. It fails if that leaves the tree.
func (t *tree) resolve(name string) (string, error) {
	resolved, lastLink, hops := ".", "", 0
	for pending := strings.Split(name, "/"); len(pending) > 0; {
		resolved, pending = path.Join(resolved, pending[0]), pending[1:]
		target := t.entries[resolved].link
		if target != "" {
			lastLink = resolved
		}
		switch outside := escapes(resolved) || path.IsAbs(target); {
		case outside && lastLink != "":
			return "", fmt.Errorf("link %q leads outside the archive", lastLink)
		case outside:
			return "", fmt.Errorf("%q is outside the archive", name)
		case target == "":
			continue
		}
		if hops++; hops > maxLinkHops {
			return "", fmt.Errorf("link %q is part of a loop", lastLink)
		}
		resolved, pending = path.Dir(resolved), append(strings.Split(target, "/"), pending...)
	}
	return resolved, nil
}

// escapes takes a clean name.
func escapes(name string) bool {
	return path.IsAbs(name) || name == ".." || strings.HasPrefix(name, "../")
}

func damaged(err error) error {
	return fmt.Errorf("the archive is damaged, or not a tarball: %w", err)
}
