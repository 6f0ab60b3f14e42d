package helm

import (
	"bytes"
	"maps"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"

	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
)

// isCurrent reports whether a release is as requested, whoever deployed it, so that it needs no new revision.
func (s *session) isCurrent(request Request, revisions history, chartCRDs crds) (bool, error) {
	last := revisions.last()
	if last == nil || last.Info.Status != release.StatusDeployed || request.ChartChanged || !isRecordedWith(last, request.Options) {
		return false, nil
	}
	if request.Retrigger != "" && last.Labels[retriggerLabel] != stampOf(request.Retrigger) {
		return false, nil
	}
	// The API server has dropped the fields that such a CRD lacks, so its objects must be written again too.
	if len(chartCRDs.toWrite(request).outdated()) > 0 {
		return false, nil
	}
	wanted, values, err := request.load()
	if err != nil || !madeFrom(last, wanted, values, request.reusesValues()) {
		return false, err
	}
	if alike, err := s.editedAlike(request, last); !alike || request.APIs == nil {
		return alike, err
	}
	return s.rendersAlike(request, last)
}

// madeFrom reports whether a revision was made from this chart and these values.
// Subcharts are not stored, so only the caller can tell that they differ.
func madeFrom(revision *release.Release, wanted *chart.Chart, values map[string]any, reused bool) bool {
	stored, given := revision.Config, values
	if reused {
		// Reusing drops a null that has a value to delete, and keeps it the next time, when it has none.
		stored, given = withoutNulls(stored), withoutNulls(given)
	}
	metadata := metadataOf(revision)
	if !sameValues(stored, given) || metadata.Name != wanted.Name() || metadata.Version != wanted.Metadata.Version {
		return false
	}
	// Helm stores other defaults than the chart's if it has subcharts, or if values were reused.
	ownDefaults := len(wanted.Dependencies()) == 0 && !reused
	return sameFiles(revision.Chart.Templates, wanted.Templates) && (!ownDefaults || sameValues(revision.Chart.Values, wanted.Values))
}

func metadataOf(revision *release.Release) chart.Metadata {
	if revision.Chart == nil || revision.Chart.Metadata == nil {
		return chart.Metadata{}
	}
	return *revision.Chart.Metadata
}

func sameValues(a, b map[string]any) bool {
	return len(a)+len(b) == 0 || content.DigestOf(a) == content.DigestOf(b)
}

func withoutNulls(values map[string]any) map[string]any {
	kept := map[string]any{}
	for key, value := range values {
		if nested, isMap := value.(map[string]any); isMap {
			kept[key] = withoutNulls(nested)
		} else if value != nil {
			kept[key] = value
		}
	}
	return kept
}

// isRecordedWith reports whether a revision has the labels and description that are asked for.
func isRecordedWith(revision *release.Release, options plan.ReleaseOptions) bool {
	for key, value := range options.Labels {
		if value == "null" { // Helm's way to take a label off.
			value = ""
		}
		if revision.Labels[key] != value {
			return false
		}
	}
	return options.Description == "" || options.Description == revision.Info.Description
}

func sameFiles(a, b []*chart.File) bool {
	byName := func(files []*chart.File) map[string][]byte {
		named := make(map[string][]byte, len(files))
		for _, file := range files {
			named[file.Name] = file.Data
		}
		return named
	}
	return maps.EqualFunc(byName(a), byName(b), bytes.Equal)
}
