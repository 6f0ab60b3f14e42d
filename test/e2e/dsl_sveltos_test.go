package e2e

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// What Sveltos leaves on a hub and in a spoke, by its documented names and marks.

const sveltosFieldManager = "application/apply-patch"

// installSveltosCRD defines a kind as a Sveltos has it that was installed with Helm in the days of v1alpha1.
func (c *cluster) installSveltosCRD(group, kind, plural, scope string) {
	GinkgoHelper()
	define := func(storesAlpha bool) {
		GinkgoHelper()
		version := "{name: %s, served: %t, storage: %t, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}"
		c.apply(fmt.Sprintf(`
			apiVersion: apiextensions.k8s.io/v1
			kind: CustomResourceDefinition
			metadata:
			  name: %[3]s.%[1]s.projectsveltos.io
			  annotations: {meta.helm.sh/release-name: projectsveltos}
			spec:
			  group: %[1]s.projectsveltos.io
			  names: {kind: %[2]s, plural: %[3]s}
			  scope: %[4]s
			  versions: [%[5]s, %[6]s]
			  conversion:
			    strategy: Webhook
			    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: projectsveltos, name: stopped}}}`,
			group, kind, plural, scope, fmt.Sprintf(version, "v1alpha1", false, storesAlpha), fmt.Sprintf(version, "v1beta1", true, !storesAlpha)))
	}
	define(true)
	define(false)
	Eventually(func() error {
		return c.List(ctx, &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": group + ".projectsveltos.io/v1beta1", "kind": kind + "List"}})
	}).Should(Succeed())
}

// sveltosController is the Deployment of Sveltos's main controller.
func sveltosController(replicas int) string {
	return amended(deployment("addon-controller", replicas), "namespace: projectsveltos")
}

// deployAsSveltos writes a manifest as Sveltos does for a profile's policyRefs.
func (c *cluster) deployAsSveltos(p profile, source, manifest string) {
	GinkgoHelper()
	marked := &unstructured.Unstructured{Object: merged(amended(manifest, fmt.Sprintf(`
		labels: {projectsveltos.io/reason: Resources}
		annotations:
		  projectsveltos.io/owner-kind: %s
		  projectsveltos.io/owner-name: %s
		  projectsveltos.io/owner-tier: "100"
		  projectsveltos.io/reference-kind: ConfigMap
		  projectsveltos.io/reference-namespace: $ID
		  projectsveltos.io/reference-name: %s
		  projectsveltos.io/reference-tier: "100"
		  projectsveltos.io/hash: sha256:%s
		  projectsveltos.io/clustersummary: sveltos-$ID-%s
		  projectsveltos.io/deploymenttype: Remote`, p.kind, p.name, source, strings.Repeat("0", 64), c.Name)))}
	if marked.GetKind() == "CustomResourceDefinition" {
		Expect(c.Create(ctx, marked, client.FieldOwner("manager"))).To(Succeed())
	} else {
		Expect(c.Apply(ctx, client.ApplyConfigurationFromUnstructured(marked), client.FieldOwner(sveltosFieldManager), client.ForceOwnership)).To(Succeed())
	}
}

// managers lists the field managers of all but an object's status.
func (o object) managers() (names []string) {
	for _, entry := range o.read().GetManagedFields() {
		if entry.Subresource == "" {
			names = append(names, entry.Manager)
		}
	}
	return names
}
