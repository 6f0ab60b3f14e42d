package doctor

import (
	"fmt"

	"capstan.dev/capstan/pkg/terminal"
)

const (
	maxShown = 5
	indent   = 4
)

var marks = map[Status]terminal.Span{Passed: terminal.Good.Of("✓"), Warning: terminal.Warning.Of("!"), Failed: terminal.Bad.Of("✗")}

// Write lays the report out for people.
func (r Report) Write(page *terminal.Page) {
	for i, check := range r.Checks {
		if i > 0 && len(r.Checks[i-1].Findings) > 0 {
			page.Blank()
		}
		mark := marks[check.Status]
		page.Item(0, mark.Tone.Of(fmt.Sprintf("%s %-9s ", mark.Text, check.Name)), terminal.Plain.Of(check.Summary))
		for j, finding := range check.Findings {
			if j > 0 {
				page.Blank()
			}
			finding.write(page)
		}
	}
}

func (f Finding) write(page *terminal.Page) {
	page.Say(indent, marks[f.Status].Tone.Of(f.Message))
	for _, affected := range f.Affected[:min(len(f.Affected), maxShown)] {
		page.Item(indent, terminal.Faint.Of("- "), terminal.Plain.Of(affected))
	}
	if more := len(f.Affected) - maxShown; more > 0 {
		page.Item(indent, terminal.Faint.Of("- "), terminal.Faint.Of(fmt.Sprintf("and %d more, which -o yaml lists", more)))
	}
	page.Say(indent, terminal.Plain.Of(f.Advice))
	if f.Command != "" {
		page.Command(indent+2, f.Command)
	}
}
