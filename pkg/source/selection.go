package source

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
)

const maxLinkHops = 40

// Form says what the files of a Selection are for.
type Form string

// The values of Form.
const (
	// FormTree is every file.
	FormTree Form = "tree"
	// FormManifests is the YAML and JSON files that are not hidden, and any file that is named by itself.
	FormManifests Form = "manifests"
	// FormChart is the chart in the directory that the one path names.
	FormChart Form = "chart"
)

// Selection is the part of a Snapshot that is wanted.
type Selection struct {
	Form Form
	// Paths are files and directories, from the root. Empty means the root.
	Paths []string `json:",omitempty"`

	// Dependencies, if set, has a chart's missing dependencies fetched.
	Dependencies *Dependencies `json:",omitempty"`
}

// Bundle is a Selection, packed as a gzipped tar in which links are replaced by what they lead to.
type Bundle struct {
	// Digest covers the selected files. A chart's is known even if its dependencies fail.
	Digest  string
	Archive []byte

	// Name and Version are a chart's.
	Name, Version string
}

// Pack returns a part of a snapshot. Any error, but that of ctx, is an *Error.
func (t *Trees) Pack(ctx context.Context, snapshot *Snapshot, selection Selection) (Bundle, error) {
	paths := selection.Paths
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var bundle Bundle
	var err error
	if selection.Form == FormChart {
		bundle, err = t.packChart(ctx, snapshot, paths[0], selection.Dependencies)
	} else {
		bundle, err = t.packFiles(snapshot, paths, selection.Form)
	}
	if _, classified := errors.AsType[*Error](err); err == nil || classified {
		return bundle, err
	}
	if ctx.Err() != nil {
		return bundle, ctx.Err()
	}
	return bundle, &Error{Kind: Unusable, Cause: err}
}

func (t *Trees) packFiles(snapshot *Snapshot, paths []string, form Form) (Bundle, error) {
	w, files := newWalk(snapshot), Files{}
	for _, wanted := range paths {
		dir, taken := cleanPath(wanted), false
		found, err := w.list(wanted)
		if err != nil {
			return Bundle{}, err
		}
		for _, name := range slices.Sorted(maps.Keys(found)) {
			file := found[name]
			switch {
			case form == FormManifests && !isManifest(name, file, len(snapshot.entries)):
			case file.problem == nil:
				files[path.Join(dir, name)] = file.data
				taken = taken || !file.loose || len(bytes.TrimSpace(file.data)) > 0
			case form == FormManifests || name == ".":
				return Bundle{}, file.problem
			}
			// A tree does without what cannot be read. Whatever needs it then fails for the lack.
		}
		// To deploy nothing would be to remove everything.
		if !taken && form == FormManifests {
			return Bundle{}, problemf("path %q holds no YAML or JSON", wanted)
		}
		if !taken {
			return Bundle{}, problemf("path %q holds no files", wanted)
		}
	}
	archive, err := files.pack("", t.limits.bundleBytes)
	return Bundle{Digest: files.Digest(), Archive: archive}, err
}

func isManifest(name string, f file, entries int) bool {
	if name == "." || f.loose && entries == 1 {
		return true
	}
	if strings.Contains("/"+name, "/.") {
		return false
	}
	extension := strings.ToLower(path.Ext(name))
	// What cannot be read may stand for a directory of manifests.
	return slices.Contains([]string{".yaml", ".yml", ".json"}, extension) || f.submodule || f.problem != nil && extension == ""
}

// file is an entry that was reached, or why it cannot be read.
type file struct {
	entry
	problem error
}

// walk reads directories of a snapshot. Links can multiply a tree, so it has limits of its own.
type walk struct {
	entries map[string]entry
	names   []string
	visited int
	size    int
}

func newWalk(snapshot *Snapshot) *walk {
	return &walk{entries: snapshot.entries, names: slices.Sorted(maps.Keys(snapshot.entries))}
}

// list returns the files below a path, by their names relative to it. A path that is a file gives ".".
func (w *walk) list(wanted string) (map[string]file, error) {
	dir := cleanPath(wanted)
	if escapes(dir) {
		return nil, problemf("path %q is outside the source", wanted)
	}
	found := map[string]file{}
	if err := w.visit(dir, ".", nil, found); err != nil {
		return nil, err
	}
	if len(found) == 0 && dir != "." {
		return nil, noSuchPath(wanted)
	}
	return found, nil
}

// visit adds what is at name under an alias. open lists the directories that are being read.
func (w *walk) visit(name, alias string, open []string, found map[string]file) error {
	if w.visited++; w.visited > maxEntries {
		return problemf("there are at least %d files, over the limit of %d", w.visited, maxEntries)
	}
	target, err := w.resolve(name)
	e, isFile := w.entries[target]
	switch {
	case err != nil:
		found[alias] = file{entry: entry{submodule: e.submodule}, problem: err}
		return nil
	case isFile:
		if w.size += len(e.data); w.size > maxUnpackedBytes {
			return problemf("the files have at least %d bytes, over the limit of %d; name fewer paths", w.size, maxUnpackedBytes)
		}
		found[alias] = file{entry: e}
		return nil
	case slices.Contains(open, target) || target != name && isWithin(name, target):
		found[alias] = file{problem: problemf("link %q is part of a loop", name)}
		return nil
	}

	prefix := strings.TrimPrefix(target+"/", "./")
	first, _ := slices.BinarySearch(w.names, prefix)
	last := first
	for ; last < len(w.names) && strings.HasPrefix(w.names[last], prefix); last++ {
		if err := w.visit(w.names[last], path.Join(alias, w.names[last][len(prefix):]), append(open, target), found); err != nil {
			return err
		}
	}
	if first == last && w.entries[name].link != "" {
		found[alias] = file{problem: problemf("link %q leads to nothing", name)}
	}
	return nil
}

// resolve follows links to the real name of an entry, which need not exist.
func (w *walk) resolve(name string) (string, error) {
	resolved, hops := ".", 0
	for pending := strings.Split(name, "/"); len(pending) > 0; {
		resolved, pending = path.Join(resolved, pending[0]), pending[1:]
		e := w.entries[resolved]
		switch {
		case e.submodule:
			return resolved, problemf("%q is a submodule, and those are not fetched", resolved)
		case escapes(resolved) || path.IsAbs(e.link):
			return "", problemf("link %q leads outside the source", name)
		case e.link == "":
			continue
		}
		if hops++; hops > maxLinkHops {
			return "", problemf("link %q is part of a loop", name)
		}
		resolved, pending = path.Dir(resolved), append(strings.Split(e.link, "/"), pending...)
	}
	return resolved, nil
}
