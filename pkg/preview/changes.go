package preview

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/diff"
	"capstan.dev/capstan/pkg/inventory"
)

// valueDepth is how far down the changed keys of Helm values are named.
const valueDepth = 4

// itemChange is a Change, and the item that it is to.
type itemChange struct {
	Change
	id inventory.ID

	// dropped is set if the profile no longer asks for it, and local if it is on the hub.
	dropped, local bool
	// charted is set for an object of a release.
	charted bool
}

// compareItems returns what turns one list of items into another, in the order of the second and then of the first.
func compareItems(before, after []item) (changes []itemChange) {
	had, has := prevailing(before), prevailing(after)
	for i := range after {
		to := &after[i]
		if has[to.id] != to {
			continue
		}
		change := Change{Action: ActionUpdate, Object: to.name}
		switch from := had[to.id]; {
		case to.object == nil:
			change = compareReleases(from, to)
		case from == nil:
			change.Action, change.Diff = ActionCreate, diff.Objects(nil, to.object, to.mask)
		case reflect.DeepEqual(from.object, to.object):
			continue
		default:
			change.Diff = diff.Objects(from.object, to.object, diff.Mask{
				Confidential: from.mask.Confidential || to.mask.Confidential, Secrets: slices.Concat(from.mask.Secrets, to.mask.Secrets),
			})
			if to.role == definition && !to.release.Options.UpgradeCRDs {
				change.Action, change.Detail = ActionKeep, "in crds/, and so left as it is without upgradeCRDs"
			}
		}
		if to.role == hook {
			change.Detail = "a hook"
		}
		if change.Action != "" {
			changes = append(changes, itemChange{Change: change, id: to.id, dropped: to.isAbsence() && had[to.id] != nil})
		}
	}
	for i := range before {
		if from := &before[i]; had[from.id] == from && has[from.id] == nil && from.role != hook && !from.isAbsence() {
			changes = append(changes, itemChange{Change: removal(from), id: from.id, dropped: true, charted: from.isCharted()})
		}
	}
	return changes
}

// prevailing returns, for each ID, the item whose reference has the lowest tier.
func prevailing(items []item) map[inventory.ID]*item {
	byID := make(map[inventory.ID]*item, len(items))
	for i := range items {
		if rival := byID[items[i].id]; rival == nil || items[i].tier < rival.tier {
			byID[items[i].id] = &items[i]
		}
	}
	return byID
}

// isCharted is true of an object of a release.
func (i *item) isCharted() bool { return i.object != nil && i.release != nil }

// isAbsence is true of a release that is listed so as to be uninstalled.
func (i *item) isAbsence() bool { return i.object == nil && i.release.Uninstall }

// compareReleases returns the zero Change if there is none. It names the values that change
// and shows none of them, since a chart may put any into a Secret.
func compareReleases(from, to *item) Change {
	switch {
	case to.isAbsence() && from != nil && from.isAbsence():
		return Change{}
	case to.isAbsence() && from == nil:
		return Change{Action: ActionDelete, Object: to.name, Detail: "uninstalled, if the cluster has it"}
	case to.isAbsence():
		return Change{Action: ActionDelete, Object: to.name}
	case from == nil || from.isAbsence():
		return Change{Action: ActionCreate, Object: to.name, Detail: "chart " + to.release.chartName()}
	}

	old, next := from.release, to.release
	var details []string
	switch {
	case old.chartName() != next.chartName():
		details = append(details, fmt.Sprintf("chart %s -> %s", old.chartName(), strings.TrimPrefix(next.chartName(), old.chart.Name+" ")))
	case old.chart.Archive.Digest != next.chart.Archive.Digest:
		details = append(details, "changed files in the chart")
	}
	if paths := changedPaths(old.values(), next.values(), valueDepth); len(paths) > 0 {
		details = append(details, "changed values: "+some(paths))
	}
	if paths := changedFields(old.Options, next.Options); len(paths) > 0 {
		details = append(details, "changed options: "+some(paths))
	}
	if !reflect.DeepEqual(old.Edits, next.Edits) {
		details = append(details, "changed patches")
	}
	if len(details) == 0 {
		return Change{}
	}
	return Change{Action: ActionUpdate, Object: to.name, Detail: strings.Join(details, "; ")}
}

func (r *release) chartName() string { return r.chart.Name + " " + r.chart.Version }

// changedFields names the fields that differ between two structs, as JSON has them.
func changedFields[T any](before, after T) []string {
	var fields [2]map[string]any
	for i, value := range []T{before, after} {
		data, err := json.Marshal(value)
		if err := cmp.Or(err, json.Unmarshal(data, &fields[i])); err != nil {
			panic(fmt.Sprintf("the fields of %T: %v", value, err))
		}
	}
	return changedPaths(fields[0], fields[1], 1)
}

// removal asks the engine's own rule what becomes of an object that Capstan has created.
func removal(i *item) Change {
	change := Change{Action: ActionDelete, Object: i.name}
	if i.object == nil {
		return change
	}
	deployed := i.object.DeepCopy()
	var owner *inventory.ID
	if i.release != nil {
		owner = new(inventory.ReleaseID(i.release.ReleaseName))
		deployed.SetAnnotations(labels.Merge(deployed.GetAnnotations(), map[string]string{
			apply.ReleaseNameAnnotation: i.release.Name, apply.ReleaseNamespaceAnnotation: i.release.Namespace,
		}))
	}
	switch apply.FateOf(deployed, inventory.Item{}, owner) {
	case apply.Keep:
		return Change{Action: ActionKeep, Object: i.name, Detail: "no longer managed, and not deleted"}
	case apply.DeleteIfEmpty:
		change.Detail = "unless it holds other objects"
	}
	change.Diff = diff.Objects(i.object, nil, i.mask)
	return change
}
