package helm

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// occasion is all that a chart's output depends on, but the chart and its values.
type occasion struct {
	capabilities *chartutil.Capabilities
	revision     int
	upgrade      bool

	// execute runs the templates, and so decides what lookup sees.
	execute func(*chart.Chart, chartutil.Values) (map[string]string, error)
}

// output is what Helm stores of a render.
type output struct {
	manifest string
	hooks    []*release.Hook

	// edited is set if the release's edits changed anything.
	edited bool
}

// installing returns the occasion of an install, which Helm always renders as revision 1.
func (s *session) installing() occasion {
	return occasion{capabilities: s.helm.Capabilities, revision: 1, execute: engine.New(s.config).Render}
}

func (s *session) upgradingTo(revision int) occasion {
	o := s.installing()
	o.revision, o.upgrade = revision, true
	return o
}

// next returns the occasion of the action that would follow a history.
func (s *session) next(revisions history) occasion {
	if !revisions.hasRun() {
		return s.installing()
	}
	return s.upgradingTo(revisions.last().Version + 1)
}

// render does what Helm's actions do before they touch the cluster. They offer
// no way to get at hooks before running them, or to answer lookups.
func (r Request) render(o occasion) (output, error) {
	enabled, values, err := r.loadEnabled()
	if err != nil {
		return output{}, err
	}
	return r.renderLoaded(enabled, values, o)
}

func (r Request) renderLoaded(enabled *chart.Chart, values map[string]any, o occasion) (output, error) {
	version := o.capabilities.KubeVersion.String()
	if wanted := enabled.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, version) {
		return output{}, fmt.Errorf("chart requires kubeVersion: %s which is incompatible with Kubernetes %s", wanted, version)
	}
	if err := r.checkSchemas(enabled); err != nil {
		return output{}, err
	}
	options := chartutil.ReleaseOptions{Name: r.Name, Namespace: r.Namespace, Revision: o.revision, IsInstall: !o.upgrade, IsUpgrade: o.upgrade}
	scope, err := chartutil.ToRenderValuesWithSchemaValidation(enabled, values, options, o.capabilities, r.Options.SkipSchemaValidation)
	if err != nil {
		return output{}, err
	}
	files, err := o.execute(enabled, scope)
	if err != nil {
		return output{}, err
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })

	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return output{}, err
	}
	edited, err := r.edit(hooks, manifests)
	if err == nil && edited != nil {
		// An edit may have changed a hook's weight, or whether an object is a hook at all.
		hooks, manifests, err = releaseutil.SortManifests(edited, nil, releaseutil.InstallOrder)
	}
	if err != nil {
		return output{}, err
	}
	var text strings.Builder
	for _, manifest := range manifests {
		fmt.Fprintf(&text, "---\n# Source: %s\n%s\n", manifest.Name, manifest.Content)
	}
	return output{manifest: text.String(), hooks: hooks, edited: edited != nil}, nil
}

func (r Request) checkSchemas(enabled *chart.Chart) error {
	if r.Options.SkipSchemaValidation {
		return nil
	}
	return requireWholeSchemas(enabled)
}

// objects decodes the manifest and the hooks.
func (o output) objects() (objects, hooks []*unstructured.Unstructured, err error) {
	if objects, err = decode(strings.NewReader(o.manifest)); err != nil {
		return nil, nil, err
	}
	for _, hook := range o.hooks {
		decoded, err := decode(strings.NewReader(hook.Manifest))
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", hook.Path, err)
		}
		hooks = append(hooks, decoded...)
	}
	return objects, hooks, nil
}

// renderObjects is render for those who need only the manifest's objects.
func (r Request) renderObjects(o occasion) ([]*unstructured.Unstructured, error) {
	rendered, err := r.render(o)
	if err != nil {
		return nil, err
	}
	return decode(strings.NewReader(rendered.manifest))
}

// mentions reports whether any template of a chart or its subcharts passes a test.
func mentions(c *chart.Chart, test func([]byte) bool) bool {
	return slices.ContainsFunc(c.Templates, func(file *chart.File) bool { return test(file.Data) }) ||
		slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return mentions(sub, test) })
}
