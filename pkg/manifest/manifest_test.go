package manifest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
)

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n"
}

func configMapJSON(name string) string {
	return `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"` + name + `"}}`
}

func utf16(order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
	encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
	return encoded
}

func aliasBomb() string {
	text := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	return text
}

func TestParseFindsDocuments(t *testing.T) {
	a, b := configMapJSON("a"), configMapJSON("b")
	two := configMap("a") + "---\n" + configMap("b")
	for name, tc := range map[string]struct{ text, want string }{
		"nothing":                {"", ""},
		"only comments":          {"# one\n---\n\t\n# two\n", ""},
		"two documents":          {two, "1:a 2:b"},
		"empty documents":        {"# top\n---\n---\n" + configMap("a") + "--- # note\nnull\n---\n" + configMap("b") + "---", "1:a 2:b"},
		"directive and end mark": {"%YAML 1.2\n---\n" + configMap("a") + "...\n" + configMap("b"), "1:a 2:b"},
		"marker inside a value":  {configMap("a") + "data:\n  k: |\n    ---\n    x\n", "1:a"},
		"CRLF":                   {strings.ReplaceAll(two, "\n", "\r\n"), "1:a 2:b"},
		"byte order marks":       {"\ufeff" + configMap("a") + "---\n\ufeff" + configMap("b") + "\ufeff---\n" + configMap("c"), "1:a 2:b 3:c"},
		"UTF-16 LE":              {utf16(unicode.LittleEndian, unicode.UseBOM, two), "1:a 2:b"},
		"UTF-16 BE":              {utf16(unicode.BigEndian, unicode.UseBOM, two), "1:a 2:b"},
		"UTF-16 with no mark":    {utf16(unicode.LittleEndian, unicode.IgnoreBOM, two), "1:a 2:b"},
		"concatenated JSON":      {a + b + "\n\t" + a, "1:a 2:b 3:a"},
		"JSON among YAML":        {configMap("a") + "--- " + b + " # note\n", "1:a 2:b"},
		"flow style":             {"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", "1:a"},
		"nested lists":           {"kind: List\nitems:\n- " + a + "\n- {kind: List, items: [" + b + "]}\n---\n" + a, "1:a 1:b 2:a"},
		"empty list":             {"apiVersion: v1\nkind: List\nitems: []\n", ""},
		"typed list":             {"apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: a}\n", "1:a"},
		"kind that ends in List": {"apiVersion: example.com/v1\nkind: AllowList\nmetadata: {name: a}\nitems: [x]\n", "1:a"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			documents, err := Parse([]byte(tc.text))
			g.Expect(err).NotTo(HaveOccurred())
			var found []string
			for _, document := range documents {
				found = append(found, fmt.Sprintf("%d:%s", document.Index, document.Object.GetName()))
			}
			g.Expect(strings.Join(found, " ")).To(Equal(tc.want))
		})
	}
}

func TestParseResolvesValues(t *testing.T) {
	for name, tc := range map[string]struct{ spec, want string }{
		"integers":        {"[2500000, 9007199254740993, 18446744073709551615, -123456789012345678901234567890]", "[2500000,9007199254740993,18446744073709551615,-123456789012345678901234567890]"},
		"other numbers":   {"[0644, 0x10, 1_000, 1.5, 1e3]", "[420,16,1000,1.5,1000]"},
		"booleans":        {`[yes, Off, true, "yes", !!str on]`, `[true,false,true,"yes","on"]`},
		"dates stay text": {"[2024-01-02, 2024-01-02T03:04:05Z]", `["2024-01-02","2024-01-02T03:04:05Z"]`},
		"keys as written": {"{on: 1, 80: 2, 1.10: 3}", `{"1.10":3,"80":2,"on":1}`},
		"merge keys":      {"[&a {p: 1, q: 1}, &b {q: 2, r: 2}, {p: 0, <<: [*a, *b]}]", `[{"p":1,"q":1},{"q":2,"r":2},{"p":0,"q":1,"r":2}]`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			documents, err := Parse([]byte(configMap("a") + "spec: " + tc.spec))
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(json.Marshal(documents[0].Object.DeepCopy().Object["spec"])).To(BeEquivalentTo(tc.want))
		})
	}
}

func TestParseReadsAllOfJSON(t *testing.T) {
	g := NewWithT(t)
	documents, err := Parse([]byte(`{"apiVersion":"v1","kind":"X","metadata":{"name":"a"},
		"spec":["\ud83d\ude00\/", "yes", 9007199254740993, 1.5, true, null, {"<<": 1}]}`))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(documents[0].Object.Object["spec"]).To(Equal(
		[]any{"😀/", "yes", int64(9007199254740993), 1.5, true, nil, map[string]any{"<<": int64(1)}}))
}

func TestParseDropsServerFields(t *testing.T) {
	g := NewWithT(t)
	documents, err := Parse([]byte(configMap("a") + `  uid: 6b1c
  resourceVersion: "7"
  generation: 2
  creationTimestamp: null
  managedFields: [{manager: kubectl}]
  labels:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: "{}"
status: {phase: Active}
`))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(json.Marshal(documents[0].Object)).To(MatchJSON(configMapJSON("a")))
}

func TestParseDropsOwnersOnlyFromWhatAClusterPrinted(t *testing.T) {
	g := NewWithT(t)
	owned := configMap("a") + "  ownerReferences: [{kind: Cluster, name: edge, uid: 7d2f}]\n"
	documents, err := Parse([]byte(owned + "---\n" + owned + "  uid: 6b1c\n"))
	g.Expect(documents, err).To(HaveExactElements(
		HaveField("Object.GetOwnerReferences()", HaveLen(1)), HaveField("Object.GetOwnerReferences()", BeEmpty())))
}

func TestParseErrors(t *testing.T) {
	secret := "apiVersion: v1\nkind: Secret\nmetadata: {name: s, namespace: ns}\n"
	first := configMap("a") + "---\n"
	for name, tc := range map[string]struct{ text, want string }{
		"bad indentation":      {first + configMap("b") + "data:\n  a: b\n c: hunter2\n", "document 2: line 12: invalid YAML: did not find expected key"},
		"bad first token":      {first + "@hunter2\n", "document 2: line 6: invalid YAML"},
		"colon in a value":     {first + "a: b\nc: hunter2: x\n", "document 2: line 7: invalid YAML: mapping values"},
		"tab":                  {configMap("a") + "data:\n\tk: hunter2\n", "document 1: line 6: invalid YAML: indent with spaces"},
		"unknown alias":        {secret + "stringData:\n  k: *hunter2\n", "document 1: line 5: invalid YAML: an alias has no anchor"},
		"wrong tag":            {secret + "x: !!int hunter2\n", "document 1: line 4: a value does not fit its tag"},
		"infinity":             {secret + "x: .inf\n", "document 1: line 4: a number is not finite"},
		"template action":      {secret + "x: {{ hunter2 }}\n", "document 1: line 4: a key is a map"},
		"bad merge":            {secret + "x: {<<: hunter2}\n", "document 1: line 4: << takes a map"},
		"duplicate key":        {first + configMap("b") + "kind: hunter2\n", `document 2: line 10: duplicate key "kind", first set on line 7`},
		"duplicate in JSON":    {configMapJSON("a") + "\n{\"a\":1,\n\"a\":2}", `document 2: line 3: duplicate key "a"`},
		"broken second JSON":   {configMapJSON("a") + "\n{\n\"a\": hunter2}", "document 2: line 3: invalid JSON"},
		"stray bracket":        {configMapJSON("a") + "}", "document 2: line 1: invalid JSON"},
		"prose":                {"hunter2 is the password", "document 1: line 1: found a string, not a Kubernetes object"},
		"Latin-1":              {first + "a: b\nc: caf\xe9\n", "document 2: line 7: the text is neither UTF-8 nor UTF-16"},
		"escape character":     {"a: b\nc: \x1b[0m\n", "document 1: line 2: control characters"},
		"C1 control character": {"a: b\nc: \u0093hunter2\n", "document 1: line 2: control characters are not allowed, and there is a U+0093"},
		"kustomization":        {"resources: [hunter2.yaml]", "document 1: line 1: this is a kustomization"},
		"no apiVersion":        {first + "kind: X\n", "document 2: line 6: X: apiVersion is missing"},
		"bad apiVersion":       {"apiVersion: a/b/hunter2\nkind: X\nmetadata: {name: a}", "document 1: line 1: X a: apiVersion is neither"},
		"no kind":              {"apiVersion: v1\n", "document 1: line 1: kind is missing"},
		"no name":              {"apiVersion: v1\nkind: \"X\\e\"\nmetadata: hunter2\n", `document 1: line 3: X\x1b: metadata.name is missing`},
		"numeric name":         {configMap("31337"), "document 1: line 4: ConfigMap: metadata.name is a number"},
		"boolean namespace":    {configMap("a") + "  namespace: no\n", "document 1: line 5: ConfigMap a: metadata.namespace is a boolean"},
		"boolean annotation":   {configMap("a") + "  annotations:\n    a: b\n    c: true\n", `document 1: line 7: ConfigMap a: metadata.annotations["c"] is a boolean`},
		"null label":           {configMap("a") + "  labels: {a: }\n", `document 1: line 5: ConfigMap a: metadata.labels["a"] is null`},
		"labels as a list":     {configMap("a") + "  labels: [hunter2]\n", "document 1: line 5: ConfigMap a: metadata.labels is a list"},
		"number in a Secret":   {secret + "stringData: {pin: 31337}\n", `document 1: line 4: Secret ns/s: stringData["pin"] is a number`},
		"not base64":           {secret + "data: {k: hunter2}\n", `document 1: line 4: Secret ns/s: data["k"] is not base64`},
		"bad list item":        {"kind: List\nitems:\n- " + configMapJSON("a") + "\n- kind: X\n", "document 1: item 2: line 4: X: apiVersion is missing"},
		"list without items":   {"kind: List\nitem: []\n", "document 1: line 1: the List has no items key"},
		"alias bomb":           {aliasBomb(), "document 1: line 17: aliases expand to more than the limit of 16777216 bytes"},
		"alias of itself":      {"a: &a [*a]", "document 1: line 1: values are nested deeper than the limit of 500"},
		"deep JSON":            {`{"a":` + strings.Repeat("[", 600) + strings.Repeat("]", 600) + "}", "document 1: line 1: values are nested deeper"},
		"too many values":      {"[" + strings.Repeat("1,", maxValues) + "]", "document 1: line 1: the document has about 1000001 values, over the limit of 1000000"},
		"huge document":        {strings.Repeat("a", maxDocumentBytes+1), "document 1: line 1: the document has 16777217 bytes, over the limit of 16777216"},
		"huge text":            {strings.Repeat("a", maxTextBytes+1), "the text has 67108865 bytes, over the limit of 67108864"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			_, err := Parse([]byte(tc.text))
			g.Expect(err).To(MatchError(HavePrefix(tc.want)))
			g.Expect(err.Error()).NotTo(MatchRegexp("hunter2|31337"))
		})
	}
}
