package helm

import (
	"bytes"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/util/sets"

	"capstan.dev/capstan/pkg/inventory"
)

var apiVersionsField = []byte("APIVersions")

// asksForAPIs reports whether a chart's output may depend on which APIs are served.
func asksForAPIs(c *chart.Chart, values []byte) bool {
	asks := func(text []byte) bool { return bytes.Contains(text, apiVersionsField) }
	return asks(values) || mentions(c, asks)
}

// rendersAlike reports whether the chart gives the same objects under today's
// APIs as under those it was deployed with. It compares two fresh renders, as
// the stored one also differs by lookups and by having been an install.
func (s *session) rendersAlike(request Request, last *release.Release) (bool, error) {
	apis, err := s.view.Current()
	if err != nil {
		return false, err
	}
	today := apis.Names(request.APIs)
	if slices.Equal(today, request.APIs) {
		return true, nil
	}
	var renders [3]sets.Set[string]
	for i, names := range [][]string{request.APIs, request.APIs, today} {
		s.useAPIs(apis, names)
		if renders[i], err = s.renderNames(request, s.upgradingTo(last.Version+1)); err != nil {
			return false, err
		}
	}
	// Objects with random names differ between any two renders, so only their number can be compared.
	stable := renders[0].Intersection(renders[1])
	return renders[2].IsSuperset(stable) && renders[2].Len() == renders[0].Len(), nil
}

func (s *session) renderNames(request Request, o occasion) (sets.Set[string], error) {
	manifests, err := s.renderObjects(request, o)
	names := sets.New[string]()
	for _, manifest := range manifests {
		names.Insert(manifest.GetAPIVersion() + " " + inventory.IDOf(manifest).String())
	}
	return names, err
}
