package drift

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/manifest"
	"capstan.dev/capstan/test/property"
)

// slot is a place that holds a value.
type slot struct {
	pointer string
	set     func(value any)
}

// slotsIn lists the places of the scalars that a manifest sets. A null sets nothing.
func slotsIn(value any, at slot) (slots []slot) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			pointer := at.pointer + "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(key)
			slots = append(slots, slotsIn(value[key], slot{pointer, func(other any) { value[key] = other }})...)
		}
	case []any:
		for i, item := range value {
			slots = append(slots, slotsIn(item, slot{at.pointer + "/" + strconv.Itoa(i), func(other any) { value[i] = other }})...)
		}
	default:
		slots = append(slots, at)
	}
	return slots
}

func TestHashesFollowTheFieldsThatWereSet(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		fields := map[string]any{"kind": "Widget", "spec": property.Fields(t)}
		read := func(fields map[string]any) *unstructured.Unstructured {
			documents, err := manifest.ParseFragments([]byte(property.Write(t, fields)))
			g.Expect(err).NotTo(HaveOccurred())
			return &unstructured.Unstructured{Object: documents[0].(map[string]any)}
		}
		desired, live := read(fields), read(fields)
		baseline, fingerprint := Baseline(desired, desired, nil), Fingerprint(desired)
		live.Object["status"] = property.Fields(t)
		g.Expect(Fingerprint(live)).To(Equal(fingerprint))
		g.Expect(Fingerprint(read(property.Edit(t, fields)))).NotTo(Equal(fingerprint))
		live.Object["spec"].(map[string]any)["defaulted"] = true
		g.Expect(Baseline(desired, live, nil)).To(Equal(baseline))

		for i := range slotsIn(desired.Object, slot{}) {
			changed := desired.DeepCopy()
			place := slotsIn(changed.Object, slot{})[i]
			place.set(rapid.SampledFrom([]any{"drifted", nil, int64(7), []any{}}).Draw(t, "value"))
			g.Expect(Baseline(desired, changed, nil)).NotTo(Equal(baseline), place.pointer)
			excluded := []string{place.pointer}
			g.Expect(Baseline(desired, changed, excluded)).To(Equal(Baseline(desired, desired, excluded)), place.pointer)
		}
	})
}

// What is excluded takes its live value, and that changes no other field.
func FuzzExclusions(f *testing.F) {
	f.Add("/spec/replicas", `{"spec": {"replicas": 1, "a": 1}}`, `{"spec": {"replicas": 2}}`)
	f.Add("/a/1/b~1c~0", `{"a": [1, {"b/c~": 2}]}`, `{"a": [1, {}]}`)
	f.Add("/a/-1", `{"a": [1]}`, `{"a": {"-1": 2}}`)
	f.Add("/", `{"": 1}`, `{}`)
	f.Fuzz(func(t *testing.T, pointer, desiredJSON, liveJSON string) {
		desired, live := &unstructured.Unstructured{}, &unstructured.Unstructured{}
		exclusions, err := ParseExclusions([]configv1.DriftExclusion{{Paths: []string{pointer}}})
		if err != nil || json.Unmarshal([]byte(desiredJSON), &desired.Object) != nil || json.Unmarshal([]byte(liveJSON), &live.Object) != nil ||
			desired.Object == nil || live.Object == nil {
			return
		}
		g, pointers := NewWithT(t), exclusions.For(desired)
		kept, untouched := desired.DeepCopy(), live.DeepCopy()
		apply.KeepLive(kept, live, pointers)
		g.Expect(Baseline(kept, live, pointers)).To(Equal(Baseline(desired, live, pointers)))
		g.Expect(live).To(Equal(untouched))
		apply.Blank(kept, pointers)
		apply.Blank(desired, pointers)
		g.Expect(kept).To(Equal(desired))
	})
}
