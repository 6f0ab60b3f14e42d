package e2e

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

const withDriftDetection = "syncMode: ContinuousWithDriftDetection"

// profile names a ClusterProfile or a Profile.
type profile struct {
	kind, namespace, name string
}

// clusterProfile creates a ClusterProfile from fragments of its spec. Unless
// one of them says otherwise, it selects the clusters passed to choose.
func clusterProfile(name string, spec ...string) profile {
	GinkgoHelper()
	p := track(configv1.ClusterProfileKind, "", name)
	p.edit(spec...)
	return p
}

// tenantProfile creates a Profile in gamma's namespace.
func tenantProfile(name string, spec ...string) profile {
	GinkgoHelper()
	p := track(configv1.ProfileKind, tenantNamespace, name)
	p.edit(spec...)
	return p
}

// provisioned creates a ClusterProfile for alpha, and waits until it is ready.
func provisioned(name string, spec ...string) profile {
	GinkgoHelper()
	choose(alpha)
	p := clusterProfile(name, spec...)
	p.awaitReadyOn(1)
	return p
}

// track names a profile of this spec without creating it.
func track(kind, namespace, name string) profile {
	p := profile{kind: kind, namespace: namespace, name: id + "-" + name}
	profiles = append(profiles, p)
	return p
}

// selecting is the fragment that selects the clusters given this label.
func selecting(label string) string {
	return "clusterSelector: {matchLabels: {$ID: " + label + "}}"
}

// byName is the fragment that selects the cluster whatever its labels.
func (c *cluster) byName() string {
	target := c.registration()
	return fmt.Sprintf("clusterRefs: [{apiVersion: %s, kind: %s, namespace: %s, name: %s}]",
		target.apiVersion, target.kind, target.namespace, target.name)
}

// edit replaces the whole spec.
func (p profile) edit(spec ...string) {
	GinkgoHelper()
	Expect(p.tryEdit(spec...)).To(Succeed())
}

func (p profile) tryEdit(spec ...string) error {
	manifest := p.object().reference()
	manifest.Object["spec"] = merged(append([]string{selecting("chosen")}, spec...)...)
	return hub.tryApply(manifest.Object)
}

// update edits the spec, and waits until the edit is provisioned.
func (p profile) update(spec ...string) {
	GinkgoHelper()
	p.edit(spec...)
	p.awaitReady()
}

func (p profile) object() object {
	return hub.object(configv1.GroupVersion.String(), p.kind, p.namespace, p.name)
}

// status is empty until the hub has seen the current generation.
func (p profile) status() configv1.ProfileStatus {
	GinkgoHelper()
	var live configv1.AnyProfile = &configv1.ClusterProfile{}
	if p.kind == configv1.ProfileKind {
		live = &configv1.Profile{}
	}
	Expect(hub.Get(ctx, client.ObjectKey{Namespace: p.namespace, Name: p.name}, live)).To(Succeed())
	if live.GetStatus().ObservedGeneration != live.GetGeneration() {
		return configv1.ProfileStatus{}
	}
	return *live.GetStatus()
}

func (p profile) counts() configv1.ClusterCounts {
	return p.status().Clusters
}

func (p profile) ready() metav1.Condition {
	return condition(p.status().Conditions, configv1.ReadyCondition)
}

func (p profile) stalled() metav1.Condition {
	return condition(p.status().Conditions, configv1.StalledCondition)
}

func condition(conditions []metav1.Condition, conditionType string) metav1.Condition {
	if found := meta.FindStatusCondition(conditions, conditionType); found != nil {
		return *found
	}
	return metav1.Condition{}
}

// be matches a condition.
func be(status metav1.ConditionStatus, reason string) gomegatypes.GomegaMatcher {
	return And(HaveField("Status", status), HaveField("Reason", reason))
}

// awaitReady waits until the current generation is provisioned on the clusters it matches, of which there must be some.
func (p profile) awaitReady() {
	GinkgoHelper()
	Eventually(p.ready).Should(be(metav1.ConditionTrue, configv1.ProvisionedReason))
}

// awaitReadyOn also makes sure that the hub has seen the labels which were just set.
func (p profile) awaitReadyOn(clusters int32) {
	GinkgoHelper()
	Eventually(p.counts).Should(And(
		HaveField("Matched", clusters), HaveField("Ready", clusters), HaveField("Removing", BeZero())))
	p.awaitReady()
}

func (p profile) startDeleting() {
	GinkgoHelper()
	p.object().delete()
}

func (p profile) awaitGone() {
	GinkgoHelper()
	Eventually(func() map[string]any { return p.object().read().Object }).Should(BeEmpty(), "%s should be gone", p.name)
}

// delete returns when the profile is gone, as "kubectl delete" does.
func (p profile) delete() {
	GinkgoHelper()
	p.startDeleting()
	p.awaitGone()
}

func (p profile) summaries() []configv1.ClusterSummary {
	GinkgoHelper()
	label := configv1.ClusterProfileNameLabel
	if p.kind == configv1.ProfileKind {
		label = configv1.ProfileNameLabel
	}
	var list configv1.ClusterSummaryList
	Expect(hub.List(ctx, &list, client.MatchingLabels{label: p.name})).To(Succeed())
	return list.Items
}

// clusters names the clusters that have a summary of the profile.
func (p profile) clusters() []string {
	var names []string
	for _, summary := range p.summaries() {
		names = append(names, summary.Spec.ClusterName)
	}
	return names
}

// summary is empty when there is none.
func (p profile) summary(spoke *cluster) configv1.ClusterSummary {
	for _, summary := range p.summaries() {
		if summary.Spec.ClusterName == spoke.Name {
			return summary
		}
	}
	return configv1.ClusterSummary{}
}

// feature returns a function that reads one feature's state on a cluster.
func (p profile) feature(spoke *cluster, feature configv1.FeatureID) func() configv1.FeatureSummary {
	return func() configv1.FeatureSummary {
		for _, state := range p.summary(spoke).Status.FeatureSummaries {
			if state.FeatureID == feature {
				return state
			}
		}
		return configv1.FeatureSummary{}
	}
}

func beProvisioned() gomegatypes.GomegaMatcher {
	return And(HaveField("Status", configv1.FeatureProvisioned), HaveField("FailureMessage", BeEmpty()))
}

// failWith matches a failed feature whose message has all of the given parts.
func failWith(parts ...string) gomegatypes.GomegaMatcher {
	return And(HaveField("Status", configv1.FeatureFailed), HaveField("FailureMessage", mention(parts...)))
}

// beAwaiting matches a feature that waits, without error, for the named object.
func beAwaiting(name string) gomegatypes.GomegaMatcher {
	return And(
		HaveField("Status", configv1.FeatureProvisioning),
		HaveField("FailureMessage", BeEmpty()),
		HaveField("Awaiting", ContainElement(mention(name))),
	)
}

// events returns a function that lists the notes of the Events with this reason, on the profile or its summaries.
func (p profile) events(reason string) func() []string {
	return func() []string {
		var notes []string
		for _, event := range p.allEvents() {
			if event.Reason == reason {
				notes = append(notes, event.Note)
			}
		}
		return notes
	}
}

func (p profile) allEvents() []eventsv1.Event {
	GinkgoHelper()
	var list eventsv1.EventList
	Expect(hub.List(ctx, &list)).To(Succeed())
	return slices.DeleteFunc(list.Items, func(event eventsv1.Event) bool { return !strings.Contains(event.Regarding.Name, p.name) })
}

// everythingSaid is all that a user without access to Secrets can read about the profile on alpha.
func (p profile) everythingSaid() string {
	GinkgoHelper()
	return strings.Join(slices.Concat(
		[]string{
			string(succeeding(yaml.Marshal([]any{p.status(), p.summaries(), p.allEvents()}))),
			hub.capstanctl("describe profile " + p.name),
		},
		succeeding(hub.log().Lines()),
		succeeding(alpha.log().Lines()),
	), "\n")
}

// catchUp returns once hub and agent have dealt with everything that happened
// before it was called, by sending a change of its own after it.
func (c *cluster) catchUp() {
	GinkgoHelper()
	marker := clusterProfile("marker",
		selecting("nobody"),
		c.byName(),
		deliver(configv1.FeatureResources, "marker", amended(settings("$ID", "marker"), "namespace: default")),
	)
	marker.awaitReady()
	marker.delete()
	profiles = profiles[:len(profiles)-1]
}
