package source

import (
	"bytes"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
)

// maxChartDepth ends a chain of charts that depend on each other by file://.
const maxChartDepth = 8

// packChart packs a directory as "helm package" would, but the same way each time.
func (t *Trees) packChart(ctx context.Context, snapshot *Snapshot, dir string, dependencies *Dependencies) (Bundle, error) {
	files, err := readChartDirectory(newWalk(snapshot), dir, 0)
	if err != nil {
		return Bundle{}, err
	}
	bundle := Bundle{Digest: files.Digest()}
	if err := t.charts.complete(ctx, files, dependencies); err != nil {
		return bundle, err
	}
	archive, err := files.pack("chart/", t.limits.archiveBytes)
	if err != nil {
		return bundle, err
	}
	chart, err := readChart(archive)
	bundle.Archive, bundle.Name, bundle.Version = archive, chart.Name, chart.Version
	return bundle, err
}

// readChartDirectory returns a chart's files, with those of its file:// dependencies under charts/.
func readChartDirectory(w *walk, dir string, depth int) (Files, error) {
	found, err := w.list(dir)
	if err != nil {
		return nil, err
	}
	if _, isChart := found[chartFile]; !isChart {
		return nil, problemf("path %q holds no %s", dir, chartFile)
	}
	ignored, err := parseIgnore(found[".helmignore"].data)
	if err != nil {
		return nil, err
	}
	files := Files{}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		switch {
		case ignored.covers(name):
		case found[name].problem != nil:
			return nil, found[name].problem
		default:
			files[name] = found[name].data
		}
	}

	lacking, err := lackingDependencies(files)
	if err != nil {
		return nil, problemf("path %q: %v", dir, err)
	}
	for _, dependency := range lacking {
		relative, isLocal := strings.CutPrefix(dependency.Repository, "file://")
		if !isLocal {
			continue
		}
		if path.IsAbs(relative) || depth == maxChartDepth {
			return nil, problemf("path %q: dependency %q is outside the source, or depends on itself", dir, dependency.Name)
		}
		subchart, err := readChartDirectory(w, path.Join(cleanPath(dir), relative), depth+1)
		if err != nil {
			return nil, err
		}
		for name, data := range subchart {
			files[path.Join("charts", dependency.Name, name)] = data
		}
	}
	return files, nil
}

// ignoreRules are the lines of a .helmignore.
type ignoreRules []string

func parseIgnore(text []byte) (ignoreRules, error) {
	rules := ignoreRules{"templates/.?*"}
	for line := range strings.Lines(string(bytes.TrimPrefix(text, []byte("\ufeff")))) {
		rule := strings.TrimSpace(line)
		if rule == "" || rule[0] == '#' {
			continue
		}
		if _, err := path.Match(rule, ""); err != nil || strings.Contains(rule, "**") {
			return nil, problemf(".helmignore: Helm does not accept the pattern %q", rule)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// covers reports whether a file, or a directory above it, is ignored.
func (rules ignoreRules) covers(name string) bool {
	for isDir := false; name != "."; name, isDir = path.Dir(name), true {
		if slices.ContainsFunc(rules, func(rule string) bool { return ignores(rule, name, isDir) }) {
			return true
		}
	}
	return false
}

// ignores follows Helm, for which "!" ignores all that does not match.
func ignores(rule, name string, isDir bool) bool {
	rule, negated := strings.CutPrefix(rule, "!")
	rule, onlyDirs := strings.CutSuffix(rule, "/")
	if !strings.Contains(rule, "/") {
		name = path.Base(name)
	}
	matches, _ := path.Match(strings.TrimPrefix(rule, "/"), name)
	return (matches && (isDir || !onlyDirs)) != negated
}
