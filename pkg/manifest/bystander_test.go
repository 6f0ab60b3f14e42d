package manifest

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestIsBystander(t *testing.T) {
	for _, test := range []struct {
		name, text string
		want       bool
	}{
		{"README.md", "# Web\n\nIt serves pages.", true},
		{"docs/Guide.MD", "---\ntitle: Guide\n---\n", true},
		{"__MACOSX/base/._a.yaml", "\x00\x05\x16\x07", true},
		{"README.md", "# Web\n---\n" + configMap("a") + "  broken: [", false},
		{"readme.yaml", "It serves pages.", false},
		{"license", "key: abc", false},
		{".values", "replicas: 2", false},
	} {
		NewWithT(t).Expect(IsBystander(test.name, []byte(test.text))).To(Equal(test.want), test.name)
	}
}
