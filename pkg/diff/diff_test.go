package diff

import (
	"encoding/base64"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
)

func object(t *testing.T, kind, rest string) *unstructured.Unstructured {
	t.Helper()
	parsed := &unstructured.Unstructured{}
	NewWithT(t).Expect(kubeyaml.Unmarshal([]byte("apiVersion: v1\nkind: "+kind+"\n"+rest), &parsed.Object)).To(Succeed())
	if parsed.GetName() == "" {
		parsed.SetName("web")
	}
	return parsed
}

func TestDiffIsUnified(t *testing.T) {
	g := NewWithT(t)
	before, after := object(t, "ConfigMap", "data: {a: one, count: 9007199254740993}"), object(t, "ConfigMap", "data: {a: two, count: 9007199254740993}")
	g.Expect(Objects(before, after, Mask{})).To(Equal(`@@ -1,6 +1,6 @@
 apiVersion: v1
 data:
-  a: one
+  a: two
   count: 9007199254740993
 kind: ConfigMap
 metadata:
`))
	g.Expect(Objects(nil, after, Mask{})).To(HavePrefix("@@ -0,0 +1,7 @@\n+apiVersion: v1\n"))
	g.Expect(Objects(before, nil, Mask{})).To(HavePrefix("@@ -1,7 +0,0 @@\n-apiVersion: v1\n"))
	g.Expect(Objects(nil, nil, Mask{})).To(BeEmpty())
}

func TestBookkeepingIsNoDifference(t *testing.T) {
	live := object(t, "ConfigMap", `metadata: {uid: u, resourceVersion: "7", generation: 2, managedFields: [{manager: m}],
  annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}}`)
	NewWithT(t).Expect(Objects(live, object(t, "ConfigMap", ""), Mask{})).To(BeEmpty())
}

func TestSecretsAreMaskedAndTheirChangesShown(t *testing.T) {
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	known := Mask{Secrets: []string{"hunter-new", "123456789012", "first line\nsecond line\n"}}
	for name, c := range map[string]struct {
		kind, before, after string
		mask                Mask
		shown, hidden       []string
	}{
		"the data of a Secret": {
			kind: "Secret", before: "data: {a: b2xk, b: c2FtZQ==, gone: Z29uZQ==}", after: "data: {a: bmV3, b: c2FtZQ==}\nstringData: {pin: 17}",
			shown:  []string{"-  a: '*** (before)'", "+  a: '*** (after)'", "   b: '***'", "-  gone: '***'", "+  pin: '***'"},
			hidden: []string{"b2xk", "bmV3", "c2FtZQ", "Z29uZQ", "17"},
		},
		"a Secret whose data is no map": {
			kind: "Secret", before: "data: {a: b2xk}", after: "data: hunter",
			shown: []string{"+data: '*** (after)'"}, hidden: []string{"b2xk", "hunter"},
		},
		"all of a confidential object but its name": {
			kind: "ConfigMap", before: "metadata: {labels: {a: old}}\ndata: {list: [seven, true]}", after: "metadata: {labels: {a: new}}\ndata: {list: [seven]}",
			mask: Mask{Confidential: true}, shown: []string{"name: web", "kind: ConfigMap", "(after)"}, hidden: []string{"old", "new", "seven", "true"},
		},
		"the value that a secret replaces": {
			kind: "ConfigMap", before: "data: {url: 'db://app:hunter-old@db', size: small}", after: "data: {url: 'db://app:hunter-new@db', size: large}",
			mask: known, shown: []string{"+  size: large", "+  url: '*** (after)'"}, hidden: []string{"hunter"},
		},
		"a variable that has moved in its list": {
			kind: "Pod", before: "env: [{name: PASSWORD, value: hunter-old}]", after: "env: [{name: LEVEL, value: debug}, {name: PASSWORD, value: hunter-new}]",
			mask: known, shown: []string{"value: debug", "(before)"}, hidden: []string{"hunter"},
		},
		"a secret inside base64, as a number, and indented": {
			kind: "ConfigMap", after: "data: {auth: " + encoded("a:hunter-new") + `, account: 123456789012, key: "key: |\n  first line\n  second line"}`,
			mask: known, shown: []string{"auth: '***'"}, hidden: []string{encoded("a:hunter-new"), "123456789012", "line"},
		},
		"no word that only contains a short one": {
			kind: "ConfigMap", after: "data: {a: domain, b: the main one}",
			mask: Mask{Secrets: []string{"main"}}, shown: []string{"a: domain", "b: '***'"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			before, after := object(t, c.kind, c.before), object(t, c.kind, c.after)
			text := Objects(before, after, c.mask)
			for _, shown := range c.shown {
				g.Expect(text).To(ContainSubstring(shown))
			}
			for _, hidden := range c.hidden {
				g.Expect(text).NotTo(ContainSubstring(hidden))
			}
			g.Expect(after).To(Equal(object(t, c.kind, c.after)), "the input should be left alone")
		})
	}
}

func TestMaskedCopyHoldsNoSecret(t *testing.T) {
	g := NewWithT(t)
	secret := object(t, "Secret", `data: {a: b2xk}
type: Opaque
metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: b2xk}}`)
	g.Expect(Mask{}.Apply(secret)).To(Equal(object(t, "Secret", "data: {a: '***'}\ntype: Opaque")))
	g.Expect(secret.Object).To(HaveKeyWithValue("data", HaveKeyWithValue("a", "b2xk")))
}
