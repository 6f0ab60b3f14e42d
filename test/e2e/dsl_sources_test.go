package e2e

import (
	"fmt"
	"maps"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/repository"
)

const fluxAPIVersion = "source.toolkit.fluxcd.io/v1"

// serving closes a server after the spec.
func serving[S interface{ Close() }](server S) S {
	DeferCleanup(server.Close)
	return server
}

// treeOfAll has content for each feature, which sets a ConfigMap named after it to the value.
// The Kustomize overlay refers to a base beside it, and the chart's version is always the same.
func treeOfAll(value string) files {
	tree := expanded(files{
		"resources/all.yaml":         settings("resources", value),
		"base/kustomization.yaml":    "resources: [all.yaml]",
		"base/all.yaml":              settings("kustomize", value),
		"overlay/kustomization.yaml": "resources: [../base]",
	})
	maps.Copy(tree, chart("web", "1.0.0", settings("helm", value)).Directory("charts/web"))
	return tree
}

// allFromGit deploys a treeOfAll, polled every second. Its arguments are further fields of git.
func allFromGit(url string, more ...string) string {
	git := strings.Join(append([]string{"url: '" + url + "', interval: 1s"}, more...), ", ")
	return strings.Join([]string{
		policyRefs("{git: {" + git + "}, path: resources}"),
		kustomizationRefs("{git: {" + git + ", paths: [base]}, path: overlay}"),
		helmCharts("{git: {" + git + ", path: charts/web}, releaseName: web, releaseNamespace: $ID}"),
	}, "\n")
}

// valuesOfAll returns what a treeOfAll has set.
func (c *cluster) valuesOfAll() (values []string) {
	for _, name := range featureNames() {
		values = append(values, c.configMap(name).value())
	}
	return values
}

func (p profile) sourcesCurrent() metav1.Condition {
	return condition(p.status().Conditions, configv1.SourcesCurrentCondition)
}

// awaitPolls waits until a repository has been polled so often that the hub must have acted on what it held before.
func awaitPolls(polls func() int) {
	GinkgoHelper()
	Eventually(polls).Should(BeNumerically(">=", polls()+3))
}

// installFlux has the hub serve one kind of Flux source. The spec plays source-controller.
func installFlux(kind, plural string) {
	GinkgoHelper()
	hub.apply(fmt.Sprintf(`
		apiVersion: apiextensions.k8s.io/v1
		kind: CustomResourceDefinition
		metadata: {name: %s.source.toolkit.fluxcd.io}
		spec:
		  group: source.toolkit.fluxcd.io
		  names: {kind: %s, plural: %[1]s}
		  scope: Namespaced
		  versions:
		  - name: v1
		    served: true
		    storage: true
		    schema:
		      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}`, plural, kind))
}

// putFluxSource has the source "flux" name an artifact, which the spec's repository serves at the path returned.
func putFluxSource(kind string, tree files) (path string) {
	GinkgoHelper()
	artifact := tree.Tarball()
	path = "/" + repository.Digest(artifact)
	charts.Overwrite(path, artifact)
	nameFluxArtifact(kind, path, repository.Digest(artifact))
	return path
}

func nameFluxArtifact(kind, path, digest string) {
	GinkgoHelper()
	Eventually(hub.tryApply).WithArguments(merged(fmt.Sprintf(
		"{apiVersion: %s, kind: %s, metadata: {namespace: $ID, name: flux}, status: {artifact: {url: '%s', digest: '%s'}}}",
		fluxAPIVersion, kind, charts.URL()+path, digest))).Should(Succeed())
}
