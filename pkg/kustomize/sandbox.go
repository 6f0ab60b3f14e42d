package kustomize

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// mountPoint is where Kustomize finds the tree. At the root, "../x" would quietly mean "x".
const mountPoint = "/capstan-archive"

// sandbox is all that a build can reach: the tree as its file system, and a network that refuses.
type sandbox struct {
	// FileSystem is empty, and supplies the methods that a build has no use for.
	filesys.FileSystem
	tree *tree

	// target is the directory being built, whose kustomization gets the components.
	target     string
	components []string

	// roots are the directories that Kustomize has opened as kustomizations.
	roots map[string]bool
	uses  uses
	// refusal is the first attempt to leave. It is kept because Kustomize ignores or buries many errors.
	refusal      error
	customSchema bool
	secrets      secrets
}

func newSandbox(files *tree) *sandbox {
	return &sandbox{FileSystem: filesys.MakeFsInMemory(), tree: files, roots: map[string]bool{}, uses: uses{}}
}

func (s *sandbox) ReadFile(location string) ([]byte, error) {
	resolved, e, err := s.find(location)
	if err != nil {
		return nil, err
	}
	if e.isDir {
		return nil, fmt.Errorf("%s is a directory", location)
	}
	name, content := relative(location), e.content
	isRoot := isKustomization(name) && s.roots[path.Dir(name)]
	if isRoot || s.uses.isDocument(resolved) {
		if content, err = tidy(content, isRoot); err != nil {
			return nil, s.refuse(fmt.Errorf("%s: %w", name, err))
		}
	}
	s.secrets.documents = append(s.secrets.documents, content)
	if isRoot {
		return s.admit(name, content)
	}
	return content, nil
}

func (s *sandbox) CleanedAbs(location string) (filesys.ConfirmedDir, string, error) {
	name, e, err := s.find(location)
	if err != nil {
		return "", "", err
	}
	if !e.isDir {
		return filesys.ConfirmedDir(path.Join(mountPoint, path.Dir(name))), path.Base(name), nil
	}
	s.roots[name] = true
	return filesys.ConfirmedDir(path.Join(mountPoint, name)), "", nil
}

func (s *sandbox) Exists(location string) bool {
	_, _, err := s.find(location)
	return err == nil
}

func (s *sandbox) IsDir(location string) bool {
	_, e, _ := s.find(location)
	return e.isDir
}

// RoundTrip catches the URLs that admit cannot see, such as those in a transformer's configuration.
func (s *sandbox) RoundTrip(request *http.Request) (*http.Response, error) {
	return nil, s.refuse(remoteError(request.URL.String()))
}

func (s *sandbox) find(location string) (string, entry, error) {
	name := relative(location)
	if escapes(name) {
		return "", entry{}, s.refuse(fmt.Errorf("%q is outside the archive", name))
	}
	name, err := s.tree.resolve(name)
	if err != nil {
		return "", entry{}, s.refuse(err)
	}
	e, ok := s.tree.entries[name]
	if !ok {
		return "", entry{}, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	return name, e, nil
}

// admit checks a kustomization before Kustomize acts on it, and returns what Kustomize is to read.
func (s *sandbox) admit(name string, content []byte) ([]byte, error) {
	var k types.Kustomization
	if err := k.Unmarshal(content); err != nil {
		return nil, s.refuse(fmt.Errorf("%s: %w", name, err))
	}
	directory := path.Dir(name)
	extended := directory == s.target && len(s.components) > 0
	if extended {
		k.Components = append(k.Components, s.components...)
	}
	s.customSchema = s.customSchema || len(k.OpenAPI) > 0
	s.secrets.noteGenerators(&k, s.tree, directory)
	if err := checkReferences(&k, s.tree, directory); err != nil {
		return nil, s.refuse(fmt.Errorf("%s: %w", name, err))
	}
	s.uses.note(&k, s.tree, directory)
	if extended {
		return json.Marshal(k)
	}
	return content, nil
}

func (s *sandbox) refuse(err error) error {
	if s.refusal == nil {
		s.refusal = err
	}
	return err
}

// explain words the failure of a build for its owner.
func (s *sandbox) explain(err error) string {
	if s.refusal != nil {
		err = s.refusal
	}
	message := strings.NewReplacer(mountPoint+"/", "", mountPoint, ".").Replace(err.Error())
	return oneLine(s.secrets.redact(message))
}

// relative returns a location's name within the tree, or leaves it absolute if it is elsewhere.
func relative(location string) string {
	location = path.Clean(filepath.ToSlash(location))
	if location == mountPoint {
		return "."
	}
	return strings.TrimPrefix(location, mountPoint+"/")
}
