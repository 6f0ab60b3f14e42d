package helm

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"

	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
)

// Request is a release as it should be, with what is remembered of its last deployment.
type Request struct {
	plan.Release
	Archive []byte

	// Retrigger asks for one upgrade for each value that it is given.
	Retrigger string

	// ChartChanged says that the archive is not the one last deployed, whatever its version.
	ChartChanged bool

	// Unchecked says that the release, if it is there already, has not been seen to meet these options' wait.
	Unchecked bool

	// Absent says that Find has just found no history.
	Absent bool

	// APIs and Skipped are those of the last Result.
	APIs    []string
	Skipped []string

	// base is the revision that an upgrade would start from.
	base *release.Release
	// files are those of Archive, once it is unpacked. Loading changes none of them.
	files []*loader.BufferedFile
}

// unpack spares each later load the archive.
func (r *Request) unpack() (err error) {
	if r.files != nil {
		return nil
	}
	if r.files, err = loader.LoadArchiveFiles(bytes.NewReader(r.Archive)); err != nil {
		return fmt.Errorf("loading the chart: %w", err)
	}
	return nil
}

// load returns a chart and values of their own for one action, since Helm edits both.
func (r Request) load() (*chart.Chart, map[string]any, error) {
	if err := r.unpack(); err != nil {
		return nil, nil, err
	}
	loaded, err := loader.LoadFiles(r.files)
	if err != nil {
		return nil, nil, fmt.Errorf("loading the chart: %w", err)
	}
	if kind := loaded.Metadata.Type; kind != "" && kind != "application" {
		return nil, nil, fmt.Errorf("%s charts cannot be installed", kind)
	}
	if err := action.CheckDependencies(loaded, loaded.Metadata.Dependencies); err != nil {
		return nil, nil, fmt.Errorf("the chart's dependencies: %w", err)
	}
	// Numbers become float64 here, as they do for the helm command.
	values, err := chartutil.ReadValues(r.Values)
	if err != nil || !r.reusesValues() {
		return loaded, values, err
	}

	// Helm would do the same in an upgrade, but the result is needed to tell whether one is due.
	if r.Options.ReuseValues && r.base.Chart != nil {
		if loaded.Values, err = chartutil.CoalesceValues(r.base.Chart, r.base.Config); err != nil {
			return nil, nil, fmt.Errorf("reusing the values of revision %d: %w", r.base.Version, err)
		}
	}
	return loaded, chartutil.CoalesceTables(values, r.base.Config), nil
}

func (r Request) reusesValues() bool {
	return r.base != nil && (r.Options.ReuseValues || r.Options.ResetThenReuseValues)
}

// loadEnabled is load without the subcharts that the values switch off.
func (r Request) loadEnabled() (*chart.Chart, map[string]any, error) {
	enabled, values, err := r.load()
	if err == nil {
		err = chartutil.ProcessDependenciesWithMerge(enabled, values)
	}
	return enabled, values, err
}

// formerSecrets lists the deployed values that may have come from a Secret. Helm
// does not record that, so these are the ones that a secret value or nothing now replaces.
func (r Request) formerSecrets() []string {
	values, err := chartutil.ReadValues(r.Values)
	if err != nil || r.base == nil {
		return nil
	}
	return displaced(r.base.Config, values, r.Confidential)
}

func displaced(old, current map[string]any, confidential []string) (leaves []string) {
	isSecret := func(leaf string) bool { return slices.Contains(confidential, leaf) }
	for key, value := range old {
		oldMap, wasMap := value.(map[string]any)
		currentMap, isMap := current[key].(map[string]any)
		switch {
		case wasMap && isMap:
			leaves = append(leaves, displaced(oldMap, currentMap, confidential)...)
		case reflect.DeepEqual(value, current[key]):
		case current[key] == nil, slices.ContainsFunc(redact.Leaves(current[key]), isSecret):
			leaves = append(leaves, redact.Leaves(value)...)
		}
	}
	return leaves
}
