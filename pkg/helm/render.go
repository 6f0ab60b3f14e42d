package helm

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"capstan.dev/capstan/pkg/manifest"
)

const (
	maxOutputBytes = 32 << 20

	// slowRender is how long a release keeps its work slot while it waits for a worker.
	slowRender = time.Second

	notesFile = "NOTES.txt"
)

// occasion is all that a chart's output depends on, but the chart, its values and its lookups.
type occasion struct {
	Capabilities *chartutil.Capabilities
	Revision     int
	Upgrade      bool
}

// output is what Helm stores of a render.
type output struct {
	Manifest string
	Hooks    []*release.Hook
	Notes    string

	// Edited is set if the release's edits changed anything.
	Edited bool
}

// installing returns the occasion of an install, which Helm always renders as revision 1.
func (s *session) installing() occasion {
	return occasion{Capabilities: s.helm.Capabilities, Revision: 1}
}

func (s *session) upgradingTo(revision int) occasion {
	return occasion{Capabilities: s.helm.Capabilities, Revision: revision, Upgrade: true}
}

// next returns the occasion of the action that would follow a history.
func (s *session) next(revisions history) occasion {
	if !revisions.hasRun() {
		return s.installing()
	}
	return s.upgradingTo(revisions.last().Version + 1)
}

// vet must pass before a request's chart is loaded.
func (s *session) vet(request Request) error {
	return s.renderer.vet(s.kube.ctx, request, s.awaitWorker)
}

// render is the only way in which a session runs a chart's templates.
func (s *session) render(request Request, o occasion) (output, error) {
	return s.renderer.render(s.kube.ctx, request, o, s.find, s.awaitWorker)
}

// renderObjects is render for those who need only the manifest's objects.
func (s *session) renderObjects(request Request, o occasion) ([]*unstructured.Unstructured, error) {
	rendered, err := s.render(request, o)
	if err != nil {
		return nil, err
	}
	return decode(strings.NewReader(rendered.Manifest))
}

// awaitWorker gives up the work slot once a wait has lasted, so that charts which hang cannot take them all.
func (s *session) awaitWorker(wait func()) {
	if s.host != nil {
		ended, resumed := make(chan struct{}), make(chan struct{})
		idling := time.AfterFunc(slowRender, func() {
			defer close(resumed)
			_ = s.idle(func(progress func([]string)) error {
				progress([]string{"the chart of release " + s.name.String() + ", which is being rendered"})
				<-ended
				return nil
			})
		})
		defer func() {
			if close(ended); !idling.Stop() {
				<-resumed
			}
		}()
	}
	wait()
}

// render does, in this process, what Helm's actions do before they touch the cluster. They offer
// no way to bound it, to get at hooks before running them, or to answer lookups.
func (r Request) render(o occasion, find finder) (output, error) {
	enabled, values, err := r.loadEnabled()
	if err != nil {
		return output{}, err
	}
	version := o.Capabilities.KubeVersion.String()
	if wanted := enabled.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, version) {
		return output{}, fmt.Errorf("chart requires kubeVersion: %s which is incompatible with Kubernetes %s", wanted, version)
	}
	if err := r.checkSchemas(enabled); err != nil {
		return output{}, err
	}
	options := chartutil.ReleaseOptions{Name: r.Name, Namespace: r.Namespace, Revision: o.Revision, IsInstall: !o.Upgrade, IsUpgrade: o.Upgrade}
	scope, err := chartutil.ToRenderValuesWithSchemaValidation(enabled, values, options, o.Capabilities, r.Options.SkipSchemaValidation)
	if err != nil {
		return output{}, err
	}
	files, err := engine.RenderWithClientProvider(enabled, scope, &lookups{find: find})
	if err == nil {
		err = requireReadable(files)
	}
	if err != nil {
		return output{}, err
	}
	notes := r.takeNotes(enabled, files)
	rendered, err := r.assemble(files)
	rendered.Notes = notes
	return rendered, err
}

// takeNotes removes the notes from a render's files, and returns those that are to be stored.
func (r Request) takeNotes(enabled *chart.Chart, files map[string]string) string {
	var notes []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !strings.HasSuffix(name, notesFile) {
			continue
		}
		if files[name] != "" && (r.Options.SubNotes || name == path.Join(enabled.Name(), "templates", notesFile)) {
			notes = append(notes, files[name])
		}
		delete(files, name)
	}
	return strings.Join(notes, "\n")
}

// assemble sorts a render's files into manifest and hooks, with the release's edits made.
func (r Request) assemble(files map[string]string) (output, error) {
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return output{}, err
	}
	edited, err := r.edit(hooks, manifests)
	if err == nil && edited != nil {
		if err = requireReadable(edited); err == nil {
			// An edit may have changed a hook's weight, or whether an object is a hook at all.
			hooks, manifests, err = releaseutil.SortManifests(edited, nil, releaseutil.InstallOrder)
		}
	}
	if err != nil {
		return output{}, err
	}
	var text strings.Builder
	for _, m := range manifests {
		fmt.Fprintf(&text, "---\n# Source: %s\n%s\n", m.Name, m.Content)
	}
	return output{Manifest: text.String(), Hooks: hooks, Edited: edited != nil}, nil
}

// requireReadable refuses output that would take too much memory to parse.
func requireReadable(files map[string]string) error {
	size := 0
	for _, text := range files {
		size += len(text)
	}
	if size > maxOutputBytes {
		return fmt.Errorf("the chart's output has %d bytes, over the limit of %d", size, maxOutputBytes)
	}
	var allowance manifest.Allowance
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(name, notesFile) {
			continue
		}
		for _, text := range textsToCheck(files[name]) {
			if err := allowance.Check([]byte(text)); err != nil {
				return fmt.Errorf("the output of %s: %w", name, err)
			}
		}
	}
	return nil
}

// textsToCheck cuts a file where Helm will, which is not quite where YAML does. That is slow, and matters only to aliases.
func textsToCheck(file string) (texts []string) {
	if !mayAlias(file) {
		return []string{file}
	}
	documents := releaseutil.SplitManifests(file)
	order := slices.Collect(maps.Keys(documents))
	sort.Sort(releaseutil.BySplitManifestsOrder(order))
	for _, key := range order {
		texts = append(texts, documents[key])
	}
	return texts
}

func mayAlias(text string) bool { return strings.Contains(text, "&") && strings.Contains(text, "*") }

func (r Request) checkSchemas(enabled *chart.Chart) error {
	if r.Options.SkipSchemaValidation {
		return nil
	}
	return requireWholeSchemas(enabled)
}

// objects decodes the manifest and the hooks.
func (o output) objects() (objects, hooks []*unstructured.Unstructured, err error) {
	if objects, err = decode(strings.NewReader(o.Manifest)); err != nil {
		return nil, nil, err
	}
	for _, hook := range o.Hooks {
		decoded, err := decode(strings.NewReader(hook.Manifest))
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", hook.Path, err)
		}
		hooks = append(hooks, decoded...)
	}
	return objects, hooks, nil
}

// mentions reports whether any template of a chart or its subcharts passes a test.
func mentions(c *chart.Chart, test func([]byte) bool) bool {
	return slices.ContainsFunc(c.Templates, func(file *chart.File) bool { return test(file.Data) }) ||
		slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return mentions(sub, test) })
}
