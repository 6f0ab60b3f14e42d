package apply

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func parsed(g Gomega, text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	g.Expect(yaml.Unmarshal([]byte("{"+text+"}"), &object.Object)).To(Succeed())
	return object
}

func TestNormalize(t *testing.T) {
	const (
		webhooks = "apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, "
		crd      = "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, "
		service  = "apiVersion: apiregistration.k8s.io/v1, kind: APIService, "
		role     = "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, "
	)
	for name, test := range map[string]struct{ kind, given, want string }{
		"what kubectl prints": {"apiVersion: v1, kind: Namespace, ", "metadata: {name: a, creationTimestamp: null}, status: {}", "metadata: {name: a}"},
		"stringData wins":     {"apiVersion: v1, kind: Secret, ", "data: {a: b2xk, b: b2xk}, stringData: {a: new}", "data: {a: bmV3, b: b2xk}"},
		"stringData alone":    {"apiVersion: v1, kind: Secret, ", "stringData: {a: new}", "data: {a: bmV3}"},
		"another's Secret":    {"apiVersion: example.com/v1, kind: Secret, ", "stringData: {a: new}", "stringData: {a: new}"},
		"webhooks' CAs": {
			webhooks, "webhooks: [{clientConfig: {caBundle: ''}}, {clientConfig: {caBundle: Cg==}}, {clientConfig: {caBundle: Y2E=}}, junk]",
			"webhooks: [{clientConfig: {}}, {clientConfig: {}}, {clientConfig: {caBundle: Y2E=}}, junk]",
		},
		"a conversion's CA":  {crd, "spec: {conversion: {webhook: {clientConfig: {caBundle: Cg==}}}}", "spec: {conversion: {webhook: {clientConfig: {}}}}"},
		"an APIService's CA": {service, "spec: {caBundle: null}", "spec: {}"},
		"aggregated rules":   {role, "aggregationRule: {}, rules: []", "aggregationRule: {}"},
		"plain rules":        {role, "rules: []", "rules: []"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			object := parsed(g, test.kind+test.given)
			Normalize(object)
			g.Expect(object).To(Equal(parsed(g, test.kind+test.want)))
		})
	}
}
