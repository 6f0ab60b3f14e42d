package drift

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func parsed(g Gomega, text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	g.Expect(yaml.Unmarshal([]byte("{"+text+"}"), &object.Object)).To(Succeed())
	return object
}

func TestBaseline(t *testing.T) {
	const (
		desired  = "replicas: 2, unset: null, containers: [{cpu: 2000m}]"
		answered = "replicas: 2, strategy: default, containers: [{cpu: '2', pull: default}]"
	)
	for name, test := range map[string]struct {
		live     string
		excluded []string
		same     bool
	}{
		"what others set":        {live: "replicas: 2, unset: 1, status: {ready: 2}, containers: [{cpu: '2', pull: never}]", same: true},
		"a changed field":        {live: "replicas: 3, containers: [{cpu: '2'}]"},
		"a removed field":        {live: "containers: [{cpu: '2'}]"},
		"a changed item":         {live: "replicas: 2, containers: [{cpu: '3'}]"},
		"an added item":          {live: "replicas: 2, containers: [{cpu: '2'}, {cpu: '1'}]"},
		"a changed type":         {live: "replicas: 2, containers: none"},
		"an excluded field":      {live: "replicas: 3, containers: [{cpu: '2'}]", excluded: []string{"/replicas"}, same: true},
		"an excluded item":       {live: "replicas: 2, containers: [{cpu: '3'}]", excluded: []string{"/containers/0"}, same: true},
		"beside an excluded one": {live: "replicas: 3, containers: [{cpu: '3'}]", excluded: []string{"/replicas"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			manifest, live := parsed(g, desired), parsed(g, test.live)
			baseline := Baseline(manifest, parsed(g, answered), test.excluded)
			same := Baseline(manifest, live, test.excluded) == baseline
			g.Expect(same).To(Equal(test.same))
			g.Expect(manifest).To(Equal(parsed(g, desired)))
			g.Expect(live).To(Equal(parsed(g, test.live)))
		})
	}
}

func TestFingerprintIgnoresWhatTheServerKeeps(t *testing.T) {
	g := NewWithT(t)
	plain := Fingerprint(parsed(g, "metadata: {uid: a}, spec: 1"))
	g.Expect(Fingerprint(parsed(g, "metadata: {uid: a, resourceVersion: '9', generation: 9, managedFields: []}, spec: 1, status: 9"))).To(Equal(plain))
	g.Expect(Fingerprint(parsed(g, "metadata: {uid: a}, spec: 2"))).NotTo(Equal(plain))
	g.Expect(Fingerprint(parsed(g, "metadata: {uid: b}, spec: 1"))).NotTo(Equal(plain))
}
