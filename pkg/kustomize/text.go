package kustomize

import (
	"bytes"
	"errors"
	"path"

	"sigs.k8s.io/kustomize/api/types"

	"capstan.dev/capstan/pkg/manifest"
)

// uses holds, by real name, the files that kustomizations have named, and whether any needs the bytes as they are.
type uses map[string]bool

func (u uses) note(k *types.Kustomization, files *tree, directory string) {
	for _, ref := range references(k) {
		if name, err := files.resolve(path.Join(directory, ref.target)); err == nil {
			u[name] = u[name] || ref.verbatim
		}
	}
}

// isDocument reports whether Kustomize reads a file only to parse it.
func (u uses) isDocument(name string) bool {
	verbatim, named := u[name]
	return named && !verbatim
}

// tidy keeps Kustomize from dropping a part of a file in silence. It reads one document of UTF-16 or of JSON,
// none after "...", and of a kustomization only the first document and the last of two equal keys.
func tidy(content []byte, isKustomization bool) ([]byte, error) {
	tidied, err := manifest.Tidy(content)
	if isKustomization && bytes.Contains(tidied, []byte("\n---\n")) {
		return nil, errors.New("it has a second document, which Kustomize would not read")
	}
	return tidied, err
}
