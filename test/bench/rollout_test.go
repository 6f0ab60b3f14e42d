package bench

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/repository"
)

const rolloutProfile = `
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata: {name: rollout}
spec:
  clusterSelector: {matchExpressions: [{key: name, operator: Exists}]}
  helmCharts:
  - repositoryURL: %s
    repositoryName: example
    chartName: echo
    chartVersion: 1.0.0
    releaseName: echo
    releaseNamespace: default
    values: "value: first"
`

const echoTemplate = `
apiVersion: v1
kind: ConfigMap
metadata: {name: echo}
data: {value: {{ quote .Values.value }}}
`

// BenchmarkEditToProvisioned runs from sending an edit of a profile's Helm
// values to seeing the profile ready, at that generation, on all three spokes.
func BenchmarkEditToProvisioned(b *testing.B) {
	g := NewWithT(b)
	charts := repository.StartHelm(repository.Options{})
	b.Cleanup(charts.Close)
	charts.Add(repository.Chart{Name: "echo", Version: "1.0.0", Files: repository.Files{"templates/echo.yaml": echoTemplate}})
	hub := provision(b, "rollout", fmt.Sprintf(rolloutProfile, charts.URL())).Hub

	profiles, err := hub.Watch(b.Context(), &configv1.ClusterProfileList{}, client.MatchingFields{"metadata.name": "rollout"})
	g.Expect(err).NotTo(HaveOccurred())
	defer profiles.Stop()

	var samples []time.Duration
	for b.Loop() {
		edited := &configv1.ClusterProfile{}
		edited.Name = "rollout"
		edit := fmt.Appendf(nil, `[{"op": "replace", "path": "/spec/helmCharts/0/values", "value": "value: edit-%d"}]`, len(samples))

		start := time.Now()
		g.Expect(hub.Patch(b.Context(), edited, client.RawPatch(types.JSONPatchType, edit))).To(Succeed())
		g.Expect(await(profiles, func(seen *configv1.ClusterProfile) bool { return isProvisioned(seen, edited.Generation, spokeCount) })).To(Succeed())
		samples = append(samples, time.Since(start))
	}
	report(b, samples)
}
