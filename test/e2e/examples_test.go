package e2e

import (
	"fmt"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/manifest"
	"capstan.dev/capstan/test/repository"
)

var _ = Describe("The platform examples", func() {
	const directory = "../../manifests/examples/platform"

	// standIn has the name of a real chart. It shows its values in a ConfigMap, and runs a Deployment.
	standIn := func(name, version string, more ...string) {
		workload := strings.NewReplacer("  namespace: $ID\n", "  labels: {app.kubernetes.io/component: webhook}\n").Replace(deployment("{{ .Release.Name }}", 1))
		publish(chart(name, version, append(more, workload, `
			apiVersion: v1
			kind: ConfigMap
			metadata: {name: '{{ .Release.Name }}'}
			data: {value: {{ toJson .Values | quote }}}`)...))
	}
	issuerCRD := strings.NewReplacer("$ID.example.com", "cert-manager.io", "widgets", "clusterissuers", "Widget", "ClusterIssuer", "Namespaced", "Cluster").Replace(widgetCRD)

	It("pass validate", func() {
		Expect(hub.Capstanctl(ctx, "validate", "-f", directory)).Error().NotTo(HaveOccurred())
	})

	It("deploy as they are written", func() {
		standIn("cilium", "1.18.2")
		standIn("traefik", "37.1.0")
		standIn("cert-manager", "1.19.1", issuerCRD)
		standIn("kube-prometheus-stack", "78.2.0")
		standIn("external-dns", "1.19.0")
		hub.apply("{apiVersion: v1, kind: Secret, metadata: {namespace: default, name: dns-token}, stringData: {token: hunter2}}")
		hub.apply("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: fleet, name: external-dns-alpha}, data: {values: 'interval: 10s'}}")
		alpha.registration().patch("metadata: {labels: {platform: enabled, region: us-east}}")
		DeferCleanup(alpha.registration().patch, "metadata: {labels: {platform: null, region: null}}")

		for name, written := range succeeding(repository.ReadFiles(os.DirFS(directory), ".")) {
			By("applying " + name)
			for _, document := range succeeding(manifest.Parse([]byte(strings.ReplaceAll(written, "https://charts.example.com", charts.URL())))) {
				Expect(hub.tryApply(document.Object.Object)).To(Succeed())
				if document.Object.GetKind() == configv1.ClusterProfileKind {
					profiles = append(profiles, profile{kind: configv1.ClusterProfileKind, name: document.Object.GetName()})
				}
			}
		}
		Expect(profiles).To(HaveLen(6))
		for _, p := range profiles {
			p.awaitReadyOn(1)
		}

		for release, want := range map[string]string{
			"kube-system/cilium":        `{"cluster": {"name": "alpha"}, "ipam": {"operator": {"clusterPoolIPv4PodCIDRList": ["10.244.0.0/16"]}}}`,
			"traefik/traefik":           `{"deployment": {"replicas": 1}}`,
			"cert-manager/cert-manager": `{"crds": {"enabled": true}}`,
			"external-dns/external-dns": `{"domainFilters": ["us.example.com"], "interval": "10s", "txtOwnerId": "alpha"}`,
		} {
			namespace, name, _ := strings.Cut(release, "/")
			Expect(alpha.object("v1", "ConfigMap", namespace, name).value()).To(MatchJSON(want), release)
		}
		Expect(alpha.object("apps/v1", "Deployment", "traefik", "traefik").field("spec.progressDeadlineSeconds")).To(BeEquivalentTo(300))
		Expect(alpha.object("v1", "Secret", "cert-manager", "dns-token").field("data.token")).To(Equal("aHVudGVyMg=="))
		Expect(fmt.Sprint(alpha.object("cert-manager.io/v1", "ClusterIssuer", "", "acme").field("spec.acme.solvers"))).To(mention("alpha.example.com"))
		Expect(alpha.object("v1", "ConfigMap", "prometheus", "prometheus").value()).To(mention(`"externalLabels":{"cluster":"alpha"}`))
		prometheus := alpha.object("apps/v1", "Deployment", "prometheus", "prometheus")
		Expect(prometheus.field("spec.template.spec.tolerations")).To(ConsistOf(HaveKeyWithValue("key", "CriticalAddonsOnly")))
		Expect(prometheus.read().GetLabels()).To(HaveKeyWithValue("example.com/team", "observability"))

		By("deleting them, which leaves the CNI alone")
		for _, p := range profiles {
			p.startDeleting()
		}
		for _, p := range profiles {
			p.awaitGone()
		}
		Expect(prometheus.exists()).To(BeFalse())
		Expect(alpha.helm("uninstall cilium --namespace kube-system")).To(mention("uninstalled"))
	})
})
