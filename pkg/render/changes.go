package render

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

const maxNamedKeys = 3

// Changes says in a few words each what differs from the previous revision, which may be nil. It quotes no content.
func (r *Revision) Changes(previous *Revision) []string {
	if previous == nil {
		return []string{"first revision"}
	}
	changes := r.releaseChanges(previous)
	for _, field := range changedFields(&r.Spec, &previous.Spec) {
		if field != "helmCharts" || len(changes) == 0 {
			changes = append(changes, "spec."+field+" changed")
		}
	}
	if r.Identity != previous.Identity {
		changes = append(changes, "the identity changed")
	}
	return append(changes, r.changes(&previous.Frozen)...)
}

// changedFields returns the JSON names of the fields that differ.
func changedFields[T any](now, before *T) (names []string) {
	a, b := reflect.ValueOf(now).Elem(), reflect.ValueOf(before).Elem()
	for i := range a.NumField() {
		if !equality.Semantic.DeepEqual(a.Field(i).Interface(), b.Field(i).Interface()) {
			name, _, _ := strings.Cut(a.Type().Field(i).Tag.Get("json"), ",")
			names = append(names, name)
		}
	}
	return names
}

func (r *Revision) releaseChanges(previous *Revision) (changes []string) {
	nameOf := func(chart configv1.HelmChart) string {
		return "release " + chart.ReleaseNamespace + "/" + chart.ReleaseName
	}
	find := func(in *Revision, name string) int {
		return slices.IndexFunc(in.Spec.HelmCharts, func(chart configv1.HelmChart) bool { return nameOf(chart) == name })
	}
	for i, chart := range r.Spec.HelmCharts {
		name := nameOf(chart)
		j := find(previous, name)
		if j < 0 {
			changes = append(changes, name+" added")
			continue
		}
		fields := changedFields(&chart, &previous.Spec.HelmCharts[j])
		if now, before := describeChart(r.Charts[i].Chart), describeChart(previous.Charts[j].Chart); now != before {
			changes = append(changes, fmt.Sprintf("%s: %s, was %s", name, now, before))
			fields = slices.DeleteFunc(fields, func(field string) bool { return field == "chartName" || field == "chartVersion" })
		}
		if len(fields) > 0 {
			changes = append(changes, fmt.Sprintf("%s: %s changed", name, strings.Join(fields, ", ")))
		}
	}
	for _, chart := range previous.Spec.HelmCharts {
		if find(r, nameOf(chart)) < 0 {
			changes = append(changes, nameOf(chart)+" removed")
		}
	}
	return changes
}

func describeChart(chart *plan.Chart) string {
	if chart == nil {
		return "no chart"
	}
	return "chart " + chart.Name + " " + chart.Version
}

// changes leaves out what only one side names, since that shows as a change to the spec.
func (f *Frozen) changes(previous *Frozen) []string {
	changes := sets.New[string]()
	for name, now := range f.Sources {
		if before, found := previous.Sources[name]; found && (now == nil) != (before == nil) {
			changes.Insert(name + existence(now != nil))
		} else if found && now != nil && (now.Digest != before.Digest || now.Type != before.Type) {
			changes.Insert(name + " changed" + changedKeys(now, before))
		}
	}
	for name, now := range f.Objects {
		if before, found := previous.Objects[name]; found && (now == nil) != (before == nil) {
			changes.Insert(name + "," + existence(now != nil))
		} else if found && !equality.Semantic.DeepEqual(now, before) {
			changes.Insert(name + ", changed")
		}
	}
	for key, now := range f.Trees {
		before, found := previous.Trees[key]
		switch {
		case !found || equality.Semantic.DeepEqual(now, before):
		case now.Tree == nil:
			changes.Insert(now.Message)
		case before.Tree == nil:
			changes.Insert(fmt.Sprintf("%s: at %s", now.Origin, shortRevision(now.Tree)))
		case now.Tree.Revision == before.Tree.Revision:
			changes.Insert(now.Origin + " changed")
		default:
			changes.Insert(fmt.Sprintf("%s: at %s, was at %s", now.Origin, shortRevision(now.Tree), shortRevision(before.Tree)))
		}
	}
	return sets.List(changes)
}

func existence(exists bool) string {
	if exists {
		return " was created"
	}
	return " was deleted"
}

func changedKeys(now, before *Source) string {
	keys := slices.DeleteFunc(sets.List(sets.KeySet(now.Data).Union(sets.KeySet(before.Data))), func(key string) bool {
		return bytes.Equal(now.Data[key], before.Data[key])
	})
	if len(keys) == 0 {
		return ""
	}
	if more := len(keys) - maxNamedKeys; more > 0 {
		keys = append(keys[:maxNamedKeys], fmt.Sprintf("%d more", more))
	}
	return " in " + strings.Join(keys, ", ")
}

func shortRevision(tree *Tree) string {
	hex := strings.IndexByte(tree.Revision, ':') + 1
	return tree.Revision[:min(len(tree.Revision), hex+12)]
}
