package explain

import (
	"fmt"
	"strings"

	"capstan.dev/capstan/pkg/terminal"
)

// Write adds the Explanation to a page: the verdict, the path, and then why and what to do.
func (e Explanation) Write(page *terminal.Page) {
	page.Item(0, markOf(e.State), terminal.Strong.Of(e.verdict()))
	page.Blank()

	width := 0
	for _, step := range e.Steps {
		width = max(width, len(step.Name))
	}
	var unreached []string
	for _, step := range e.Steps {
		if step.State == NotReached {
			unreached = append(unreached, step.Name)
			continue
		}
		label := markOf(step.State)
		label.Text += fmt.Sprintf("%-*s  ", width, step.Name)
		if step.Detail == "" {
			label.Text = strings.TrimRight(label.Text, " ")
		}
		page.Item(2, label, terminal.Plain.Of(step.Detail))
	}
	if len(unreached) > 0 {
		page.Item(2, markOf(NotReached), terminal.Faint.Of("Not reached: "+strings.Join(unreached, ", ")))
	}

	if e.Cause != "" {
		page.Heading("Cause")
		for _, prerequisite := range e.WaitsFor {
			page.Say(2, terminal.Plain.Of(fmt.Sprintf("It waits for %s, which stops at %s.", prerequisite.Profile, prerequisite.StoppedAt)))
		}
		page.Say(2, terminal.Plain.Of(e.Cause))
	}
	if len(e.Notes) > 0 {
		page.Heading("As it stands")
		for _, note := range e.Notes {
			page.Say(2, terminal.Plain.Of(note))
		}
	}
	if len(e.Next) > 0 {
		page.Heading("Next step")
	}
	for _, advice := range e.Next {
		page.Say(2, terminal.Plain.Of(advice.Text))
		if advice.Command != "" {
			page.Command(4, advice.Command)
		}
	}
}

func (e Explanation) verdict() string {
	pair := e.Profile + " on " + e.Cluster
	switch e.State {
	case Blocked:
		return pair + " is blocked at " + e.StoppedAt
	case Waiting:
		return pair + " is waiting at " + e.StoppedAt
	case Noted:
		return pair + " is deployed and healthy, with a caveat"
	default:
		return pair + " is deployed and healthy"
	}
}

func markOf(state State) terminal.Span {
	switch state {
	case Passed:
		return terminal.Good.Of("✓ ")
	case Noted:
		return terminal.Warning.Of("! ")
	case Waiting:
		return terminal.Warning.Of("… ")
	case Blocked:
		return terminal.Bad.Of("✗ ")
	default:
		return terminal.Faint.Of("· ")
	}
}
