package helm

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

func TestUnionHasEveryFieldOfBoth(t *testing.T) {
	g := NewWithT(t)
	parse := func(text string) (fields map[string]any) {
		g.Expect(yaml.Unmarshal([]byte(text), &fields)).To(Succeed())
		return fields
	}
	running := parse(`{replicas: 1, old: kept, containers: [{name: main, env: [{name: A}]}], args: [a]}`)
	failed := parse(`{replicas: 2, old: null, nodeSelector: {disk: none}, containers: [{name: extra}, {name: main, env: [{name: B}]}], args: [a, b]}`)

	g.Expect(union(running, failed)).To(Equal(parse(
		`{replicas: 2, old: kept, nodeSelector: {disk: none}, containers: [{name: main, env: [{name: A}, {name: B}]}, {name: extra}], args: [a, b]}`)))
	g.Expect(running).NotTo(HaveKey("nodeSelector"))
}
