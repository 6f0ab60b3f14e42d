// Package report writes a plan for people: as text for a terminal, or as Markdown for a pull request.
package report

import (
	"fmt"
	"strings"

	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/preview"
)

// Options say how much is shown.
type Options struct {
	// Full lifts the limits that keep a large plan to a page.
	Full bool
	// Width is where text wraps, or 0 for nowhere. Diffs are never wrapped.
	Width int
	// Color is for a terminal.
	Color bool
}

const (
	maxNames  = 8
	maxEdits  = 20
	maxGroups = 10 // of a profile

	// These are of one group.
	maxChanges   = 40
	maxDiffLines = 150

	// maxNewLines is of one new object, whose diff is all of it.
	maxNewLines = 30

	fullHint = "--full shows all"
)

var symbols = map[preview.Action]string{preview.ActionCreate: "+", preview.ActionUpdate: "~", preview.ActionDelete: "-", preview.ActionKeep: "="}

// limit returns the items to show, and how many are left out.
func limit[T any](o Options, items []T, most int) (shown []T, more int) {
	if o.Full || len(items) <= most {
		return items, 0
	}
	return items[:most], len(items) - most
}

// changes returns those of a group that are shown, with their diffs cut to fit, and how many are left out.
// Deletions are never left out, but their diffs are, which would only repeat the object.
func (o Options) changes(group *preview.Group) (shown []preview.Change, more int) {
	if o.Full {
		return group.Changes, 0
	}
	room := maxDiffLines
	for _, change := range group.Changes {
		allowed := room
		switch {
		case change.Action == preview.ActionDelete:
			change.Diff = ""
		case len(shown) >= maxChanges:
			more++
			continue
		case change.Action == preview.ActionCreate:
			allowed = min(room, maxNewLines)
		}
		if lines := diffLines(change.Diff); len(lines) > allowed {
			change.Diff = strings.Join(append(lines[:allowed], fmt.Sprintf("... %s (%s)", fleetview.Counted(len(lines)-allowed, "more line"), fullHint)), "\n")
			room -= allowed
		} else {
			room -= len(lines)
		}
		shown = append(shown, change)
	}
	return shown, more
}

func diffLines(diff string) []string {
	if diff == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(diff, "\n"), "\n")
}

// names lists a group's clusters, each as quote writes it.
func (o Options) names(group *preview.Group, quote func(string) string) string {
	clusters, more := limit(o, group.Clusters, maxNames)
	quoted := make([]string, len(clusters))
	for i, name := range clusters {
		quoted[i] = quote(name)
	}
	if more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), more)
	}
	return strings.Join(quoted, ", ")
}

func headline(group *preview.Group) string {
	clusters := fleetview.Counted(len(group.Clusters), "cluster")
	switch {
	case len(group.Failures) > 0:
		return "Fails on " + clusters
	case len(group.Conflicts) > 0:
		return "Conflicts on " + clusters
	case group.Effect == preview.EffectGain:
		return "Added to " + clusters
	case group.Effect == preview.EffectLoss:
		return "Withdrawn from " + clusters
	default:
		return "Changes on " + clusters
	}
}

// remark is something to be said of a group, apart from its changes.
type remark struct{ label, text string }

func remarks(group *preview.Group) (all []remark) {
	add := func(label string, texts ...string) {
		for _, text := range texts {
			if text != "" {
				all = append(all, remark{label, text})
			}
		}
	}
	add("Error", group.Failures...)
	add("Conflict", group.Conflicts...)
	add("Held", group.Held)
	add("Approximate", group.Approximations...)
	if group.ContextFrom != "" {
		add("Note", "unchanged lines are those of "+group.ContextFrom)
	}
	return all
}

// rest says what the groups that are left out hold.
func rest(groups []preview.Group) string {
	clusters, troubled, losing := 0, 0, 0
	for _, group := range groups {
		clusters += len(group.Clusters)
		if len(group.Failures)+len(group.Conflicts) > 0 {
			troubled += len(group.Clusters)
		}
		if group.Effect == preview.EffectLoss {
			losing += len(group.Clusters)
		}
	}
	text := fleetview.Counted(len(groups), "more group") + " of " + fleetview.Counted(clusters, "cluster")
	if troubled > 0 {
		text += fmt.Sprintf(", %d with errors or conflicts", troubled)
	}
	if losing > 0 {
		text += fmt.Sprintf(", %d losing the profile", losing)
	}
	return text + " (" + fullHint + ")"
}

func conclusion(plan *preview.Plan) string {
	s := plan.Summary
	switch {
	case plan.HasChanges():
	case plan.HasTrouble():
		return "No cluster would change, but a profile would be stuck."
	case len(plan.Edits) > 0:
		return "No changes: the hub would be edited, but no cluster is affected."
	default:
		return "No changes: the hub already has these files."
	}
	var parts []string
	for _, part := range []struct {
		n    int
		text string
	}{{s.Gain, "gaining a profile"}, {s.Change, "changing"}, {s.Lose, "losing a profile"}, {s.Fail, "failing"}, {s.Conflict, "in conflict"}, {s.Held, "held"}} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprint(part.n, " ", part.text))
		}
	}
	return fmt.Sprintf("Plan: %d of %s affected: %s.", s.Affected, fleetview.Counted(s.Clusters, "cluster"), strings.Join(parts, ", "))
}

func describe(change preview.Change) string {
	if change.Detail == "" {
		return change.Object
	}
	return change.Object + ": " + change.Detail
}
