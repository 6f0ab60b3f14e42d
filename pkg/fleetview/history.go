package fleetview

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/rollout"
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

// PrintHistory prints entries as a table, with a row for each change, and marks the one that runs.
func PrintHistory(out io.Writer, history []configv1.RevisionRecord, running string, now time.Time) error {
	rows := []string{"NUMBER\tREVISION\tAGE\tOUTCOME\tCHANGES"}
	for _, record := range history {
		number := strconv.FormatInt(record.Number, 10)
		if record.Revision == running {
			number += " *"
		}
		cells := fmt.Sprintf("%s\t%s\t%s\t%s\t", number, record.Revision, duration.HumanDuration(max(now.Sub(record.Time.Time), 0)), record.Outcome)
		if len(record.Changes) == 0 {
			rows = append(rows, cells+"<none>")
		}
		for _, change := range record.Changes {
			rows, cells = append(rows, cells+Printable(change)), "\t\t\t\t"
		}
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, strings.Join(rows, "\n")+"\n"); err != nil {
		return err
	}
	return table.Flush()
}

// DescribeHeld says in full what a confirmation would let go.
func DescribeHeld(held configv1.HeldRemoval) string {
	lines := []string{fmt.Sprintf("Removal %s withdraws the profile from %s:", held.ID, rollout.Clusters(held.Count))}
	if held.Reason == configv1.HeldForItems {
		lines[0] = fmt.Sprintf("Removal %s uninstalls:", held.ID)
		for _, item := range held.Items {
			lines = append(lines, "  "+Printable(item))
		}
		lines = append(lines, fmt.Sprintf("from %s:", rollout.Clusters(held.Count)))
	}
	for _, cluster := range held.Clusters {
		lines = append(lines, "  "+Printable(cluster))
	}
	if more := int(held.Count) - len(held.Clusters); more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	return strings.Join(lines, "\n")
}
