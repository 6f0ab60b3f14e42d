package e2e

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

const inDryRun = "syncMode: DryRun"

func (p profile) reports() []configv1.ClusterReport {
	GinkgoHelper()
	var list configv1.ClusterReportList
	Expect(hub.List(ctx, &list)).To(Succeed())
	return slices.DeleteFunc(list.Items, func(report configv1.ClusterReport) bool { return report.Spec.Profile.Name != p.name })
}

// report is the status of the profile's only ClusterReport, or empty.
func (p profile) report() configv1.ClusterReportStatus {
	for _, report := range p.reports() {
		return report.Status
	}
	return configv1.ClusterReportStatus{}
}

// predictions returns the report's messages, by keys such as "Create ConfigMap web" and "Install release web".
func (p profile) predictions() map[string]string {
	status, messages := p.report(), map[string]string{}
	for _, release := range status.ReleaseReports {
		messages[fmt.Sprint(release.Action, " release ", release.ReleaseName)] = release.Message
	}
	for _, entry := range slices.Concat(status.ResourceReports, status.KustomizeResourceReports, status.HelmResourceReports) {
		messages[fmt.Sprint(entry.Action, " ", entry.Resource.Kind, " ", entry.Resource.Name)] = entry.Message
	}
	return messages
}

// predicted lists the keys of predictions.
func (p profile) predicted() (keys []string) {
	for key := range p.predictions() {
		keys = append(keys, key)
	}
	return keys
}

func (p profile) readyOn(spoke *cluster) func() metav1.Condition {
	return func() metav1.Condition { return condition(p.summary(spoke).Status.Conditions, configv1.ReadyCondition) }
}

// summaryObject names the profile's summary on a cluster, which must exist.
func (p profile) summaryObject(spoke *cluster) object {
	summary := p.summary(spoke)
	return hub.object(configv1.GroupVersion.String(), configv1.ClusterSummaryKind, summary.Namespace, summary.Name)
}

// changesFromNow is writesFromNow for the spec's namespace, without dry runs.
func (c *cluster) changesFromNow() func() sandbox.Requests {
	writes := c.writesFromNow()
	return func() sandbox.Requests {
		return writes().Where(func(request sandbox.Request) bool {
			return inOwnNamespace(request) && !strings.Contains(request.URI, "dryRun=All")
		})
	}
}

func (c *cluster) configurationObject() object {
	return hub.object(configv1.GroupVersion.String(), "ClusterConfiguration", c.registeredIn, "sveltos--"+c.Name)
}

// inventoryOn returns what the cluster's ClusterConfiguration lists for the profile.
func (p profile) inventoryOn(spoke *cluster) []configv1.DeployedFeature {
	GinkgoHelper()
	var configuration configv1.ClusterConfiguration
	Expect(client.IgnoreNotFound(hub.Get(ctx, client.ObjectKeyFromObject(spoke.configurationObject().reference()), &configuration))).To(Succeed())
	for _, entry := range configuration.Status.ClusterProfileResources {
		if entry.ClusterProfileName == p.name {
			return entry.Features
		}
	}
	for _, entry := range configuration.Status.ProfileResources {
		if entry.ProfileName == p.name {
			return entry.Features
		}
	}
	return nil
}
