package fleetview

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/terminal"
)

// These stand where the hub has no word of its own.
const (
	// statusPending is shown in place of a status that is missing or describes an older spec.
	statusPending = "Pending"

	// statusHeld is that of a summary whose withdrawal waits for a confirmation.
	statusHeld = "Held"

	// statusNotSelected is that of a Cluster API cluster which the hub has had no cause to contact.
	statusNotSelected = "NotSelected"

	// An object is Applied if its feature is provisioned, and otherwise only known to be Owned.
	statusApplied = "Applied"
	statusOwned   = "Owned"

	statusDrifted = configv1.DriftedCondition
)

// colored gives a status the tone that it deserves. One that is not listed is work under way, or a wait.
func colored(status string) terminal.Span {
	switch status {
	case capstanv1.ConnectedReason, configv1.ProvisionedReason, string(configv1.HelmReleaseManaging), string(configv1.RevisionDeployed), statusApplied:
		return terminal.Good.Of(status)
	case configv1.FailedReason, configv1.UnhealthyReason, configv1.InvalidSpecReason, configv1.UnsupportedReason,
		configv1.InvalidDependencyReason, configv1.SetUnavailableReason, configv1.RolledBackReason,
		string(configv1.HelmReleaseConflict), string(configv1.DriftRepairFailed),
		capstanv1.SilentReason, capstanv1.JoinFailedReason, capstanv1.AgentFailingReason, capstanv1.RestoreUnconfirmedReason,
		libv1.ReadinessCheckFailedReason, libv1.LivenessCheckFailedReason:
		return terminal.Bad.Of(status)
	case statusNotSelected, statusOwned, configv1.NoMatchingClustersReason, configv1.DryRunReason,
		string(configv1.DriftRepaired), string(configv1.RevisionSuperseded):
		return terminal.Plain.Of(status)
	}
	return terminal.Warning.Of(status)
}

// withPause adds a pause to a status, as kubectl adds a cordon to a node's.
func withPause(status, paused string) terminal.Span {
	state := colored(status)
	if paused != "" && status != configv1.PausedReason {
		if state.Text += "," + configv1.PausedReason; state.Tone != terminal.Bad {
			state.Tone = terminal.Warning
		}
	}
	return state
}

// Age is empty for a time that is not known.
func Age(since, now time.Time) string {
	if since.IsZero() {
		return ""
	}
	return duration.HumanDuration(max(now.Sub(since), 0))
}

// Sample names the first few of so many. It may have been given fewer.
func Sample(names []string, few, of int) string {
	names = names[:min(len(names), few)]
	if more := of - len(names); more > 0 && len(names) > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}

// Counted gives a number with its noun, whose plural must end in s.
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Cell is a plain one, with a dash for nothing, so that awk finds every column.
func Cell(text string) terminal.Span { return terminal.Plain.Of(cmp.Or(text, "-")) }

// count is one clause of tell.
type count struct {
	n    int32
	what string
}

// tell lists the counts that are not zero.
func tell(counts ...count) string {
	var clauses []string
	for _, c := range counts {
		if c.n > 0 {
			clauses = append(clauses, fmt.Sprint(c.n, " ", c.what))
		}
	}
	return strings.Join(clauses, ", ")
}
