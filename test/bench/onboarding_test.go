package bench

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/sandbox"
)

const onboardingProfile = `
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata: {name: onboarding}
spec:
  clusterSelector: {matchLabels: {cni: echo}}
  helmCharts:
  - repositoryURL: %s
    repositoryName: example
    chartName: echo
    chartVersion: 1.0.0
    releaseName: echo
    releaseNamespace: default
    values: "value: first"
`

// BenchmarkClusterToFirstAddOn runs from sending a Cluster's condition
// ControlPlaneInitialized to seeing, in a spoke that has just been started, the
// object of a small Helm chart.
//
// In the figure: the hub installing the agent; noticing that, by a poll every
// 50 ms; launching the agent's process; its first token, Lease, Plan and chart;
// and Helm's install. Not in it: scheduling the agent's pod and pulling its
// image, since no kubelet runs, and rendering, which the hub may do as soon as
// the Cluster exists. installed-median-ms is the part before the launch.
func BenchmarkClusterToFirstAddOn(b *testing.B) {
	charts := repository.StartHelm(repository.Options{})
	b.Cleanup(charts.Close)
	charts.Add(repository.Chart{Name: "echo", Version: "1.0.0", Files: repository.Files{"templates/echo.yaml": echoTemplate}})
	hub := provision(b, "onboarding", fmt.Sprintf(onboardingProfile, charts.URL())).Hub
	NewWithT(b).Expect(hub.InstallClusterAPI(b.Context())).To(Succeed())

	var installs, samples []time.Duration
	for b.Loop() {
		installed, delivered := onboard(b, hub, fmt.Sprint("new-", len(samples)))
		installs, samples = append(installs, installed), append(samples, delivered)
	}
	report(b, samples)
	b.ReportMetric(percentile(installs, 0.5), "installed-median-ms")
}

// onboard gives the spoke a sandbox of its own, so that it costs nothing once it has been measured.
func onboard(b *testing.B, hub sandbox.Member, name string) (installed, delivered time.Duration) {
	b.Helper()
	g, ctx := NewWithT(b), b.Context()
	own, err := sandbox.Start(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(own.Close()).To(Succeed()) }()
	started, err := own.StartClusters(ctx, sandbox.ClusterOptions{Bare: true}, name)
	g.Expect(err).NotTo(HaveOccurred())

	spoke, as := started[0], sandbox.Registration{Namespace: "fleet", Name: name, Labels: map[string]string{"cni": "echo"}}
	g.Expect(hub.CreateCluster(ctx, spoke, as)).To(Succeed())
	g.Expect(hub.PutKubeconfig(ctx, spoke, as, spoke.Config.BearerToken)).To(Succeed())
	configMaps, err := spoke.Watch(ctx, &corev1.ConfigMapList{}, client.InNamespace("default"))
	g.Expect(err).NotTo(HaveOccurred())
	defer configMaps.Stop()

	start := time.Now()
	g.Expect(hub.InitializeCluster(ctx, as)).To(Succeed())
	g.Expect(spoke.AwaitAgentInstalled(ctx)).To(Succeed())
	installed = time.Since(start)
	g.Expect(own.StartProgram(ctx, spoke, sandbox.AgentProgram)).Error().NotTo(HaveOccurred())
	g.Expect(await(configMaps, func(seen *corev1.ConfigMap) bool { return seen.Name == "echo" })).To(Succeed())
	delivered = time.Since(start)

	g.Expect(hub.Kubectl(ctx, "delete", "cluster", name, "-n", as.Namespace, "--timeout=1m")).Error().NotTo(HaveOccurred())
	return installed, delivered
}
