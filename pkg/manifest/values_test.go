package manifest

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

func TestParseValuesAgreesWithHelm(t *testing.T) {
	for _, text := range []string{
		"", "# nothing\n", "null", "---\n",
		"a: [yes, No, on, y, ~, '', 'true', !!bool yes, !!str 1, !custom x, !!binary aGk=, =, <<]",
		"a: [2500000, 9007199254740993, 123456789012345678901234567890, 1.0, 1e3, .5, 0644, 0o17, 089, 0x1f, 0b11, 1_000, +1, 1:30, 1.2.3]",
		"a: [2024-01-02, 2024-01-02 03:04:05]",
		"{on: 1, 0x10: 2, 1.10: 3, 'no': 4}",
		"a: {b: 1}\na: {c: 2}",
		"# top\n---\na: 1\n---\n# end",
		"a: &a {p: 1, q: 1}\nb: &b {q: 2, r: 2}\nc: {p: 0, <<: [*a, *b], r: 3}",
		"\ufeffa: |\r\n  one\r\n  two\r\n",
		`{"a": {"b": [1, null, "c"]}}`,
	} {
		t.Run(text, func(t *testing.T) {
			g := NewWithT(t)
			// This is the call that the helm command makes.
			want := map[string]any{}
			g.Expect(yaml.Unmarshal([]byte(text), &want)).To(Succeed())
			if want == nil {
				want = map[string]any{}
			}

			values, err := ParseValues([]byte(text))
			g.Expect(err).NotTo(HaveOccurred())
			encoded, err := json.Marshal(values)
			g.Expect(err).NotTo(HaveOccurred())
			var got map[string]any
			g.Expect(json.Unmarshal(encoded, &got)).To(Succeed())
			g.Expect(got).To(Equal(want))
		})
	}
}

func TestParseValueReadsOnlyTheFirstDocument(t *testing.T) {
	g := NewWithT(t)
	g.Expect(ParseValue([]byte("# top\n---\na: “b”\n---\nb: ["))).To(Equal(map[string]any{"a": "“b”"}))
	g.Expect(ParseValue([]byte("---\n---\na: 1"))).To(BeNil())
}

func TestParseValuesKeepsEveryDigit(t *testing.T) {
	NewWithT(t).Expect(ParseValues([]byte("a: 9007199254740993\nb: [0.25]"))).To(Equal(
		map[string]any{"a": json.Number("9007199254740993"), "b": []any{json.Number("0.25")}}))
}

func TestParseValuesErrors(t *testing.T) {
	for text, want := range map[string]string{
		"hunter2":               "values must be a map, not a string",
		"- hunter2":             "values must be a map, not a list",
		"a: 1\nb: *hunter2":     "line 2: invalid YAML: an alias has no anchor",
		"a: 1\n---\nb: hunter2": "line 3: a second document begins",
		"~: hunter2":            "line 1: a key is null",
		aliasBomb():             "aliases expand to more than the limit",
	} {
		g := NewWithT(t)
		_, err := ParseValues([]byte(text))
		g.Expect(err).To(MatchError(ContainSubstring(want)))
		g.Expect(err.Error()).NotTo(ContainSubstring("hunter2"))
	}
}
