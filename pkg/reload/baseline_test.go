package reload

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	NewWithT(t).Expect(yaml.Unmarshal([]byte(text), &object.Object)).To(Succeed())
	return object
}

func TestRestartsAreDue(t *testing.T) {
	const one, two, none = "data: {a: one}", "data: {a: two}", ""
	for name, test := range map[string]struct {
		optional bool
		states   []string
		restarts []bool
	}{
		"not at first sight, nor for the same data": {false, []string{one, one, "metadata: {labels: {a: b}}\n" + one}, []bool{false, false, false}},
		"once for each change":                      {false, []string{one, two, two, one}, []bool{false, true, false, true}},
		"for binary data":                           {false, []string{one, one + "\nbinaryData: {b: AA==}"}, []bool{false, true}},
		"not for a deletion, nor the same again":    {false, []string{one, none, one}, []bool{false, false, false}},
		"for a return with other data":              {false, []string{one, none, two}, []bool{false, false, true}},
		"not for what the pods were waiting for":    {false, []string{none, one}, []bool{false, false}},
		"for what the pods have started without":    {true, []string{none, one}, []bool{false, true}},
	} {
		t.Run(name, func(t *testing.T) {
			var baseline Baseline
			var restarts []bool
			for _, state := range test.states {
				seen := sighting{mount: mount{configMaps, "config", test.optional}}
				if state != none {
					seen.live = parse(t, state)
				}
				var changed []string
				baseline, changed = baseline.advance(parse(t, "metadata: {uid: a}"), []sighting{seen})
				restarts = append(restarts, len(changed) > 0)
			}
			NewWithT(t).Expect(restarts).To(Equal(test.restarts))
		})
	}
}

func TestAWorkloadMadeAnewIsNotRestarted(t *testing.T) {
	with := func(data string) []sighting { return []sighting{{mount{secrets, "tls", false}, parse(t, data)}} }
	baseline, _ := Baseline{}.advance(parse(t, "metadata: {uid: a}"), with("data: {a: b25l}"))
	_, changed := baseline.advance(parse(t, "metadata: {uid: b}"), with("data: {a: dHdv}"))
	NewWithT(t).Expect(changed).To(BeEmpty())
}

func TestMountsOf(t *testing.T) {
	g := NewWithT(t)
	g.Expect(mountsOf(parse(t, `spec: {template: {spec: {volumes: [
		{configMap: {name: a}}, {secret: {secretName: a, optional: true}}, {emptyDir: {}},
		{projected: {sources: [{configMap: {name: a}}, {configMap: {name: b}}, {secret: {name: c}}, {serviceAccountToken: {path: t}}]}}]}}}`,
	))).To(Equal([]mount{{configMaps, "a", false}, {secrets, "a", true}, {configMaps, "b", false}, {secrets, "c", false}}))
	g.Expect(mountsOf(parse(t, "spec: {}"))).To(BeEmpty())
}

func TestKeepMark(t *testing.T) {
	g := NewWithT(t)
	marked := "spec: {template: {metadata: {annotations: {" + Annotation + ": x}}}}"
	desired := parse(t, "spec: {template: {metadata: {annotations: null}}}")
	KeepMark(desired, parse(t, "spec: {}"))
	g.Expect(desired).To(Equal(parse(t, "spec: {template: {metadata: {annotations: null}}}")))
	KeepMark(desired, parse(t, marked))
	g.Expect(desired).To(Equal(parse(t, marked)))
}
