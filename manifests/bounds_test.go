package manifests_test

import (
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"capstan.dev/capstan/pkg/install"
)

// Kubernetes v1.34 stores a number that is too large for its format. The hub could then list no object of that kind.
func TestEveryInt32OfASpecIsBounded(t *testing.T) {
	g := NewWithT(t)
	crds, err := install.CRDs()
	g.Expect(err).NotTo(HaveOccurred())

	var bounded, unbounded []string
	var visit func(path string, schema apiextensionsv1.JSONSchemaProps)
	visit = func(path string, schema apiextensionsv1.JSONSchemaProps) {
		switch {
		case schema.Items != nil:
			visit(path+"[]", *schema.Items.Schema)
		case schema.Format != "int32":
		case schema.Minimum == nil || schema.Maximum == nil:
			unbounded = append(unbounded, path)
		default:
			bounded = append(bounded, path)
		}
		for name, property := range schema.Properties {
			visit(path+"."+name, property)
		}
	}
	for name, crd := range crds {
		for _, version := range crd.Spec.Versions {
			visit(name+" spec", version.Schema.OpenAPIV3Schema.Properties["spec"])
		}
	}
	g.Expect(bounded).To(ContainElement("reports.capstan.dev spec.format"))
	g.Expect(unbounded).To(BeEmpty())
}
