package report

import (
	"fmt"
	"io"
	"strings"

	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/preview"
	"capstan.dev/capstan/pkg/printable"
)

// maxCommentBytes is below the 65,536 characters that GitHub takes in a comment.
const maxCommentBytes = 60_000

// Markdown writes a plan for a pull request. All that came from users stands
// in code spans or fences, where it can be neither markup nor a mention.
func Markdown(out io.Writer, plan *preview.Plan, options Options) error {
	m := &markdown{Options: options}
	m.add("## Capstan plan\n\n**" + conclusion(plan) + "**\n\n")
	for _, note := range plan.Notes {
		m.add("- Note: " + code(note) + "\n\n")
	}
	if edits, more := limit(options, plan.Edits, maxEdits); len(edits) > 0 {
		m.add("### On the hub\n\n" + listing(edits, more))
	}
	for _, profile := range plan.Profiles {
		m.profile(&profile)
	}
	if m.cut {
		m.WriteString("_Some of the plan does not fit in a comment (" + code("--full") + " shows all)._\n")
	}
	_, err := io.WriteString(out, strings.TrimRight(m.String(), "\n")+"\n")
	return err
}

type markdown struct {
	strings.Builder
	Options
	cut bool
}

// add writes a block whole or not at all, so that no fence is left open.
func (m *markdown) add(block string) { m.addWithin(maxCommentBytes, block) }

func (m *markdown) addWithin(most int, block string) {
	if !m.Full && m.Len()+len(block) > most {
		m.cut = true
		return
	}
	m.WriteString(block)
}

func (m *markdown) profile(profile *preview.ProfilePlan) {
	m.add("### " + code(profile.Name) + "\n\n")
	if profile.Problem != "" {
		m.add("- **Error:** " + code(profile.Problem) + "\n\n")
	}
	for _, note := range profile.Notes {
		m.add("- Note: " + code(note) + "\n\n")
	}
	groups, more := limit(m.Options, profile.Groups, maxGroups)
	for i := range groups {
		m.group(&groups[i])
	}
	if more > 0 {
		m.add("_And " + rest(profile.Groups[len(groups):]) + "._\n\n")
	}
}

func (m *markdown) group(group *preview.Group) {
	var head strings.Builder
	fmt.Fprintf(&head, "**%s:** %s\n\n", headline(group), m.names(group, code))
	if all := remarks(group); len(all) > 0 {
		for _, remark := range all {
			fmt.Fprintf(&head, "- **%s:** %s\n", remark.label, code(remark.text))
		}
		head.WriteByte('\n')
	}
	m.add(head.String())

	if changes, more := m.changes(group); len(changes) > 0 {
		// Diffs leave room for the headlines of later profiles.
		m.addWithin(maxCommentBytes*3/4, fmt.Sprintf("<details><summary>%s</summary>\n\n%s</details>\n\n", tally(group.Changes), listing(changes, more)))
	}
}

func tally(changes []preview.Change) string {
	counts := map[preview.Action]int{}
	for _, change := range changes {
		counts[change.Action]++
	}
	var parts []string
	for _, action := range []preview.Action{preview.ActionCreate, preview.ActionUpdate, preview.ActionDelete, preview.ActionKeep} {
		if counts[action] > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", counts[action], action))
		}
	}
	return strings.Join(parts, ", ")
}

func listing(changes []preview.Change, more int) string {
	var lines []string
	for _, change := range changes {
		lines = append(lines, fmt.Sprintf("# %s %s", change.Action, describe(change)))
		lines = append(lines, diffLines(change.Diff)...)
	}
	if more > 0 {
		lines = append(lines, fmt.Sprintf("# ... %s (%s)", fleetview.Counted(more, "more change"), fullHint))
	}
	for i, line := range lines {
		lines[i] = printable.Line(line)
	}
	body := strings.Join(lines, "\n")
	fence := backticks(body, 3)
	return fence + "diff\n" + body + "\n" + fence + "\n\n"
}

// code returns text as a code span.
func code(text string) string {
	text = printable.Line(strings.ReplaceAll(text, "\n", " "))
	ticks := backticks(text, 1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// backticks returns a run of them that is longer than any in text.
func backticks(text string, least int) string {
	run := 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}
