package command_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

var _ = Describe("describe", Ordered, func() {
	long := strings.Repeat("long-", 14) + "name"

	// fail writes the summary that the hub would write for a failure.
	fail := func(ctx context.Context, name, kind, label, cluster, cause string) {
		summary := &configv1.ClusterSummary{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: map[string]string{
				label: "ingress", configv1.ClusterNameLabel: fleet.Fit(cluster, 63),
			}},
			Spec: configv1.ClusterSummarySpec{
				ClusterNamespace: "shop", ClusterName: cluster, ClusterType: configv1.ClusterTypeSveltos,
				Profile: configv1.ProfileReference{Kind: kind, Name: "ingress"},
			},
		}
		Expect(hub.Create(ctx, summary)).To(Succeed())
		summary.Status.FeatureSummaries = []configv1.FeatureSummary{{FeatureID: configv1.FeatureHelm, Status: configv1.FeatureFailed, FailureMessage: cause}}
		Expect(hub.Status().Update(ctx, summary)).To(Succeed())
	}

	BeforeAll(func(ctx SpecContext) {
		succeed(ctx, "register cluster store-1 -n shop")
		succeed(ctx, "register cluster "+long+" -n shop")
		Expect(hub.Create(ctx, &configv1.ClusterProfile{ObjectMeta: metav1.ObjectMeta{Name: "ingress"}})).To(Succeed())
		Expect(hub.Create(ctx, &configv1.Profile{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "ingress"}})).To(Succeed())
		fail(ctx, "first", configv1.ClusterProfileKind, configv1.ClusterProfileNameLabel, "store-1", "first cause")
		fail(ctx, "second", configv1.ProfileKind, configv1.ProfileNameLabel, long, "second cause")
	})

	DescribeTable("shows only what belongs to its subject", func(ctx SpecContext, line, shown, hidden string) {
		Expect(succeed(ctx, line).stdout).To(And(ContainSubstring(shown), Not(ContainSubstring(hidden))))
	},
		Entry("a cluster", "describe cluster store-1 -n shop", "first cause", "second cause"),
		Entry("a cluster whose name is too long for a label", "describe cluster "+long+" -n shop", "second cause", "first cause"),
		Entry("a ClusterProfile", "describe profile ingress", "first cause", "second cause"),
		Entry("a Profile of the same name", "describe profile ingress -n shop", "second cause", "first cause"),
		Entry("a ClusterProfile despite a namespace", "describe profile ingress -n default", "first cause", "second cause"),
	)

	DescribeTable("suggests what was meant", func(ctx SpecContext, line, message string) {
		Expect(refusal(ctx, hub.Kubeconfig, line)).To(ContainSubstring(message))
	},
		Entry("a forgotten namespace", "describe cluster store-1", `no cluster "store-1" in namespace "default"; did you mean "store-1 -n shop"?`),
		Entry("a misspelt profile", "describe profile ingres", `did you mean "ingress -n shop" or "ingress"?`),
		Entry("a misspelt noun", "describe clustre store-1 -n shop", `try "capstanctl describe cluster NAME" or`),
	)
})
