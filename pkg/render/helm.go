package render

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/manifest"
	"capstan.dev/capstan/pkg/patch"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
)

const (
	defaultTimeout    = 5 * time.Minute
	defaultMaxHistory = 2
)

// helmFeature renders helmCharts. The chart itself is rendered by Helm, in the cluster.
type helmFeature struct{ memo *memo }

func (helmFeature) ID() configv1.FeatureID { return configv1.FeatureHelm }

func (helmFeature) Items(spec *configv1.ProfileSpec) int { return len(spec.HelmCharts) }

func (helmFeature) LocalItems(*configv1.ProfileSpec) int { return 0 }

func (helmFeature) isLocal(*configv1.ProfileSpec, int) bool { return false }

func (f helmFeature) part(ctx context.Context, r *reading, index int) (plan.Part, error) {
	spec := r.revision.Spec.HelmCharts[index].DeepCopy()
	name, err := r.releaseName(ctx, spec)
	if err != nil {
		return plan.Part{}, fmt.Errorf("helmCharts[%d]: %w", index, err)
	}
	source := "release " + name.String()
	if spec.HelmChartAction == configv1.HelmChartActionUninstall {
		release := plan.Release{ReleaseName: name, Uninstall: true, Options: optionsOf(ptr.Deref(spec.Options, configv1.HelmOptions{}))}
		r.note(content.DigestOf(release))
		return r.finish(ctx, source, true, func() ([]byte, error) { return json.Marshal(release) })
	}

	// The chart is no input of the values, so a new version leaves random ones as they are.
	chart, chartErr := (&reading{Pass: r.Pass, previous: r.previous}).chartOf(ctx, index)
	edits, editsErr := r.readEdits(ctx)
	release, err := r.release(ctx, f.memo, spec, name, edits.Edits)
	if err := cmp.Or(err, chartErr); err != nil {
		return plan.Part{}, fmt.Errorf("%s: %w", source, err)
	}
	if editsErr != nil {
		return plan.Part{}, editsErr
	}
	part, err := r.finish(ctx, source, true, func() ([]byte, error) { return json.Marshal(release) })
	part.Chart = &chart
	return part, err
}

// Releases lists the releases that the revision installs in the cluster, as far as their names can be told.
func (p *Pass) Releases(ctx context.Context) []plan.ReleaseName {
	var names []plan.ReleaseName
	for _, spec := range p.revision.Spec.HelmCharts {
		if spec.HelmChartAction == configv1.HelmChartActionUninstall {
			continue
		}
		if name, err := (&reading{Pass: p}).releaseName(ctx, &spec); err == nil {
			names = append(names, name)
		}
	}
	return names
}

func (r *reading) releaseName(ctx context.Context, spec *configv1.HelmChart) (plan.ReleaseName, error) {
	name := plan.ReleaseName{Namespace: spec.ReleaseNamespace, Name: spec.ReleaseName}
	if err := r.expandAll(ctx, map[string]*string{"releaseName": &name.Name, "releaseNamespace": &name.Namespace}); err != nil {
		return name, err
	}
	if err := name.Validate(); err != nil {
		return name, invalid("%w", err)
	}
	return name, nil
}

func (r *reading) release(ctx context.Context, shared *memo, spec *configv1.HelmChart, name plan.ReleaseName, edits patch.Edits) (*plan.Release, error) {
	release := &plan.Release{ReleaseName: name, Edits: edits, Options: optionsOf(ptr.Deref(spec.Options, configv1.HelmOptions{}))}
	r.note(content.DigestOf(release.Options))
	var err error
	if release.Options.Description, err = r.expand(ctx, "options.description", release.Options.Description, false); err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(release.Options.Labels)) {
		if release.Options.Labels[key], err = r.expand(ctx, "options.labels."+key, release.Options.Labels[key], false); err != nil {
			return nil, err
		}
	}

	inline, err := r.expand(ctx, "values", spec.Values, false)
	if err != nil {
		return nil, err
	}
	if inline == spec.Values && len(spec.ValuesFrom) == 0 && len(r.secrets) == 0 {
		// They are the same for every cluster, and hold nothing from a Secret.
		release.Values, err = shared.get([]string{"values", inline}, func() ([]byte, error) {
			values, err := parseInlineValues(inline)
			if err != nil {
				return nil, err
			}
			return json.Marshal(values)
		})
		return release, err
	}
	values, err := parseInlineValues(inline)
	if err != nil {
		return nil, err
	}
	// Sources apply in the order listed, whether or not they are templates.
	for _, ref := range spec.ValuesFrom {
		key, source, err := r.content(ctx, ref)
		if err != nil {
			return nil, fmt.Errorf("valuesFrom: %w", err)
		}
		if source == nil {
			continue
		}
		r.note(key.String())
		for _, dataKey := range source.DocumentKeys() {
			text, err := r.expandEntry(ctx, placeOf(key, dataKey), source, dataKey, key.Kind == SecretKind)
			if err != nil {
				return nil, fmt.Errorf("valuesFrom: %w", err)
			}
			layer, err := manifest.ParseValues(text)
			if err != nil {
				return nil, invalid("valuesFrom: %s: %w", placeOf(key, dataKey), err)
			}
			if values = mergeValues(values, layer); key.Kind == SecretKind {
				release.Confidential = append(release.Confidential, redact.Leaves(layer)...)
			}
		}
	}
	written := []any{values, release.Options.Description}
	for _, label := range release.Options.Labels {
		written = append(written, label)
	}
	for _, patch := range edits.Patches {
		written = append(written, patch.Values())
	}
	release.Confidential = append(release.Confidential, redact.Found(written, r.secrets)...)
	release.Values, err = json.Marshal(values)
	return release, err
}

func parseInlineValues(text string) (map[string]any, error) {
	values, err := manifest.ParseValues([]byte(text))
	if err != nil {
		return nil, invalid("values: %w", err)
	}
	return values, nil
}

func optionsOf(options configv1.HelmOptions) plan.ReleaseOptions {
	timeout := defaultTimeout
	if options.Timeout != nil && options.Timeout.Duration > 0 {
		timeout = options.Timeout.Duration
	}
	install, upgrade, uninstall := options.InstallOptions, options.UpgradeOptions, options.UninstallOptions
	recoverAfter := install.RecoverAfterConsecutiveFailures
	if ptr.Deref(recoverAfter, plan.DefaultRecoverAfter) == plan.DefaultRecoverAfter {
		recoverAfter = nil
	}
	return plan.ReleaseOptions{
		Wait: options.Wait, WaitForJobs: options.WaitForJobs, Atomic: options.Atomic, Timeout: timeout,
		Labels: options.Labels, Description: options.Description,
		SkipCRDs:             options.SkipCRDs,
		SkipSchemaValidation: options.SkipSchemaValidation,
		RunTests:             options.RunTests,
		PostRenderStrategy:   unlessDefault(options.PostRenderStrategy, "combined"),

		NoInstallHooks:         options.DisableHooks || install.DisableHooks,
		CreateNamespace:        ptr.Deref(install.CreateNamespace, true),
		NoReplace:              !ptr.Deref(install.Replace, true),
		TakeOwnershipOnInstall: install.TakeOwnership,
		RecoverAfter:           recoverAfter,

		NoUpgradeHooks:         options.DisableHooks || upgrade.DisableHooks,
		MaxHistory:             int(ptr.Deref(upgrade.MaxHistory, defaultMaxHistory)),
		TakeOwnershipOnUpgrade: upgrade.TakeOwnership,
		UpgradeCRDs:            upgrade.UpgradeCRDs,
		Force:                  upgrade.Force,
		CleanupOnFail:          upgrade.CleanupOnFail,
		SubNotes:               upgrade.SubNotes,
		// As with helm, resetValues overrides both ways of reusing.
		ReuseValues:          upgrade.ReuseValues && !upgrade.ResetValues,
		ResetThenReuseValues: upgrade.ResetThenReuseValues && !upgrade.ResetValues,

		NoUninstallHooks:    options.DisableHooks || uninstall.DisableHooks,
		KeepHistory:         uninstall.KeepHistory,
		DeletionPropagation: unlessDefault(uninstall.DeletionPropagation, "background"),
	}
}

// unlessDefault keeps a default that is spelt out from changing a hash.
func unlessDefault[T comparable](value, standard T) (zero T) {
	if value == standard {
		return zero
	}
	return value
}

// mergeValues lays one set of values over another, as a later -f does for helm:
// maps merge, and all else is replaced, nulls included.
func mergeValues(base, over map[string]any) map[string]any {
	merged := make(map[string]any, len(base)+len(over))
	maps.Copy(merged, base)
	for key, value := range over {
		baseMap, baseIsMap := merged[key].(map[string]any)
		if overMap, overIsMap := value.(map[string]any); baseIsMap && overIsMap {
			value = mergeValues(baseMap, overMap)
		}
		merged[key] = value
	}
	return merged
}
