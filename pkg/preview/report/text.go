package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/preview"
)

// Narrower than this, wrapped text reads worse than text that overflows.
const minWidth = 40

// Text writes a plan for a terminal.
func Text(out io.Writer, plan *preview.Plan, options Options) error {
	t := &text{Options: options}
	if edits, more := limit(options, plan.Edits, maxEdits); len(edits) > 0 {
		t.say(0, "On the hub")
		t.list(1, edits, more)
		t.WriteByte('\n')
	}
	for _, profile := range plan.Profiles {
		t.profile(&profile)
	}
	for _, note := range plan.Notes {
		t.say(0, "Note: "+note)
	}
	t.say(0, conclusion(plan))
	_, err := io.WriteString(out, t.String())
	return err
}

type text struct {
	strings.Builder
	Options
}

func (t *text) profile(profile *preview.ProfilePlan) {
	t.say(0, profile.Name)
	if profile.Problem != "" {
		t.say(1, "Error: "+profile.Problem)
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
		t.WriteByte('\n')
	}
	if more > 0 {
		t.say(1, "... "+rest(profile.Groups[len(groups):]))
	}
	if more > 0 || len(groups) == 0 {
		t.WriteByte('\n')
	}
}

func (t *text) list(depth int, changes []preview.Change, more int) {
	for _, change := range changes {
		t.say(depth, symbols[change.Action]+" "+describe(change))
		for _, line := range diffLines(change.Diff) {
			t.WriteString(strings.TrimRight(indent(depth+2)+fleetview.Printable(line), " ") + "\n")
		}
	}
	if more > 0 {
		t.say(depth, fmt.Sprintf("... %s (%s)", count(more, "more change"), fullHint))
	}
}

// say writes a paragraph whose later lines hang.
func (t *text) say(depth int, paragraph string) {
	const hang = 2
	margin := indent(depth)
	for line := range strings.Lines(paragraph) {
		line = fleetview.Printable(strings.TrimSuffix(line, "\n"))
		if room := t.Width - len(indent(depth+hang)); room >= minWidth && len(margin)+len(line) > t.Width {
			line = wordwrap.WrapString(line, uint(room))
		}
		for part := range strings.SplitSeq(line, "\n") {
			t.WriteString(margin + part + "\n")
			margin = indent(depth + hang)
		}
	}
}

func indent(depth int) string { return strings.Repeat("  ", depth) }
