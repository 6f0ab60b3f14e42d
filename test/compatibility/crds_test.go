package compatibility

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"capstan.dev/capstan/manifests"
)

func readCRD(g Gomega, path string) *apiextensionsv1.CustomResourceDefinition {
	text, err := manifests.Hub.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	crd := &apiextensionsv1.CustomResourceDefinition{}
	g.Expect(yaml.Unmarshal(text, crd)).To(Succeed())
	return crd
}

func TestGoldenKindsKeepTheirFields(t *testing.T) {
	paths, _ := fs.Glob(manifests.Hub, "crds/*.yaml") // The pattern is well formed.
	var kinds []string
	for _, path := range paths {
		crd := readCRD(NewWithT(t), path)
		names := crd.Spec.Names
		for _, name := range slices.Concat(names.ShortNames, names.Categories) {
			kinds = append(kinds, crd.Name+" answers to "+name)
		}
		for _, version := range crd.Spec.Versions {
			if !version.Served {
				continue
			}
			kinds = append(kinds, fmt.Sprint(crd.Name, " ", version.Name, " ", names.Kind, " ", crd.Spec.Scope))
			if version.Subresources != nil && version.Subresources.Status != nil {
				kinds = append(kinds, crd.Name+" "+version.Name+" has /status")
			}
			var fields schemaList
			fields.addBelow("", version.Schema.OpenAPIV3Schema)
			expectListed(t, "offered/fields/"+names.Plural+"."+version.Name, fields.entries, fields.implied...)
		}
	}
	expectListed(t, "offered/kinds", kinds)
}

// schemaList describes a schema so that a change which could refuse or alter a user's object takes an entry away.
type schemaList struct{ entries, implied []string }

func (l *schemaList) add(path string, schema *apiextensionsv1.JSONSchemaProps, optional bool) {
	kind := strings.TrimSuffix(cmp.Or(schema.Type, "any")+"/"+schema.Format, "/")
	if schema.XIntOrString {
		kind = "int-or-string"
	}
	if entry := path + " " + kind; optional {
		l.entries, l.implied = append(l.entries, entry+" optional"), append(l.implied, entry)
	} else {
		l.entries = append(l.entries, entry)
	}
	if schema.Default != nil {
		l.entries = append(l.entries, path+" defaults to "+string(schema.Default.Raw))
	}
	for _, value := range schema.Enum {
		l.entries = append(l.entries, path+" takes "+string(value.Raw))
	}
	l.addBelow(path, schema)
}

func (l *schemaList) addBelow(path string, schema *apiextensionsv1.JSONSchemaProps) {
	for name, property := range schema.Properties {
		l.add(path+"."+name, &property, !slices.Contains(schema.Required, name))
	}
	if schema.Items != nil {
		l.add(path+"[]", schema.Items.Schema, false)
	}
	if values := schema.AdditionalProperties; values != nil && values.Schema != nil {
		l.add(path+".*", values.Schema, false)
	}
}
