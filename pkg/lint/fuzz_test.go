package lint_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/pkg/lint"
)

// Whatever is wrong with a file is a problem in that file, and never a failure of the check.
func FuzzCheck(f *testing.F) {
	f.Add(cleanFile)
	f.Add(source("Secret", isTemplate, "stringData: {a: '{{ if }}'}") + profile("a", "helmCharts:\n- "+chart+"\ndependsOn: [a]\nteir: 1"))
	f.Add(profile("a", "patches: [{patch: '[{op: remove}]', target: {name: '('}}]\nmaxUpdate: 10%\ndriftExclusions: [{paths: [a]}]"))
	f.Add(promotion + "  profileSpec: {}\n  stages: [{name: a, clusterSelector: {matchLabels: {a: b}}}]")
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		result, err := lint.Check([]lint.File{{Name: "f", Data: []byte(text), Named: true}}, "default")
		g.Expect(err).NotTo(HaveOccurred())
		lines := 1 + len(text) - len(strings.NewReplacer("\n", "", "\r", "", "\u0085", "", "\u2028", "", "\u2029", "").Replace(text))
		for _, problem := range result.Problems {
			g.Expect(problem.Message).NotTo(BeEmpty())
			g.Expect(problem.Line).To(BeNumerically("<=", lines), "%s", problem)
		}
	})
}
