package fleetview

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/printable"
	"capstan.dev/capstan/pkg/rollout"
	"capstan.dev/capstan/pkg/terminal"
)

// FindRevision returns the entry of a history that has a number or an id.
func FindRevision(history []configv1.RevisionRecord, numberOrID string) (configv1.RevisionRecord, error) {
	var numbers []string
	for _, record := range history {
		number := strconv.FormatInt(record.Number, 10)
		if numbers = append(numbers, number); numberOrID == number || numberOrID == record.Revision {
			return record, nil
		}
	}
	return configv1.RevisionRecord{}, fmt.Errorf("the history has no revision %q; it has %s", numberOrID, strings.Join(numbers, ", "))
}

// PreviousRevision returns the entry that an undo leads to: the newest before the running one that was not given up.
// Of those it prefers one that was known to work.
func PreviousRevision(status *configv1.ProfileStatus) (configv1.RevisionRecord, bool) {
	running := slices.IndexFunc(status.History, func(record configv1.RevisionRecord) bool { return record.Revision == status.RunningRevision })
	var untried []configv1.RevisionRecord
	for _, record := range slices.Backward(status.History[:max(running, 0)]) {
		switch {
		case record.Outcome == configv1.RevisionDeployed || record.Revision == status.Rollout.LastGoodRevision:
			return record, true
		case record.Outcome == configv1.RevisionSuperseded:
			untried = append(untried, record)
		}
	}
	if len(untried) == 0 {
		return configv1.RevisionRecord{}, false
	}
	return untried[0], true
}

// WriteHistory adds entries as a table, with a row for each change, and marks the one that runs.
func WriteHistory(page *terminal.Page, history []configv1.RevisionRecord, running string, now time.Time) {
	table := terminal.Table{Columns: terminal.Columns("NUMBER", "REVISION", "AGE", "OUTCOME", "CHANGES")}
	for _, record := range history {
		number := strconv.FormatInt(record.Number, 10)
		if record.Revision == running {
			number += " *"
		}
		changes := record.Changes
		if len(changes) == 0 {
			changes = []string{"<none>"}
		}
		first := terminal.Cells(number, record.Revision, Age(record.Time.Time, now), "", changes[0])
		first.Cells[3] = colored(string(record.Outcome))
		table.Rows = append(table.Rows, first)
		for _, change := range changes[1:] {
			table.Rows = append(table.Rows, terminal.Cells("", "", "", "", change))
		}
	}
	page.Table(table)
}

// DescribeHeld says in full what a confirmation would let go.
func DescribeHeld(held configv1.HeldRemoval) string {
	lines := []string{fmt.Sprintf("Removal %s withdraws the profile from %s:", held.ID, rollout.Clusters(held.Count))}
	if held.Reason == configv1.HeldForItems {
		lines[0] = fmt.Sprintf("Removal %s uninstalls:", held.ID)
		for _, item := range held.Items {
			lines = append(lines, "  "+printable.Line(item))
		}
		lines = append(lines, fmt.Sprintf("from %s:", rollout.Clusters(held.Count)))
	}
	for _, cluster := range held.Clusters {
		lines = append(lines, "  "+printable.Line(cluster))
	}
	if more := int(held.Count) - len(held.Clusters); more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	return strings.Join(lines, "\n")
}
