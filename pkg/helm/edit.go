package helm

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/manifest"
	"capstan.dev/capstan/pkg/redact"
)

// noHooks is the post-render strategy that leaves hooks as the chart made them.
// The other two come to the same, since each object is edited by itself.
const noHooks = "nohooks"

// editedNote ends each edited document. Helm trims documents, and would otherwise cut the newline off a final block of text.
const editedNote = "# Edited by the profile"

// document is one YAML document of a template's output.
type document struct {
	path, text string
	objects    []*unstructured.Unstructured
}

// edit returns a render's files with the release's edits made, or nil if they change nothing.
// A document that they do not change keeps its text.
func (r Request) edit(hooks []*release.Hook, manifests []releaseutil.Manifest) (map[string]string, error) {
	if r.Edits.IsZero() {
		return nil, nil
	}
	var documents []document
	for _, manifest := range manifests {
		documents = append(documents, document{path: manifest.Name, text: manifest.Content + "\n"})
	}
	for _, hook := range hooks {
		documents = append(documents, document{path: hook.Path, text: hook.Manifest})
	}
	editable := documents
	if r.Options.PostRenderStrategy == noHooks {
		editable = documents[:len(manifests)]
	}

	var objects []*unstructured.Unstructured
	var secrets []string
	for i, d := range editable {
		decoded, err := decode(strings.NewReader(d.text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.path, err)
		}
		editable[i].objects, objects = decoded, append(objects, decoded...)
		for _, object := range decoded {
			secrets = append(secrets, apply.SecretValues(object)...)
		}
	}
	edited, err := r.Edits.Apply(objects, r.Namespace)
	if err != nil || slices.Equal(edited, objects) {
		return nil, redact.Values(err, secrets)
	}

	files := map[string]string{}
	for _, d := range documents {
		results := edited[:len(d.objects)]
		if edited = edited[len(results):]; !slices.Equal(results, d.objects) {
			if d.text, err = encode(results); err != nil {
				return nil, fmt.Errorf("%s: %w", d.path, err)
			}
		}
		if d.text != "" {
			files[d.path] += "\n---\n" + d.text
		}
	}
	return files, nil
}

// encode leaves out the objects that are nil, which a patch has deleted.
func encode(objects []*unstructured.Unstructured) (string, error) {
	var documents []string
	for _, object := range objects {
		if object == nil {
			continue
		}
		text, err := manifest.ToYAML(object.Object)
		if err != nil {
			return "", err
		}
		documents = append(documents, string(text)+editedNote)
	}
	return strings.Join(documents, "\n---\n"), nil
}

// editsStamp says that a manifest is the result of the release's edits. It covers
// the manifest, since Helm copies labels to revisions that someone makes without them.
func (r Request) editsStamp(manifest string) string {
	return stampOf([]any{r.Edits, r.Options.PostRenderStrategy == noHooks, manifest})
}

// editedAlike reports whether a revision of the same chart and values has had the edits that are wanted, or others to the same effect.
func (s *session) editedAlike(request Request, revision *release.Release) (bool, error) {
	stamp := revision.Labels[editsLabel]
	if stamp == "" && request.Edits.IsZero() || stamp == request.editsStamp(revision.Manifest) {
		return true, nil
	}
	if err := s.useCurrentAPIs(request); err != nil {
		return false, err
	}
	then := s.installing()
	if revision.Version > 1 {
		then = s.upgradingTo(revision.Version)
	}
	fresh, err := s.render(request, then)
	if err != nil {
		return false, err
	}
	// This spares a chart with random values the patches that are meant for other charts.
	if stamp == "" && !fresh.Edited {
		return true, nil
	}
	wanted, err := fresh.digests()
	if err != nil {
		return false, err
	}
	stored, err := output{Manifest: revision.Manifest, Hooks: revision.Hooks}.digests()
	return err == nil && maps.Equal(wanted, stored), nil
}

// digests identifies the objects and hooks, whatever their order and layout.
func (o output) digests() (sets.Set[string], error) {
	objects, hooks, err := o.objects()
	digests := sets.New[string]()
	for _, object := range slices.Concat(objects, hooks) {
		digests.Insert(content.DigestOf(object.Object))
	}
	return digests, err
}
