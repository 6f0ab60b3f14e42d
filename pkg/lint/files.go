package lint

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxFileBytes is just over what package manifest reads, so that it is the one to refuse more.
const maxFileBytes = 64<<20 + 1

// File is the text of one file.
type File struct {
	Name string
	Data []byte

	// Named is set if the file was asked for by name. In one that was only
	// found in a directory, documents that are not objects are passed over.
	Named bool
}

// ReadFiles reads files, standard input for "-", and the YAML and JSON files
// at any depth of directories, but for hidden ones and Helm charts.
func ReadFiles(paths []string, stdin io.Reader) ([]File, error) {
	var files []File
	seen := map[string]bool{}
	for _, path := range paths {
		names, named, err := expand(path)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			absolute, err := filepath.Abs(name)
			if err != nil {
				return nil, err
			}
			if seen[absolute] {
				continue
			}
			seen[absolute] = true
			file, err := readFile(name, stdin)
			if err != nil {
				return nil, err
			}
			file.Named = named
			files = append(files, file)
		}
	}
	return files, nil
}

func expand(path string) (names []string, named bool, err error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, true, nil
	}
	directory := os.DirFS(path)
	err = fs.WalkDir(directory, ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return fmt.Errorf("reading %s: %w", path, err)
		case entry.IsDir():
			if _, err := fs.Stat(directory, filepath.Join(name, "Chart.yaml")); hidden || err == nil {
				return fs.SkipDir
			}
		case !hidden && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			names = append(names, filepath.Join(path, name))
		}
		return nil
	})
	return names, false, err
}

func readFile(name string, stdin io.Reader) (File, error) {
	reader := stdin
	if name == "-" {
		name = "<stdin>"
	} else {
		file, err := os.Open(name)
		if errors.Is(err, fs.ErrNotExist) {
			return File{}, fmt.Errorf("there is no file or directory %q", name)
		}
		if err != nil {
			return File{}, err
		}
		defer file.Close()
		reader = file
	}
	data, err := io.ReadAll(io.LimitReader(reader, maxFileBytes))
	return File{Name: name, Data: data}, err
}
