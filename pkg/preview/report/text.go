package report

import (
	"fmt"
	"io"

	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/preview"
	"capstan.dev/capstan/pkg/terminal"
)

// Text writes a plan for a terminal.
func Text(out io.Writer, plan *preview.Plan, options Options) error {
	t := &text{Options: options, page: &terminal.Page{Width: options.Width, Color: options.Color}}
	if edits, more := limit(options, plan.Edits, maxEdits); len(edits) > 0 {
		t.sayIn(terminal.Strong, 0, "On the hub")
		t.list(1, edits, more)
		t.page.Blank()
	}
	for _, profile := range plan.Profiles {
		t.profile(&profile)
	}
	for _, note := range plan.Notes {
		t.say(0, "Note: "+note)
	}
	t.say(0, conclusion(plan))
	return t.page.Print(out)
}

type text struct {
	Options
	page *terminal.Page
}

func (t *text) profile(profile *preview.ProfilePlan) {
	t.sayIn(terminal.Strong, 0, profile.Name)
	if profile.Problem != "" {
		t.sayIn(terminal.Bad, 1, "Error: "+profile.Problem)
	}
	for _, note := range profile.Notes {
		t.say(1, "Note: "+note)
	}
	groups, more := limit(t.Options, profile.Groups, maxGroups)
	for i := range groups {
		group := &groups[i]
		t.say(1, headline(group)+": "+t.names(group, func(name string) string { return name }))
		for _, remark := range remarks(group) {
			t.say(2, remark.label+": "+remark.text)
		}
		changes, more := t.changes(group)
		t.list(2, changes, more)
		t.page.Blank()
	}
	if more > 0 {
		t.say(1, "... "+rest(profile.Groups[len(groups):]))
	}
	if more > 0 || len(groups) == 0 {
		t.page.Blank()
	}
}

func (t *text) list(depth int, changes []preview.Change, more int) {
	for _, change := range changes {
		t.say(depth, symbols[change.Action]+" "+describe(change))
		t.page.Diff(indent(depth+2), diffLines(change.Diff))
	}
	if more > 0 {
		t.say(depth, fmt.Sprintf("... %s (%s)", fleetview.Counted(more, "more change"), fullHint))
	}
}

// say writes a paragraph whose later lines hang.
func (t *text) say(depth int, paragraph string) { t.sayIn(terminal.Plain, depth, paragraph) }

func (t *text) sayIn(tone terminal.Tone, depth int, paragraph string) {
	const hang = 2
	t.page.Hang(indent(depth), indent(depth+hang), tone.Of(paragraph))
}

func indent(depth int) int { return 2 * depth }
