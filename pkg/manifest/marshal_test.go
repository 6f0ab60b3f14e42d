package manifest

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

func TestEveryCharacterSurvivesBeingWrittenAndReadAsYAML(t *testing.T) {
	text := []rune("😀")
	for r := range rune(0x10000) {
		text = append(text, r)
	}
	written := map[string]string{"value": string(text)}
	for name, marshal := range map[string]func(any) ([]byte, error){"JSON": ToJSON, "YAML": ToYAML} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			data, err := marshal(written)
			g.Expect(err).NotTo(HaveOccurred())
			var read map[string]string
			g.Expect(yaml.Unmarshal(data, &read)).To(Succeed())
			g.Expect(read).To(Equal(written))
		})
	}
}
