package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/preview"
	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/sandbox"
)

const (
	plannedClusters = 1000
	planBudget      = 5 * time.Second
)

// plannedProfile takes its name, the repository and a number.
// Its manifests and its chart's values are different for every cluster.
const plannedProfile = `
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata: {name: %[1]s}
spec:
  clusterSelector: env=prod
  policyRefs: [{kind: ConfigMap, namespace: default, name: %[1]s}]
  helmCharts:
  - repositoryURL: %[2]s
    repositoryName: example
    chartName: ingress
    chartVersion: 1.0.0
    releaseName: %[1]s
    releaseNamespace: %[1]s
    values: |
      replicas: %[3]d
      domain: {{ .ClusterName }}.{{ .Cluster.metadata.labels.region }}.example.com
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: default, name: %[1]s, annotations: {projectsveltos.io/template: ""}}
data:
  all.yaml: |
    {apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s-%[3]d}, data: {cluster: "{{ .ClusterName }}"}}
`

const bystander = `
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata: {name: %[1]s}
spec:
  clusterSelector: env=prod
  helmCharts:
  - {repositoryURL: %[2]q, repositoryName: example, chartName: ingress, chartVersion: 1.0.0, releaseName: %[1]s, releaseNamespace: %[1]s, values: "domain: example.com"}
`

// BenchmarkPlanOver1000Clusters runs "capstanctl plan", start to exit, on an edit to a profile with manifests and a chart
// that differ by cluster. It adds an object, so ten more profiles are rendered to look for conflicts. No controller runs.
func BenchmarkPlanOver1000Clusters(b *testing.B) {
	g, ctx := NewWithT(b), b.Context()
	own, err := sandbox.Start(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	b.Cleanup(func() { g.Expect(own.Close()).To(Succeed()) })
	started, err := own.StartClusters(ctx, sandbox.ClusterOptions{Bare: true}, "hub")
	g.Expect(err).NotTo(HaveOccurred())
	hub := started[0]
	g.Expect(hub.Capstanctl(ctx, "init", "--hub-url", hub.Config.Host)).Error().NotTo(HaveOccurred())

	charts := repository.StartHelm(repository.Options{})
	b.Cleanup(charts.Close)
	chart, err := repository.ReadChart(os.DirFS("../../manifests/examples"), "charts/ingress")
	g.Expect(err).NotTo(HaveOccurred())
	charts.Add(chart)

	var creating errgroup.Group
	creating.SetLimit(8)
	for i := range plannedClusters {
		creating.Go(func() error {
			return hub.Create(ctx, &libv1.SveltosCluster{ObjectMeta: metav1.ObjectMeta{
				Namespace: "default", Name: fmt.Sprint("edge-", i), Labels: map[string]string{"env": "prod", "region": fmt.Sprint("region-", i%5)},
			}})
		})
	}
	g.Expect(creating.Wait()).To(Succeed())
	var profiles strings.Builder
	fmt.Fprintf(&profiles, plannedProfile, "edited", charts.URL(), 2)
	for i := range 10 {
		fmt.Fprintf(&profiles, bystander, fmt.Sprint("other-", i), charts.URL())
	}
	g.Expect(hub.KubectlApply(ctx, profiles.String())).To(Succeed())
	// An API server makes the first reader of each kind wait while it fills its cache. On a real hub that was a controller.
	g.Expect(hub.Kubectl(ctx, "get", "profiles,clustersets,sets,clusteragents", "--all-namespaces")).Error().NotTo(HaveOccurred())
	edit := filepath.Join(b.TempDir(), "edit.yaml")
	g.Expect(os.WriteFile(edit, fmt.Appendf(nil, plannedProfile, "edited", charts.URL(), 3), 0o600)).To(Succeed())

	var samples []time.Duration
	for b.Loop() {
		start := time.Now()
		out, err := hub.Capstanctl(ctx, "plan", "--filename", edit, "--output", "json")
		samples = append(samples, time.Since(start))
		g.Expect(err).NotTo(HaveOccurred())

		var plan preview.Plan
		g.Expect(json.Unmarshal([]byte(out), &plan)).To(Succeed())
		g.Expect(plan.Summary).To(Equal(preview.Summary{Clusters: plannedClusters, Affected: plannedClusters, Change: plannedClusters}))
		g.Expect(plan.Profiles).To(ConsistOf(HaveField("Groups", HaveLen(1))))
	}
	report(b, samples)
	g.Expect(percentile(samples, 0.5)).To(BeNumerically("<", planBudget.Milliseconds()), "the median, in milliseconds")
}
