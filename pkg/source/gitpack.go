package source

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"path"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"
)

const maxPackObjects = 500_000

// addCommit adds the files of a commit that is in the pack.
func (s *Snapshot) addCommit(pack []byte, hash plumbing.Hash) error {
	objects := memory.NewStorage()
	err := checkPackSize(pack, s.limit)
	if err == nil {
		err = packfile.UpdateObjectStorage(objects, bytes.NewReader(pack))
	}
	if err != nil {
		return failed("reading the commit", err)
	}
	commit, err := object.GetCommit(objects, hash)
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		return problem("the repository has no such commit")
	}
	if err == nil {
		err = s.addGitTree(objects, commit.TreeHash, ".")
	}
	if err != nil {
		return failed("reading the commit", err)
	}
	return nil
}

// checkPackSize adds up what a pack unpacks to, before any of that is allocated.
func checkPackSize(pack []byte, limit int64) error {
	scanner := packfile.NewScanner(bytes.NewReader(pack))
	_, count, err := scanner.Header()
	if err != nil {
		return err
	}
	if count > maxPackObjects {
		return overLimitf("it has %d objects, over the limit of %d", count, maxPackObjects)
	}
	left := limit
	for range count {
		header, err := scanner.NextObjectHeader()
		if err != nil {
			return err
		}
		size := header.Length
		if header.Type.IsDelta() && size <= left {
			if size, err = deltaSize(scanner); err != nil {
				return err
			}
		}
		if size < 0 || size > left {
			return unpacksTooLarge(limit-left, size, limit)
		}
		left -= max(size, header.Length)
	}
	return nil
}

// deltaSize returns the size of the object that the next delta makes.
func deltaSize(scanner *packfile.Scanner) (int64, error) {
	var delta bytes.Buffer
	if _, _, err := scanner.NextObject(&delta); err != nil {
		return 0, err
	}
	if _, err := binary.ReadUvarint(&delta); err != nil { // The size of its base.
		return 0, err
	}
	size, err := binary.ReadUvarint(&delta)
	return int64(size), err //nolint:gosec // The caller refuses a negative size.
}

// addGitTree does not use go-git's walker, which takes a missing subtree for the end.
func (s *Snapshot) addGitTree(objects *memory.Storage, hash plumbing.Hash, dir string) error {
	tree, err := object.GetTree(objects, hash)
	if err != nil {
		return err
	}
	for _, child := range tree.Entries {
		name := path.Join(dir, child.Name)
		if child.Name != path.Base(name) || child.Name == "." {
			return problemf("%q is not a valid name for a file", child.Name)
		}
		var data []byte
		if child.Mode.IsFile() {
			if data, err = readBlob(objects, child.Hash); err != nil {
				return err
			}
		}
		if err := s.reserve(name, int64(len(data))); err != nil {
			return err
		}
		switch child.Mode {
		case filemode.Dir:
			if err := s.addGitTree(objects, child.Hash, name); err != nil {
				return err
			}
		case filemode.Submodule:
			s.entries[name] = entry{submodule: true}
		case filemode.Symlink:
			s.entries[name] = entry{link: string(data)}
		default:
			s.entries[name] = entry{data: data}
		}
	}
	return nil
}

func readBlob(objects *memory.Storage, hash plumbing.Hash) ([]byte, error) {
	blob, err := objects.EncodedObject(plumbing.BlobObject, hash)
	if err != nil {
		return nil, err
	}
	reader, err := blob.Reader()
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	data := make([]byte, blob.Size())
	_, err = io.ReadFull(reader, data)
	return data, err
}
