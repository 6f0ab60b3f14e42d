package kustomize

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
)

// reference is a file or directory that a kustomization names.
type reference struct {
	field, target string
	// mayBeInline marks a field that takes a document in place of a name.
	mayBeInline bool
	// verbatim marks a field whose files are data or schemas, and not manifests.
	verbatim bool
}

// checkReferences refuses a kustomization that names anything but what the tree holds.
func checkReferences(k *types.Kustomization, files *tree, directory string) error {
	if len(k.HelmCharts)+len(k.HelmChartInflationGenerator) > 0 {
		return errors.New("helmCharts cannot be built here; list the chart under the profile's helmCharts")
	}
	for _, ref := range references(k) {
		if err := ref.check(files, directory); err != nil {
			return fmt.Errorf("%s: %w", ref.field, err)
		}
	}
	return nil
}

func (r reference) check(files *tree, directory string) error {
	if r.target == "" || r.mayBeInline && strings.ContainsAny(r.target, "\n{") {
		return nil
	}
	joined := path.Join(directory, r.target)
	if path.IsAbs(r.target) || escapes(joined) {
		return fmt.Errorf("%q is outside the archive", r.target)
	}
	name, err := files.resolve(joined)
	if err != nil {
		return err
	}
	// A local file may look like Git shorthand. It is read before Kustomize tries Git; a directory is not.
	e, exists := files.entries[name]
	switch {
	case hasScheme.MatchString(r.target), isRemote(r.target) && (!exists || e.isDir):
		return remoteError(r.target)
	case !exists && !r.mayBeInline:
		return fmt.Errorf("%q is not in the archive", r.target)
	}
	return nil
}

//nolint:staticcheck // Deprecated fields still load files.
func references(k *types.Kustomization) []reference {
	var all []reference
	add := func(field string, targets ...string) {
		inline := slices.Contains([]string{"generators", "transformers", "validators", "patchesStrategicMerge"}, field)
		verbatim := slices.Contains([]string{"configMapGenerator", "secretGenerator", "openapi", "crds"}, field)
		for _, target := range targets {
			all = append(all, reference{field: field, target: target, mayBeInline: inline, verbatim: verbatim})
		}
	}
	add("resources", k.Resources...)
	add("bases", k.Bases...)
	add("components", k.Components...)
	add("crds", k.Crds...)
	add("configurations", k.Configurations...)
	add("generators", k.Generators...)
	add("transformers", k.Transformers...)
	add("validators", k.Validators...)
	add("openapi", k.OpenAPI["path"])
	for _, patch := range k.PatchesStrategicMerge {
		add("patchesStrategicMerge", string(patch))
	}
	for _, patch := range k.Patches {
		add("patches", patch.Path)
	}
	for _, patch := range k.PatchesJson6902 {
		add("patchesJson6902", patch.Path)
	}
	for _, replacement := range k.Replacements {
		add("replacements", replacement.Path)
	}
	for _, generator := range k.ConfigMapGenerator {
		add("configMapGenerator", generatorFiles(generator.KvPairSources)...)
	}
	for _, generator := range k.SecretGenerator {
		add("secretGenerator", generatorFiles(generator.KvPairSources)...)
	}
	return all
}

func generatorFiles(sources types.KvPairSources) []string {
	files := append([]string{sources.EnvSource}, sources.EnvSources...)
	for _, source := range sources.FileSources {
		if _, file, hasKey := strings.Cut(source, "="); hasKey {
			source = file
		}
		files = append(files, source)
	}
	return files
}

var (
	hasScheme = regexp.MustCompile(`(?i)^(git::|https?:|[a-z][a-z0-9+.-]*://)`)
	// gitShorthand has the forms that Kustomize clones though they have no scheme.
	gitShorthand = regexp.MustCompile(`(?i)^([a-z][a-z0-9-]*@[^/:]+[/:]|github\.com[/:])`)
	credentials  = regexp.MustCompile(`(//)[^/]*@|\?.*`)
)

func isRemote(target string) bool {
	return hasScheme.MatchString(target) || gitShorthand.MatchString(target)
}

func remoteError(target string) error {
	return fmt.Errorf("%q is remote, and a build sees only its archive", withoutCredentials(target))
}

func withoutCredentials(target string) string {
	return credentials.ReplaceAllString(target, "$1")
}
