package helm

import (
	"testing"

	. "github.com/onsi/gomega"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"capstan.dev/capstan/pkg/inventory"
)

func TestLackOf(t *testing.T) {
	crd := func(version, spec string) *unstructured.Unstructured {
		object := &unstructured.Unstructured{}
		text := "spec: {versions: [{name: " + version + ", served: true, schema: {openAPIV3Schema: {properties: {spec: " + spec + "}}}}]}"
		NewWithT(t).Expect(yaml.Unmarshal([]byte(text), &object.Object)).To(Succeed())
		return object
	}
	const small, large = "{properties: {a: {}}}", "{properties: {a: {}, b: {}}}"
	for name, test := range map[string]struct{ live, wanted, lack string }{
		"the same":              {small, small, ""},
		"a newer one":           {large, small, ""},
		"another description":   {"{description: a}", "{description: b}", ""},
		"one that keeps all":    {"{x-kubernetes-preserve-unknown-fields: true}", large, ""},
		"a field":               {small, large, "its version v1 lacks the field .spec.b"},
		"a field of an item":    {"{items: " + small + "}", "{items: " + large + "}", "its version v1 lacks the field .spec[*].b"},
		"a field of a map":      {"{additionalProperties: " + small + "}", "{additionalProperties: " + large + "}", "its version v1 lacks the field .spec[*].b"},
		"a value":               {"{enum: [red]}", "{enum: [red, blue]}", "its version v1 lacks the value blue of .spec"},
		"a value, of all there": {"{type: string}", "{enum: [red]}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(lackOf(crd("v1", test.live), crd("v1", test.wanted))).To(Equal(test.lack))
		})
	}
	g := NewWithT(t)
	g.Expect(lackOf(crd("v1", small), crd("v2", small))).To(Equal("it lacks version v2"))
	g.Expect(lackOf(nil, crd("v1", small))).To(Equal("it is not installed"))
}

func TestWhichCRDsAreWritten(t *testing.T) {
	all := crds{{missing: true, lack: "all"}, {lack: "a field"}, {}, {lack: "a field", theirs: true}}
	for i, name := range []string{"missing", "old", "current", "theirs"} {
		all[i].ID = inventory.ID{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition", Name: name}
	}
	for name, test := range map[string]struct {
		upgrade, upgradeCRDs bool
		written              []string
		warning              string
	}{
		"an install":                  {false, false, []string{"missing"}, "CRD old is out of date, with 1 more: a field; set upgradeOptions.upgradeCRDs"},
		"an install with upgradeCRDs": {false, true, []string{"missing", "old"}, "CRD theirs is out of date: a field; it is deployed apart"},
		"an upgrade":                  {true, false, nil, "CRD missing is out of date, with 2 more"},
		"an upgrade with upgradeCRDs": {true, true, []string{"missing", "old", "current"}, "CRD theirs is out of date: "},
	} {
		t.Run(name, func(t *testing.T) {
			var request Request
			if request.Options.UpgradeCRDs = test.upgradeCRDs; test.upgrade {
				request.base = &release.Release{}
			}
			var written []string
			for _, c := range all.toWrite(request) {
				written = append(written, c.ID.Name)
			}
			g := NewWithT(t)
			g.Expect(written).To(Equal(test.written))
			g.Expect(all.warning(request)).To(HavePrefix(test.warning))
		})
	}
}
