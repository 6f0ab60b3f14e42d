package command

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/printable"
	"capstan.dev/capstan/pkg/terminal"
)

type showDryRunOptions struct {
	namespace, cluster, profile string
	rawDiff, all                bool
}

func newShowDryRun(hub *connection) *cobra.Command {
	var options showDryRunOptions
	cmd := &cobra.Command{
		Use:   "dryrun",
		Short: "Show what profiles in DryRun mode would change",
		Long: `Show what each profile whose syncMode is DryRun would change in each of its
clusters, as the clusters' agents have found by a server-side dry run.

Secret values are masked. A cluster whose answer is missing or out of date is
named on standard error.`,
		Example: `  # List the changes to all clusters.
  capstanctl show dryrun

  # Read the diffs of one profile on one cluster.
  capstanctl show dryrun --profile ClusterProfile/ingress -n fleet --cluster edge-1 --raw-diff`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := fleetview.ParseProfileName(options.profile); err != nil {
				return withHelpHint(cmd, fmt.Errorf("--profile: %w", err))
			}
			scope, err := hub.scope(cmd)
			if err != nil {
				return err
			}
			scope.Namespace = options.namespace
			found, err := readWidest(cmd, hub, &scope, func(scope fleetview.Scope) (dryRuns, error) { return options.read(cmd.Context(), scope) })
			if err != nil {
				return err
			}
			return printPage(cmd, func(page *terminal.Page) { options.show(page, cmd.ErrOrStderr(), found.reports, found.summaries) })
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&options.namespace, "namespace", "n", "", showNamespaceUsage)
	flags.StringVar(&options.cluster, "cluster", "", showClusterUsage)
	flags.StringVar(&options.profile, "profile", "", showProfileUsage)
	flags.BoolVar(&options.rawDiff, "raw-diff", false, "Print the diffs of the updates, and no table")
	flags.BoolVar(&options.all, "all", false, "Also list what would stay as it is")
	return cmd
}

func (o *showDryRunOptions) selects(cluster string, profile configv1.ProfileReference) bool {
	name, _ := fleetview.ParseProfileName(o.profile) // It has been checked.
	// A report without a profile was left by Sveltos.
	return profile.Name != "" && name.Matches(profile) && cmp.Or(o.cluster, cluster) == cluster
}

// dryRuns are the chosen reports, and the summaries that have or should have one.
type dryRuns struct {
	reports   []configv1.ClusterReport
	summaries []configv1.ClusterSummary
}

func (o *showDryRunOptions) read(ctx context.Context, scope fleetview.Scope) (found dryRuns, _ error) {
	err := fleetview.EachPage(ctx, scope.Hub, func(page *configv1.ClusterSummaryList) {
		found.summaries = append(found.summaries, slices.DeleteFunc(page.Items, func(s configv1.ClusterSummary) bool {
			return s.Spec.ClusterProfileSpec.SyncMode != configv1.SyncModeDryRun || !o.selects(s.Spec.ClusterName, s.Spec.Profile)
		})...)
	}, client.InNamespace(scope.Namespace))
	if err != nil {
		return found, fmt.Errorf("listing ClusterSummaries: %w", err)
	}
	err = fleetview.EachPage(ctx, scope.Hub, func(page *configv1.ClusterReportList) {
		found.reports = append(found.reports, slices.DeleteFunc(page.Items, func(r configv1.ClusterReport) bool { return !o.selects(r.Spec.ClusterName, r.Spec.Profile) })...)
	}, client.InNamespace(scope.Namespace))
	if err != nil {
		return found, fmt.Errorf("listing ClusterReports: %w", err)
	}
	return found, nil
}

func (o *showDryRunOptions) show(page *terminal.Page, notes io.Writer, reports []configv1.ClusterReport, summaries []configv1.ClusterSummary) {
	note := func(format string, args ...any) {
		fmt.Fprintln(notes, printable.Line(fmt.Sprintf(format, args...)))
	}
	settled := true
	for i := range summaries {
		if s := &summaries[i]; dryRunDelay(s) != "" {
			settled = false
			note("Warning: the dry run of %s/%s on %s/%s is missing or out of date: %s", s.Spec.Profile.Kind, s.Spec.Profile.Name, s.Namespace, s.Spec.ClusterName, dryRunDelay(s))
		}
	}

	var rows []dryRunRow
	for i := range reports {
		r := &reports[i]
		rows = append(rows, dryRunRows(r)...)
		if r.Status.Omitted > 0 {
			settled = false
			note("Warning: ClusterReport %s/%s leaves out %d entries, for its size", r.Namespace, r.Name, r.Status.Omitted)
		}
	}
	rows = slices.DeleteFunc(rows, func(row dryRunRow) bool { return row.action == configv1.NoAction && !o.all })
	slices.SortStableFunc(rows, func(a, b dryRunRow) int {
		return cmp.Or(cmp.Compare(a.cluster, b.cluster), cmp.Compare(a.profile, b.profile))
	})

	switch {
	case len(reports)+len(summaries) == 0:
		note("No dry run was found. Set syncMode: DryRun on a profile that matches a cluster.")
	case len(rows) == 0 && settled:
		note("Nothing would change.")
	case len(rows) == 0:
	case o.rawDiff:
		if others := writeDiffs(page, rows); others > 0 {
			note("Entries without a diff: %d. Leave out --raw-diff to list them.", others)
		}
	default:
		page.Table(dryRunTable(rows))
	}
}

// dryRunDelay says why a summary's ClusterReport is not to be relied on, if that is so.
func dryRunDelay(summary *configv1.ClusterSummary) string {
	ready := meta.FindStatusCondition(summary.Status.Conditions, configv1.ReadyCondition)
	switch {
	case ready == nil || summary.Status.ObservedGeneration != summary.Generation:
		return "the hub has not rendered it yet"
	case ready.Reason == configv1.DryRunReason:
		return ""
	case ready.Reason == configv1.FailedReason && !slices.ContainsFunc(summary.Status.FeatureSummaries, func(f configv1.FeatureSummary) bool {
		return f.Status == configv1.FeatureProvisioning
	}):
		return "" // The report lists the failure.
	default:
		return ready.Message
	}
}

type dryRunRow struct {
	cluster, profile      string
	kind, namespace, name string
	action                configv1.Action
	message, diff         string
}

func dryRunRows(report *configv1.ClusterReport) (rows []dryRunRow) {
	add := func(row dryRunRow) {
		row.cluster, row.profile = report.Spec.ClusterNamespace+"/"+report.Spec.ClusterName, report.Spec.Profile.Kind+"/"+report.Spec.Profile.Name
		rows = append(rows, row)
	}
	status := &report.Status
	for _, failure := range status.Failures {
		add(dryRunRow{kind: "feature", name: string(failure.FeatureID), action: configv1.ErrorAction, message: failure.Message})
	}
	for _, release := range status.ReleaseReports {
		add(dryRunRow{kind: "helm release", namespace: release.ReleaseNamespace, name: release.ReleaseName, action: release.Action, message: release.Message})
	}
	for _, entry := range slices.Concat(status.HelmResourceReports, status.ResourceReports, status.KustomizeResourceReports) {
		row := dryRunRow{
			kind: entry.Resource.Group + ":" + entry.Resource.Kind, namespace: entry.Resource.Namespace, name: entry.Resource.Name,
			action: entry.Action, message: entry.Message,
		}
		if at := strings.Index("\n"+entry.Message, "\n--- "); at >= 0 {
			row.message, row.diff = strings.TrimSpace(entry.Message[:at]), entry.Message[at:]
		}
		if entry.DeploymentType == configv1.DeploymentTypeLocal {
			row.message = strings.TrimSuffix("on the hub; "+row.message, "; ")
		}
		add(row)
	}
	return rows
}

func dryRunTable(rows []dryRunRow) terminal.Table {
	return fleetview.TableOf(rows, []fleetview.Field[dryRunRow]{
		{Title: "CLUSTER", Text: func(r dryRunRow) string { return r.cluster }},
		{Title: "PROFILE", Text: func(r dryRunRow) string { return r.profile }},
		{Title: "RESOURCE TYPE", Text: func(r dryRunRow) string { return r.kind }},
		{Title: "NAMESPACE", Text: func(r dryRunRow) string { return r.namespace }},
		{Title: "NAME", Text: func(r dryRunRow) string { return r.name }},
		{Title: "ACTION", Text: func(r dryRunRow) string { return string(r.action) }},
		{Title: "MESSAGE", Fit: terminal.Beneath, Text: func(r dryRunRow) string {
			if r.diff != "" {
				return strings.TrimPrefix(r.message+"; see --raw-diff", "; ")
			}
			return r.message
		}},
	})
}

// writeDiffs returns how many rows have none.
func writeDiffs(page *terminal.Page, rows []dryRunRow) (others int) {
	for _, row := range rows {
		if row.diff == "" {
			others++
			continue
		}
		page.Line(0, terminal.Strong.Of(strings.TrimSuffix(fmt.Sprintf("# %s on %s: %s", row.profile, row.cluster, row.message), ": ")))
		page.Diff(0, strings.Split(strings.TrimSuffix(row.diff, "\n"), "\n"))
	}
	return others
}
