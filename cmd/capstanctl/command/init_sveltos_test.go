package command_test

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// These are the refusals, which leave spoke without Capstan. The move itself is an end-to-end spec.
var _ = Describe("init on a hub of Sveltos", Ordered, func() {
	const install = "init --hub-url " + hubURL
	kubectl := func(ctx context.Context, line string) string {
		GinkgoHelper()
		out, err := spoke.Kubectl(ctx, strings.Fields(line)...)
		Expect(err).NotTo(HaveOccurred())
		return out
	}
	// with keeps a manifest in the cluster until the spec or container ends.
	with := func(ctx context.Context, manifest string) {
		GinkgoHelper()
		Eventually(ctx, spoke.KubectlApply).WithArguments(manifest).Should(Succeed())
		file := tempFile([]byte(manifest))
		DeferCleanup(func(ctx SpecContext) { kubectl(ctx, "delete --force -f "+file) })
	}
	crd := func(kind, plural, scope string) string {
		return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[2]s.config.projectsveltos.io},
			spec: {group: config.projectsveltos.io, names: {kind: %[1]s, plural: %[2]s}, scope: %[3]s, versions: [{name: v1beta1, served: true, storage: true,
			schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, kind, plural, scope)
	}
	block := func(flow string) string { return "---\n" + strings.ReplaceAll(flow, "\n\t\t\t", " ") }
	profile := func(name, spec string) string {
		return block("{apiVersion: config.projectsveltos.io/v1beta1, kind: ClusterProfile, metadata: {name: " + name + "}, spec: {" + spec + "}}")
	}

	BeforeAll(func(ctx SpecContext) {
		with(ctx, block(crd("ClusterProfile", "clusterprofiles", "Cluster")))
		with(ctx, block(crd("ClusterSummary", "clustersummaries", "Namespaced")))
	})

	// Other specs leave an agent's namespace in this cluster.
	BeforeEach(func(ctx SpecContext) {
		const installed = "get crds,namespaces -l app.kubernetes.io/part-of=capstan -o name"
		before := kubectl(ctx, installed)
		DeferCleanup(func(ctx SpecContext) {
			Expect(kubectl(ctx, installed)).To(Equal(before), "init should install nothing")
		})
	})

	It("says in a dry run what it has found, and which profiles it will leave alone", func(ctx SpecContext) {
		with(ctx, profile("plain", "tier: 5, someSwitch: false"))
		with(ctx, profile("jobs", "validateHealths: [{name: smoke, featureID: Helm, jobCheck: {jobRef: {kind: ConfigMap, name: smoke}}}]"))

		result := run(ctx, spoke.Kubeconfig, "init --dry-run")
		Expect(result.code).To(BeZero(), result.stderr)
		Expect(result.stdout).To(Equal(`Found 2 of Sveltos's CRDs.
  ClusterProfile  2  kept

Left as they are until they are edited; their add-ons keep running:
  ClusterProfile jobs
    this release does not support spec.validateHealths[0].jobCheck

`))
	})

	DescribeTable("refuses", func(ctx SpecContext, manifest string, causes ...string) {
		with(ctx, block(manifest))
		said := refusal(ctx, spoke.Kubeconfig, install)
		for _, cause := range append(causes, "nothing was changed") {
			Expect(said).To(ContainSubstring(cause))
		}
	},
		Entry("beside a live controller, wherever it runs", `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: manager},
			spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
			spec: {containers: [{name: main, image: "registry.example.com/mirror/addon-controller:v1"}]}}}}`,
			"Sveltos is running", "Deployment default/manager"),
		Entry("to drop a field unasked", `{apiVersion: config.projectsveltos.io/v1beta1, kind: ClusterProfile, metadata: {name: new}, spec: {newField: 3}}`,
			"ClusterProfile new", `"spec.newField"`, "--drop-unknown-fields"),
		Entry("to forget a pause", `{apiVersion: config.projectsveltos.io/v1beta1, kind: ClusterSummary,
			metadata: {namespace: default, name: held, annotations: {cluster.x-k8s.io/paused: "true"}}}`,
			"ClusterSummary default/held", "pause its cluster instead"),
	)

	It("checks its flags before it changes anything", func(ctx SpecContext) {
		Expect(refusal(ctx, spoke.Kubeconfig, "init --hub-url http://hub.example.com")).To(ContainSubstring("https://HOST"))
	})
})
