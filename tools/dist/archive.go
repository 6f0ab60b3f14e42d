package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io/fs"
	"path"
	"time"
)

// packedAt is the time of every packed file, so that a package depends on its content alone.
var packedAt = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// file is a package or a part of one. The zero mode is that of a plain file.
type file struct {
	name string
	mode fs.FileMode
	data []byte
}

func (f file) fileMode() fs.FileMode { return cmp.Or(f.mode, 0o644) }

func readFiles(dir fs.FS) ([]file, error) {
	var files []file
	err := fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(dir, name)
		files = append(files, file{name: name, data: data})
		return err
	})
	return files, err
}

func inFolder(folder string, files []file) []file {
	moved := make([]file, len(files))
	for i, f := range files {
		moved[i] = file{path.Join(folder, f.name), f.mode, f.data}
	}
	return moved
}

func packTar(files []file) ([]byte, error) {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, f := range files {
		header := &tar.Header{Name: f.name, Mode: int64(f.fileMode().Perm()), Size: int64(len(f.data)), ModTime: packedAt}
		if f.mode.IsDir() {
			header.Typeflag = tar.TypeDir
		}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}

func packTarGzip(files []file) ([]byte, error) {
	archive, err := packTar(files)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	_, err = compressor.Write(archive)
	err = errors.Join(err, compressor.Close())
	return packed.Bytes(), err
}

func packZip(files []file) ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: packedAt}
		header.SetMode(f.fileMode())
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}
