package manifest

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"capstan.dev/capstan/test/saved"
)

func addForms(f *testing.F, clean string) {
	for _, form := range saved.ObjectForms() {
		f.Add([]byte(form.Save(clean)))
	}
}

func asJSON[T any](g Gomega, value T) string {
	encoded, err := json.Marshal(value)
	g.Expect(err).NotTo(HaveOccurred())
	return string(encoded)
}

func FuzzParse(f *testing.F) {
	addForms(f, configMap("a")+"---\n"+configMap("b"))
	f.Add([]byte("kind: List\nitems: [&a {<<: {kind: X}}, *a]"))
	f.Add([]byte(configMap("a") + "spec: [1e3, 0x10, 18446744073709551616, yes, !!binary aGk=, 2024-01-02]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		g := NewWithT(t)
		documents, err := Parse(data)
		located, mistakes := Locate(data)
		if err != nil {
			g.Expect(mistakes).NotTo(BeEmpty(), "only the hub refuses it: %v", err)
			return
		}
		for _, mistake := range mistakes {
			g.Expect(mistake.Foreign).To(BeTrue(), "only the CLI refuses it: %v", mistake.Cause)
		}
		if len(mistakes) == 0 {
			g.Expect(located).To(HaveLen(len(documents)))
		}
		for _, document := range documents {
			g.Expect(Check(document.Object.DeepCopy())).To(Succeed())
			stored := asJSON(g, document.Object.Object)
			again, err := Parse([]byte(stored))
			g.Expect(again, err).To(HaveLen(1))
			g.Expect(asJSON(g, again[0].Object.Object)).To(MatchJSON(stored))
		}
	})
}

// Neither tidying a text nor saving it as Windows does changes what it says.
func FuzzTidy(f *testing.F) {
	addForms(f, "a: |+\n  b\n\n---\nc:\n  d: e\n")
	f.Add([]byte("{}\"\x7f\""))
	f.Add([]byte("[1][2]\n--- [3]\n--- >\n a"))
	f.Fuzz(func(t *testing.T, data []byte) {
		g := NewWithT(t)
		tidied, err := Tidy(data)
		if err != nil {
			return
		}
		want, err := ParseFragments(data)
		g.Expect(err).NotTo(HaveOccurred())
		same := func(text []byte) {
			got, err := ParseFragments(text)
			g.Expect(asJSON(g, got), err).To(Equal(asJSON(g, want)), "%q", text)
		}
		same(tidied)
		if utf8.Valid(data) && !bytes.ContainsAny(data, "\r\x00\ufeff") {
			same([]byte(utf16(unicode.LittleEndian, unicode.UseBOM, strings.ReplaceAll(string(data), "\n", "\r\n"))))
		}
	})
}

// Whatever both read, they read alike.
func FuzzValuesAgreeWithHelm(f *testing.F) {
	addForms(f, "a: [yes, 0644, 1_000, 1.10, ~]\nb:\n  c: d\n")
	f.Add([]byte("a: [&x # y\n ! ]\nb: &z\n! 1: c"))
	f.Add([]byte("1e70: a"))
	f.Add([]byte("separator: !\nü: [! 1, &a ! yes, *a, 2]\nloud: wow !"))
	f.Add([]byte("a: &a {p: 1}\n1.0: {p: 0, <<: [*a]}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		// Where files have been joined, Helm makes the second one's byte-order mark a part of its first key.
		if bytes.LastIndex(data, []byte("\ufeff")) > 0 {
			return
		}
		values, err := ParseValues(data)
		var helms map[string]any
		// Helm takes one of two keys such as 1 and "1" at random.
		if err != nil || Proofread(data) != nil || yaml.Unmarshal(data, &helms) != nil || helms == nil {
			return
		}
		g := NewWithT(t)
		g.Expect(asJSON(g, values)).To(MatchJSON(asJSON(g, helms)))
	})
}
