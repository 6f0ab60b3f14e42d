package fleetview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/rollout"
	"capstan.dev/capstan/pkg/terminal"
)

// These keep a Status to about one screen.
const (
	maxFindings     = 5
	maxRollouts     = 8
	maxSampled      = 3
	maxShownMessage = 220

	barWidth = 10
)

// statusPage is a page with the choice of how much to show.
type statusPage struct {
	*terminal.Page
	full bool
}

// Write adds the Status to a page. Unless it is to be full, long lists and messages are cut.
func (s Status) Write(page *terminal.Page, full bool) {
	p := statusPage{page, full}
	if s.Namespace != "" {
		p.Item(0, terminal.Strong.Of("Namespace "), terminal.Plain.Of(s.Namespace))
	}
	p.census("Clusters  ", s.Clusters)
	p.census("Profiles  ", s.Profiles)

	p.findings("Failures", terminal.Bad.Of("✗ "), s.Failures)
	p.findings("Clusters that are not ready", terminal.Bad.Of("✗ "), s.Unready)
	p.rollouts(s.Rollouts)
	p.findings("Worth a look", terminal.Warning.Of("! "), s.Notices)

	switch p.Blank(); {
	case s.Clusters.Total == 0 && s.Namespace == "":
		p.Say(0, terminal.Plain.Of("The fleet has no cluster yet. Add one with:"))
		p.Command(2, "capstanctl register cluster NAME -n NAMESPACE --labels KEY=VALUE")
	case s.State == Settled:
		p.Item(0, terminal.Good.Of("✓ "), terminal.Plain.Of("Nothing has failed, and no rollout is under way."))
	}
}

// census puts the largest count first.
func (p statusPage) census(label string, census Census) {
	statuses := slices.SortedFunc(maps.Keys(census.ByStatus), func(a, b string) int {
		return cmp.Or(cmp.Compare(census.ByStatus[b], census.ByStatus[a]), cmp.Compare(a, b))
	})
	var counts []terminal.Span
	for _, status := range statuses {
		counts = append(counts, colored(status).Tone.Of(fmt.Sprint(census.ByStatus[status], " ", status)))
	}
	if len(counts) == 0 {
		counts = append(counts, terminal.Plain.Of("none"))
	}
	p.List(0, terminal.Strong.Of(label), counts)
}

// limit returns how many of a list to show.
func (p statusPage) limit(length, limit int) int {
	if p.full {
		return length
	}
	return min(length, limit)
}

func (p statusPage) leftOut(count int) {
	if count > 0 {
		p.Say(2, terminal.Faint.Of(fmt.Sprintf("... and %d more, which --full shows", count)))
	}
}

func (p statusPage) clip(message string) string {
	if p.full {
		return message
	}
	return plan.Clip(message, maxShownMessage)
}

func (p statusPage) findings(title string, mark terminal.Span, findings []Finding) {
	if len(findings) == 0 {
		return
	}
	p.Heading(title)
	shown := findings[:p.limit(len(findings), maxFindings)]
	for _, finding := range shown {
		p.Item(2, mark, terminal.Plain.Of(p.headline(finding)))
		if finding.Message != "" {
			p.Say(4, terminal.Plain.Of(p.clip(finding.Message)))
		}
		if finding.Command != "" {
			p.Command(4, finding.Command)
		}
	}
	p.leftOut(len(findings) - len(shown))
}

// headline says what, of which profiles, and where.
func (p statusPage) headline(f Finding) string {
	line := f.Reason
	if len(f.Profiles) > 0 {
		line += ": " + Sample(f.Profiles, p.limit(len(f.Profiles), maxSampled), len(f.Profiles))
	}
	if f.Feature != "" {
		line += " (" + string(f.Feature) + ")"
	}
	names := Sample(f.Clusters, p.limit(len(f.Clusters), maxSampled), int(f.Count))
	switch {
	case f.Count == 0:
		return line
	case len(f.Profiles) == 0:
		return line + ": " + names
	case len(f.Clusters) == 0:
		return line + " on " + rollout.Clusters(f.Count)
	case len(f.Profiles) > 1:
		// A cluster is counted for each profile that fails on it, so how many more there are is not known.
		return fmt.Sprintf("%s, %d times, as on %s", line, f.Count, Sample(f.Clusters, p.limit(len(f.Clusters), maxSampled), 0))
	}
	return line + " on " + names
}

func (p statusPage) rollouts(rollouts []Rollout) {
	if len(rollouts) == 0 {
		return
	}
	p.Heading("Rollouts")
	table := terminal.Table{Indent: 2, Columns: []terminal.Column{{}, {Fit: terminal.Drop}, {}, {Fit: terminal.Beneath}}}
	shown := rollouts[:p.limit(len(rollouts), maxRollouts)]
	for _, r := range shown {
		row := terminal.Cells(r.Profile)
		if r.Clusters != nil {
			row = terminal.Cells(r.Profile, bar(*r.Clusters), readyOfMatched(*r.Clusters), notReady(*r.Clusters))
		}
		if r.Message != "" {
			row.Notes = []terminal.Span{terminal.Faint.Of(p.clip(r.Message))}
		}
		table.Rows = append(table.Rows, row)
	}
	p.Table(table)
	p.leftOut(len(rollouts) - len(shown))
}

// bar is full only when every cluster is ready.
func bar(counts configv1.ClusterCounts) string {
	filled := int(min(counts.Ready, counts.Matched) * barWidth / max(counts.Matched, 1))
	return strings.Repeat("█", filled) + strings.Repeat("░", barWidth-filled)
}
