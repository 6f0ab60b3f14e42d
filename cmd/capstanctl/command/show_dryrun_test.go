package command

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/terminal"
)

func TestShowDryRun(t *testing.T) {
	web := configv1.ProfileReference{Kind: configv1.ClusterProfileKind, Name: "web"}
	configMap := func(name string) configv1.ResourceName {
		return configv1.ResourceName{Kind: "ConfigMap", Namespace: "web", Name: name}
	}
	same := configv1.ResourceReport{Resource: configMap("same"), Action: configv1.NoAction}
	reportOf := func(status configv1.ClusterReportStatus) []configv1.ClusterReport {
		return []configv1.ClusterReport{{Spec: configv1.ClusterReportSpec{ClusterNamespace: "fleet", ClusterName: "edge", Profile: web}, Status: status}}
	}
	changes := reportOf(configv1.ClusterReportStatus{
		ReleaseReports: []configv1.ReleaseReport{{ReleaseName: "web", ReleaseNamespace: "web", Action: configv1.ErrorAction, Message: "bad\x1b[2J\tchart"}},
		ResourceReports: []configv1.ResourceReport{same, {
			Resource: configMap("edited"), Action: configv1.UpdateAction, DeploymentType: configv1.DeploymentTypeLocal,
			Message: "adopted\n--- deployed: a\n+++ proposed: a\n@@ -1 +1 @@\n-  one\n+  two\n",
		}},
	})
	unchanged := reportOf(configv1.ClusterReportStatus{ResourceReports: []configv1.ResourceReport{same}})
	silent := []configv1.ClusterSummary{{
		ObjectMeta: metav1.ObjectMeta{Namespace: "fleet"}, Spec: configv1.ClusterSummarySpec{ClusterName: "far", Profile: web},
		Status: configv1.ClusterSummaryStatus{Conditions: []metav1.Condition{{Type: configv1.ReadyCondition, Reason: configv1.ClusterNotReadyReason, Message: "it is silent"}}},
	}}

	for name, c := range map[string]struct {
		options    showDryRunOptions
		reports    []configv1.ClusterReport
		summaries  []configv1.ClusterSummary
		out, notes string
	}{
		"lists what changes": {reports: changes, out: `
CLUSTER     PROFILE             RESOURCE TYPE  NAMESPACE  NAME    ACTION  MESSAGE
fleet/edge  ClusterProfile/web  helm release   web        web     Error   bad\x1b[2J chart
fleet/edge  ClusterProfile/web  :ConfigMap     web        edited  Update  on the hub; adopted; see --raw-diff
`},
		"lists the rest on request": {options: showDryRunOptions{all: true}, reports: unchanged, out: `
CLUSTER     PROFILE             RESOURCE TYPE  NAMESPACE  NAME  ACTION     MESSAGE
fleet/edge  ClusterProfile/web  :ConfigMap     web        same  No Action
`},
		"prints diffs, and says that they are not all": {options: showDryRunOptions{rawDiff: true}, reports: changes, out: `
# ClusterProfile/web on fleet/edge: on the hub; adopted
--- deployed: a
+++ proposed: a
@@ -1 +1 @@
-  one
+  two
`, notes: "Entries without a diff: 1. Leave out --raw-diff to list them.\n"},
		"says when nothing would change": {reports: unchanged, notes: "Nothing would change.\n"},
		"does not say so while a cluster has not answered": {
			reports: unchanged, summaries: silent, notes: "Warning: the dry run of ClusterProfile/web on fleet/far is missing or out of date: it is silent\n",
		},
		"says when there is no dry run": {notes: "No dry run was found. Set syncMode: DryRun on a profile that matches a cluster.\n"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var out terminal.Page
			var notes strings.Builder
			c.options.show(&out, &notes, c.reports, c.summaries)
			g.Expect(out.String()).To(Equal(strings.TrimPrefix(c.out, "\n")))
			g.Expect(notes.String()).To(Equal(c.notes))
		})
	}
}

func TestShowDryRunSelects(t *testing.T) {
	for options, selected := range map[showDryRunOptions]bool{
		{}:                              true,
		{profile: "web"}:                true,
		{profile: "profile/web"}:        true,
		{profile: "ClusterProfile/web"}: false,
		{profile: "other"}:              false,
		{cluster: "edge"}:               true,
		{cluster: "far"}:                false,
	} {
		NewWithT(t).Expect(options.selects("edge", configv1.ProfileReference{Kind: configv1.ProfileKind, Name: "web"})).To(Equal(selected), "%+v", options)
	}
}
