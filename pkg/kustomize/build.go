package kustomize

import (
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
)

const maxOutputBytes = 64 << 20

// build runs only in the worker, whose globals it changes.
func build(request Request) (outcome result) {
	files, err := unpack(request.Archive)
	if err != nil {
		return result{Failure: oneLine(err.Error())}
	}
	view := newSandbox(files)
	// No option turns remote files off, and Kustomize fetches them with the default transport.
	http.DefaultTransport = view

	defer func() {
		if cause := recover(); cause != nil {
			outcome = result{Failure: view.explain(fmt.Errorf("the build crashed Kustomize: %v", cause)), tainted: true}
		}
	}()
	output, err := run(view, request)
	if err != nil || view.refusal != nil {
		return result{Failure: view.explain(err), tainted: view.customSchema}
	}
	return result{YAML: output, tainted: view.customSchema}
}

func run(view *sandbox, request Request) ([]byte, error) {
	directory, err := findKustomization(view.tree, request.Path)
	if err != nil {
		return nil, err
	}
	view.target, view.components = directory, request.Components

	options := krusty.MakeDefaultOptions()
	// The sandbox is the boundary, so a file may come from anywhere within it.
	options.LoadRestrictions = types.LoadRestrictionsNone
	objects, err := krusty.MakeKustomizer(options).Run(view, path.Join(mountPoint, directory))
	if err != nil {
		return nil, err
	}
	output, err := objects.AsYaml()
	if len(output) > maxOutputBytes {
		return nil, fmt.Errorf("the output has %d bytes, over the limit of %d", len(output), maxOutputBytes)
	}
	return output, err
}

// findKustomization returns the real name of the directory to build.
func findKustomization(files *tree, requested string) (string, error) {
	if isRemote(requested) {
		return "", fmt.Errorf("path %q is remote; it must be a directory of the archive", withoutCredentials(requested))
	}
	directory, err := files.resolve(requested)
	if err != nil {
		return "", fmt.Errorf("path: %w", err)
	}
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, ok := files.entries[path.Join(directory, name)]; ok {
			return directory, nil
		}
	}
	var candidates []string
	for name := range files.entries {
		if isKustomization(name) {
			candidates = append(candidates, path.Dir(name))
		}
	}
	if len(candidates) == 0 {
		return "", errors.New("the archive holds no kustomization.yaml")
	}
	slices.Sort(candidates)
	return "", fmt.Errorf("path %q holds no kustomization.yaml; these do: %q", directory, candidates[:min(len(candidates), 5)])
}

func isKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}
