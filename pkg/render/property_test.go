package render

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/test/property"
)

func TestHashesFollowContentAndNotItsWriting(t *testing.T) {
	for _, id := range plan.FeatureIDs {
		t.Run(string(id), func(t *testing.T) {
			w := newWorkshop(t)
			property.Check(t, func(t *rapid.T) {
				w.WithT = NewWithT(t)
				// With a namespace, a source is part of the revision.
				spec := strings.ReplaceAll(plainRef+treeRef+"helmCharts: [{"+web+", valuesFrom: [{kind: ConfigMap, name: plain}]}]",
					"kind: ConfigMap", "kind: ConfigMap, namespace: fleet")
				put := func(fields map[string]any) {
					w.putObject(property.Write(t, map[string]any{"apiVersion": "example.com/v1", "kind": "Widget", "metadata": map[string]any{"name": "web"}, "spec": fields}))
				}
				fields := property.Fields(t)
				put(fields)
				before, revision := w.rendered(id, spec, nil), content.DigestOf(w.freeze(spec))
				put(fields)
				w.Expect(w.rendered(id, spec, nil).Hash).To(Equal(before.Hash))

				// What was rendered before is on offer, as it is in the hub.
				put(property.Edit(t, fields))
				w.Expect(w.rendered(id, spec, before).Hash).NotTo(Equal(before.Hash))
				w.Expect(content.DigestOf(w.freeze(spec))).NotTo(Equal(revision))
			})
		})
	}
}

// meaningfulFields holds, for fields of a spec, values that each ask for something else. $ID is the feature's.
var meaningfulFields = map[string][]string{
	"tier":                   {"1", "101"},
	"syncMode":               {"OneTime", "ContinuousWithDriftDetection"},
	"driftPolicy":            {"Report"},
	"driftExclusions":        {"[{paths: [/a]}]", "[{paths: [/a], target: {kind: A}}]"},
	"continueOnConflict":     {"true"},
	"continueOnError":        {"true"},
	"maxConsecutiveFailures": {"1", "2"},
	"reloader":               {"true"},
	"extraLabels":            {"{a: b, c: d}", "{a: d, c: b}"},
	"extraAnnotations":       {"{a: b, c: d}", "{a: ''}"},
	"patches":                {"[{target: {name: web}, patch: 'data: {a: b}'}]", "[{target: {name: web}, patch: 'data: {a: c}'}]"},
	"validateHealths":        {"[{name: a, featureID: $ID}]", "[{name: a, featureID: $ID, script: b}]"},
	"preDeployChecks":        {"[{name: a, featureID: $ID}]"},
}

func TestHashesFollowTheSpecAndNotItsOrder(t *testing.T) {
	w := newWorkshop(t)
	property.Check(t, func(t *rapid.T) {
		w.WithT = NewWithT(t)
		names := slices.Sorted(maps.Keys(meaningfulFields))
		valuesOf := func(name string) []string { return append([]string{""}, meaningfulFields[name]...) }
		fields := data{}
		for _, name := range names {
			fields[name] = rapid.SampledFrom(valuesOf(name)).Draw(t, name)
		}
		// Who gets a revision, and how fast, is no part of it.
		write := func(id configv1.FeatureID) string {
			spec := everyRef + "maxUpdate: " + strconv.Itoa(rapid.IntRange(1, 3).Draw(t, "maxUpdate")) + "\n"
			for _, name := range rapid.Permutation(names).Draw(t, "order") {
				spec += name + ": " + strings.ReplaceAll(fields[name], "$ID", string(id)) + "\n"
			}
			return spec
		}
		id := rapid.SampledFrom(plan.FeatureIDs).Draw(t, "feature")
		before, revision := w.rendered(id, write(id), nil), content.DigestOf(w.freeze(write(id)))
		w.Expect(w.rendered(id, write(id), nil).Hash).To(Equal(before.Hash))
		w.Expect(content.DigestOf(w.freeze(write(id)))).To(Equal(revision))

		for _, name := range rapid.Permutation(names).Draw(t, "edited")[:4] {
			old := fields[name]
			fields[name] = rapid.SampledFrom(slices.DeleteFunc(valuesOf(name), func(value string) bool { return value == old })).Draw(t, "edit")
			edited := write(id)
			w.Expect(w.rendered(id, edited, before).Hash).NotTo(Equal(before.Hash), name)
			w.Expect(content.DigestOf(w.freeze(edited))).NotTo(Equal(revision), name)
			fields[name] = old
		}
	})
}
