package manifest

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestLookalikesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"image:\n  tag:\u00a0hunter2":           "line 2: a non-breaking or other special space (U+00A0)",
		"args:\n  -\u00a0hunter2":               "line 2: a non-breaking or other special space (U+00A0)",
		"args:\n  – hunter2\n  – b":             "line 2: a dash (U+2013)",
		"a: 1\nb: hunter2\u202f# a note":        "line 2: a non-breaking or other special space (U+202F)",
		"a: 1\nb: \u3000hunter2":                "line 2: a non-breaking or other special space (U+3000)",
		"a: 1\n\u00a0\nb: hunter2":              "line 2: a non-breaking or other special space (U+00A0)",
		"a: 1\n\ufeffb: hunter2":                "line 2: there is an invisible character (U+FEFF)",
		"a: 1\nb: ‘hunter2’":                    "line 2: a curly quote (U+2018)",
		"a: 1\nb: „hunter2 and more“":           "line 2: a curly quote (U+201E)",
		"# It’s a note.\nb: “hunter2: x”\nc: 1": "line 2: a curly quote (U+201C)",
		"{\n“a”: “hunter2”\n}":                  "line 2: a curly quote (U+201C)",
		"a: it’s\nb: hunter2: x":                "line 2: invalid YAML: mapping values",
	} {
		g := NewWithT(t)
		err := Proofread([]byte(text))
		g.Expect(err).To(MatchError(HavePrefix(want)), "%q", text)
		g.Expect(err.Error()).NotTo(ContainSubstring("hunter2"))
	}
}

func TestLookalikesInProseAndInQuotesAreText(t *testing.T) {
	for _, text := range []string{
		"description: The pod’s “name” – if any.\u00a0",
		"description: Note:\u00a0it is optional",
		"description: “a” or “b”",
		"description: \u00a0It is optional",
		"size: 10\u00a0GB",
		"a: \"“b”\"\n'\u00a0c': '\u00a0'",
		"a: |\n  \u00a0\u00a0b:\u00a0“c”\n",
		"# “a”:\u00a0b\n",
		`{"\u00a0a": "“b”"}`,
	} {
		NewWithT(t).Expect(Proofread([]byte(text))).To(Succeed(), "%q", text)
	}
}
