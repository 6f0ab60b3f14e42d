package preview_test

import (
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/preview"
	"capstan.dev/capstan/pkg/preview/report"
	"capstan.dev/capstan/test/repository"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// say matches a plan whose text has all of the given parts.
func say(parts ...string) gomegatypes.GomegaMatcher {
	matchers := make([]gomegatypes.GomegaMatcher, len(parts))
	for i, part := range parts {
		matchers[i] = ContainSubstring("%s", part)
	}
	return WithTransform(shown, And(matchers...))
}

func changeNothing() gomegatypes.GomegaMatcher {
	return And(HaveField("HasChanges()", false), HaveField("HasTrouble()", false))
}

var _ = Describe("A plan", func() {
	It("reads as a page, in each format", func(ctx SpecContext) {
		const values = "host: {{ .ClusterName }}.{{ .Cluster.metadata.labels.zone }}.example.com\n"
		onHub(ctx, clusters(12, "env: prod, zone: eu"), cluster("lab", "env: prod, zone: us"), cluster("new", "env: dev"),
			profile("web", installs("web", "1.0.0", values+"password: before")),
			profile("legacy", deploys("legacy")), source("legacy", settings("legacy", "one")))

		result := plan(ctx, cluster("new", "env: prod"), cluster("lab", "env: dev, zone: us"),
			profile("web", installs("web", "1.1.0", values+"password: after"), "maxUpdate: 25%"))
		Expect(result.Summary).To(Equal(preview.Summary{Clusters: 14, Affected: 14, Gain: 1, Change: 12, Lose: 1, Fail: 1}))

		for name, write := range map[string]func(io.Writer) error{
			"plan.txt": func(out io.Writer) error { return report.Text(out, result, report.Options{Width: 80}) },
			"plan.md":  func(out io.Writer) error { return report.Markdown(out, result, report.Options{}) },
			"plan.json": func(out io.Writer) error {
				encoder := json.NewEncoder(out)
				encoder.SetIndent("", "  ")
				encoder.SetEscapeHTML(false)
				return encoder.Encode(result)
			},
		} {
			var out strings.Builder
			Expect(write(&out)).To(Succeed())
			golden := filepath.Join("testdata", name+".golden")
			if *update {
				Expect(os.WriteFile(golden, []byte(out.String()), 0o644)).To(Succeed())
			}
			Expect(os.ReadFile(golden)).To(BeEquivalentTo(out.String()), out.String())
		}
	})

	It("is empty for what the hub has, whatever else lies among the files", func(ctx SpecContext) {
		all := []string{
			cluster("a", "env: prod"), secret("hidden", settings("hidden", "one")), source("random", settings("random", "x{{ randAlpha 9 }}")),
			profile("web", "policyRefs: [{kind: Secret, name: hidden}, {kind: ConfigMap, name: random}]", installs("curious", "1.0.0", "value: a")),
		}
		onHub(ctx, all...)
		unread := "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}"
		Expect(plan(ctx, append(all, unread, settings("unread", "one"))...)).To(And(changeNothing(), HaveField("Edits", BeEmpty())))

		By("also when a label changes that nothing reads")
		Expect(plan(ctx, cluster("a", "env: prod, owner: me"))).To(And(changeNothing(), say("~ SveltosCluster fleet/a: labels.owner")))
	})

	It("keeps what others have put on an object, and drops what an earlier apply did", func(ctx SpecContext) {
		marked := func(marks string) string { return strings.Replace(profile("web"), "name: web", "name: web, "+marks, 1) }
		onHub(ctx, marked("labels: {kustomize.toolkit.fluxcd.io/name: hub}, annotations: {by-hand: a}"))
		for _, flags := range [][]string{{"--server-side"}, nil} {
			Expect(hub.KubectlApply(ctx, "---\n"+marked("annotations: {applied: a}"), flags...)).To(Succeed())
			Expect(plan(ctx, profile("web")).Edits).To(ConsistOf(HaveField("Detail", "annotations.applied")))
		}
	})

	It("follows a ConfigMap to the one cluster that names it", func(ctx SpecContext) {
		onHub(ctx, clusters(2, "env: prod"), profile("web", deploys("for-{{ .ClusterName }}")),
			source("for-edge-1", settings("web", "one")), source("for-edge-2", settings("web", "one")))
		Expect(plan(ctx, source("for-edge-2", settings("web", "two")))).To(say("Changes on 1 cluster: fleet/edge-2\n", "-  value: one", "+  value: two"))
		Expect(planDeletion(ctx, "configmap/for-edge-1")).To(say("Fails on 1 cluster: fleet/edge-1\n", "ConfigMap fleet/for-edge-1 does not exist"))
	})

	It("follows an object that templates read", func(ctx SpecContext) {
		account := "{apiVersion: v1, kind: ServiceAccount, metadata: {name: read, labels: {size: %s}}}"
		onHub(ctx, cluster("a", "env: prod"), strings.Replace(fmt.Sprintf(account, "small"), "read", "read, namespace: fleet", 1),
			source("web", settings("web", "{{ .MgmtResources.it.metadata.labels.size }}")),
			profile("web", deploys("web"), "templateResourceRefs: [{identifier: it, resource: {kind: ServiceAccount, name: read}}]"))
		Expect(plan(ctx, fmt.Sprintf(account, "large"))).To(say("-  value: small", "+  value: large"))
	})

	It("shows what is deployed to the hub apart", func(ctx SpecContext) {
		onHub(ctx, clusters(2, "env: prod"))
		Expect(plan(ctx, profile("web", "policyRefs: [{kind: ConfigMap, name: web, deploymentType: Local}]"), source("web", settings("'{{ .ClusterName }}'", "one")))).To(
			say("Added to 2 clusters", "+ ConfigMap default/<cluster> (on the hub)"))
	})

	It("reads Cluster API's clusters and their providers' objects", func(ctx SpecContext) {
		const machines = "{apiVersion: infrastructure.cluster.x-k8s.io/v1alpha2, kind: ExampleCluster, metadata: {namespace: fleet, name: a}, spec: {region: %s}}"
		const capi = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: a, labels: {env: %s}}%s}"
		Expect(hub.InstallClusterAPI(ctx)).To(Succeed())
		Expect(hub.InstallProvider(ctx, schema.GroupKind{Group: "infrastructure.cluster.x-k8s.io", Kind: "ExampleCluster"})).To(Succeed())
		onHub(ctx, fmt.Sprintf(machines, "eu"), profile("web", deploys("web")), source("web", settings("web", "{{ .InfrastructureProvider.spec.region }}")),
			fmt.Sprintf(capi, "prod", ", spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: ExampleCluster, name: a}}"))

		Expect(plan(ctx, fmt.Sprintf(machines, "us"))).To(say("-  value: eu", "+  value: us"))
		Expect(plan(ctx, fmt.Sprintf(capi, "dev", ""))).To(say("~ Cluster fleet/a: labels.env\n", "Withdrawn from 1 cluster"))
	})

	It("builds Kustomize trees, and sees an object move between features", func(ctx SpecContext) {
		onHub(ctx, cluster("a", "env: prod"), profile("web", deploys("web")), source("web", settings("web", "one")))
		tree := repository.Files{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": settings("web", "two")}
		result := plan(ctx, profile("web", "kustomizationRefs: [{kind: ConfigMap, name: tree}]"),
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: tree}, binaryData: {kustomize.tar.gz: "+base64.StdEncoding.EncodeToString(tree.Tarball())+"}}")
		Expect(result.Profiles[0].Groups[0].Changes).To(ConsistOf(And(HaveField("Action", preview.ActionUpdate), HaveField("Diff", ContainSubstring("+  value: two")))))
	})

	It("shows that a secret changes, and never its value", func(ctx SpecContext) {
		fields := []string{"policyRefs: [{kind: Secret, name: objects}]", installs("web", "1.0.0", "", "valuesFrom: [{kind: Secret, name: values}]")}
		onHub(ctx, cluster("a", "env: prod"), profile("web", fields...), secret("objects", settings("hidden", "hunter-1")), secret("values", "host: hunter-2"))
		for _, result := range []*preview.Plan{
			plan(ctx, secret("objects", settings("hidden", "hunter-3")), secret("values", "{host: hunter-4, password: hunter-5}")),
			plan(ctx, cluster("b", "env: prod")),
			planDeletion(ctx, "clusterprofile/web"),
		} {
			Expect(result).To(say("ConfigMap default/hidden", "Deployment web/web", "Secret web/web", "***"))
			Expect(json.Marshal(result)).NotTo(Or(ContainSubstring("hunter"), ContainSubstring("aHVudGVy")))
		}
	})

	It("says where a chart is approximate, and is not misled by its random values", func(ctx SpecContext) {
		onHub(ctx, clusters(2, "env: prod"), profile("web", installs("curious", "1.0.0", "value: {{ .ClusterName }}")))
		Expect(plan(ctx, profile("web", installs("curious", "1.0.0", "value: new-{{ .ClusterName }}")))).To(
			say("Changes on 2 clusters", "calls lookup", "random values", "+  value: new-<cluster>", " kubernetes: v1.33.2", "   token: (random)"))
	})

	DescribeTable("shows what would fail, and removes nothing for it", func(ctx SpecContext, edit func() string, cause string) {
		onHub(ctx, cluster("a", "env: prod"), profile("web", installs("web", "1.0.0", "")))
		result := plan(ctx, profile("web", edit()))
		Expect(result).To(And(HaveField("HasTrouble()", true), say("Fails on 1 cluster", cause)))
		Expect(result.Profiles[0].Groups[0].Changes).To(BeEmpty())
	},
		Entry("a missing label", func() string { return installs("web", "1.0.0", "a: {{ .Cluster.metadata.labels.zone }}") }, `missing key "zone"`),
		Entry("a missing version", func() string { return installs("web", "9.0.0", "") }, "9.0.0"),
		Entry("a chart that refuses", func() string { return installs("curious", "1.0.0", "") }, "a value is needed"),
	)

	It("does not take a chart that it cannot fetch for unchanged", func(ctx SpecContext) {
		onHub(ctx, cluster("a", "env: prod"), profile("web", installs("web", "9.0.0", "", "valuesFrom: [{kind: Secret, name: values}]")), secret("values", "a: b"))
		Expect(plan(ctx, secret("values", "a: c"))).To(say("Fails on 1 cluster", "fetched from this machine"))
	})

	It("reads a tenant's own namespace when that is all it may", func(ctx SpecContext) {
		const own = "{apiVersion: config.projectsveltos.io/v1beta1, kind: Profile, metadata: {name: own}, spec: {clusterSelector: env=prod, %s}}"
		onHub(ctx, cluster("a", "env: prod"),
			"{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: tenant, namespace: fleet}, rules: [{apiGroups: ['*'], resources: [profiles, sveltosclusters, configmaps], verbs: [get, list]}]}",
			"{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tenant, namespace: fleet}, roleRef: {kind: Role, name: tenant}, subjects: [{kind: User, name: tenant}]}")
		config := rest.CopyConfig(hub.Config)
		config.Impersonate.UserName = "tenant"
		tenant, err := client.New(config, client.Options{})
		Expect(err).NotTo(HaveOccurred())
		as := func(documents ...string) (*preview.Plan, error) {
			own := request(documents...)
			own.Hub = tenant
			return preview.NewPlan(ctx, own)
		}

		Eventually(as).WithArguments(fmt.Sprintf(own, deploys("web")), source("web", settings("web", "one"))).Should(say("Added to 1 cluster", "you may not list every ClusterProfile"))
		Expect(as(fmt.Sprintf(own, "policyRefs: [{kind: ConfigMap, namespace: '{{ .ClusterName }}', name: web}]"))).To(say("a Profile reads only its own namespace"))
		Expect(as(fmt.Sprintf(own, "policyRefs: [{kind: Secret, name: web}]"))).Error().To(MatchError(ContainSubstring("forbidden")))
		Expect(as(profile("not-mine"))).Error().To(MatchError(ContainSubstring("forbidden")))
	})

	Describe("of who gets what", func() {
		BeforeEach(func(ctx SpecContext) {
			onHub(ctx, cluster("a", "env: prod, zone: eu"), source("web", settings("web", "one")))
		})

		It("brings prerequisites along, and names one that would be missing", func(ctx SpecContext) {
			onHub(ctx, profile("base", "clusterSelector: {}", deploys("web")))
			Expect(plan(ctx, profile("app", "dependsOn: [base]"))).To(say("ClusterProfile/base\n  Added to 1 cluster"))

			onHub(ctx, profile("app", "dependsOn: [base]"))
			Expect(planDeletion(ctx, "clusterprofile/base")).To(say("which does not exist", "Held: until the cluster has lost what depends on it: ClusterProfile/app"))
			Expect(plan(ctx, profile("base", "dependsOn: [app]", deploys("web")))).To(And(HaveField("HasTrouble()", true), say("a cycle: base -> app -> base")))
		})

		It("follows a set", func(ctx SpecContext) {
			const set = "{apiVersion: lib.projectsveltos.io/v1beta1, kind: ClusterSet, metadata: {name: one}, spec: {maxReplicas: 1, clusterSelector: {matchLabels: {zone: %s}}}}"
			onHub(ctx, fmt.Sprintf(set, "eu"), profile("web", "clusterSelector: {}, setRefs: [one]", deploys("web")))
			Expect(hub.Kubectl(ctx, "patch", "clusterset", "one", "--subresource=status", "--type=merge", "--patch",
				"status: {selectedClusterRefs: [{apiVersion: lib.projectsveltos.io/v1beta1, namespace: fleet, name: a}]}")).Error().NotTo(HaveOccurred())
			Expect(plan(ctx, fmt.Sprintf(set, "us"))).To(say("Withdrawn from 1 cluster: fleet/a"))
		})

		It("shows each stage of a promotion", func(ctx SpecContext) {
			Expect(plan(ctx, "{apiVersion: config.projectsveltos.io/v1beta1, kind: ClusterPromotion, metadata: {name: cni}, spec: {profileSpec: {"+deploys("web")+
				"}, stages: [{name: canary, clusterSelector: env=canary}, {name: prod, clusterSelector: env=prod}]}}")).To(
				say("ClusterProfile/cni-canary\n  Note: it selects no cluster", "ClusterProfile/cni-prod\n  Note: it is a stage of ClusterPromotion cni", "Added to 1 cluster"))
		})

		It("takes a cluster's file for all of its labels, and says so", func(ctx SpecContext) {
			onHub(ctx, profile("web", "clusterSelector: zone=eu", deploys("web")))
			Expect(plan(ctx, cluster("a", "env: prod"))).To(say("Withdrawn from 1 cluster", "labels that the files leave out of fleet/a are taken as removed"))
			Expect(plan(ctx, "{apiVersion: lib.projectsveltos.io/v1beta1, kind: SveltosCluster, metadata: {name: a}}")).To(HaveField("Edits", BeEmpty()))
		})

		It("deploys a profile once what stalls it is gone", func(ctx SpecContext) {
			stalled := parse(profile("web", deploys("web")))[0]
			stalled.SetLabels(map[string]string{"projectsveltos.io/serviceaccount-name": "half"})
			Expect(hub.Create(ctx, stalled)).To(Succeed())
			DeferCleanup(func(ctx SpecContext) error { return hub.Delete(ctx, stalled) })
			Expect(plan(ctx, profile("web", deploys("web")))).To(say("Added to 1 cluster"))
		})

		DescribeTable("knows the modes", func(ctx SpecContext, from, to, said string) {
			onHub(ctx, profile("web", deploys("web"), from))
			Expect(plan(ctx, profile("web", deploys("other"), to), source("other", settings("web", "two")))).To(say(said))
		},
			Entry(nil, "syncMode: OneTime", "syncMode: OneTime", "keep what they have\n\nNo changes"),
			Entry(nil, "", "syncMode: DryRun", "Held: syncMode is DryRun"),
			Entry(nil, "syncMode: DryRun", "", "Added to 1 cluster"),
			Entry(nil, "", "reloader: true", "~ settings: reloader"),
		)
	})

	Describe("of removal", func() {
		It("shows what the brake would hold", func(ctx SpecContext) {
			onHub(ctx, clusters(11, "env: prod"), profile("web", deploys("web")), source("web", settings("web", "one")))
			Expect(plan(ctx, profile("web", "clusterSelector: env=prdo", deploys("web")))).To(And(
				HaveField("Summary.Held", 11), say("it selects no cluster", "Withdrawn from 11 clusters", "Held: by the brake", "11 of 11")))
			Expect(plan(ctx, clusters(10, "env: dev")).Summary).To(And(HaveField("Lose", 10), HaveField("Held", 0)))
			Expect(planDeletion(ctx, "clusterprofile/web").Summary).To(And(HaveField("Lose", 11), HaveField("Held", 0)))
		})

		It("shows what protection would hold", func(ctx SpecContext) {
			onHub(ctx, cluster("a", "env: prod"), profile("web", deploys("web"), "removal: {protected: true}"), source("web", settings("a", "one"), settings("b", "one")))
			Expect(planDeletion(ctx, "clusterprofile/web")).To(say("Held: the profile is protected"))
			Expect(plan(ctx, source("web", settings("a", "one")))).To(say("Held: the profile is protected", "- ConfigMap default/b"))
			Expect(plan(ctx, source("web", settings("a", "two"), settings("b", "one"))).Summary).To(And(HaveField("Change", 1), HaveField("Held", 0)))
		})

		It("tells what is deleted from what stays", func(ctx SpecContext) {
			onHub(ctx, cluster("a", "env: prod"), profile("web", installs("web", "1.0.0", "")))
			Expect(planDeletion(ctx, "clusterprofile/web")).To(say("- release web/web", "- Deployment web/web", "= CustomResourceDefinition widgets.example.com"))
			Expect(plan(ctx, profile("web", "clusterSelector: env=dev, stopMatchingBehavior: LeavePolicies"))).To(say("= release web/web: left running"))
			Expect(plan(ctx, profile("web", installs("web", "1.0.0", "", "helmChartAction: Uninstall")))).To(say("- release web/web\n", "- Deployment web/web"))
			Expect(plan(ctx, profile("web"), profile("heir", installs("web", "1.1.0", "")))).To(And(
				HaveField("HasTrouble()", false), say("= release web/web: handed over to ClusterProfile/heir", "= Deployment web/web: handed over")))
		})
	})

	Describe("of conflicts", func() {
		BeforeEach(func(ctx SpecContext) {
			onHub(ctx, cluster("a", "env: prod"), profile("first", deploys("web"), installs("web", "1.0.0", "")),
				source("web", "{apiVersion: v1, kind: Namespace, metadata: {name: shared}}", settings("web", "one")))
		})

		It("names the winner and the object", func(ctx SpecContext) {
			Expect(plan(ctx, profile("second", deploys("web"), installs("web", "1.1.0", ""))).Profiles[0].Groups[0].Conflicts).To(ConsistOf(
				"ConfigMap default/web: ClusterProfile/first (Resources) keeps it, and ClusterProfile/second (Resources) fails",
				"release web/web: ClusterProfile/first (Helm) keeps it, and ClusterProfile/second (Helm) fails"))
			Expect(plan(ctx, profile("second", deploys("web"), "tier: 1"))).To(say("ClusterProfile/second (Resources) takes it over"))
		})

		It("lets only a protected profile take from a protected one", func(ctx SpecContext) {
			const protected = "removal: {protected: true}"
			onHub(ctx, profile("second", deploys("own"), protected), source("own", settings("own", "one")))
			Expect(plan(ctx, profile("third", deploys("own"), "tier: 1"))).To(say("ClusterProfile/second (Resources) keeps it"))
			Expect(plan(ctx, profile("third", deploys("own"), "tier: 1", protected))).To(say("ClusterProfile/third (Resources) takes it over"))
		})

		It("lets no tier take an object out of a release", func(ctx SpecContext) {
			Expect(plan(ctx, profile("second", deploys("own"), "tier: 1"), source("own", "{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: web, name: web}}"))).To(
				say("Deployment web/web: ClusterProfile/first (Helm) keeps it"))
		})

		It("lets no tier take an object into a release", func(ctx SpecContext) {
			onHub(ctx, profile("second", deploys("own")), source("own", "{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: web, name: other}}"))
			other := strings.Replace(installs("web", "1.0.0", ""), "releaseName: web", "releaseName: other", 1)
			Expect(plan(ctx, profile("third", other, "tier: 1"))).To(say("Deployment web/other: ClusterProfile/second (Resources) keeps it"))
		})

		It("leaves out those that are there already, until the winner changes", func(ctx SpecContext) {
			onHub(ctx, profile("second", deploys("web"), "tier: 200"))
			Expect(plan(ctx, profile("second", deploys("web"), "tier: 150")).Summary).To(And(HaveField("Change", 1), HaveField("Conflict", 0)))
			Expect(plan(ctx, profile("second", deploys("web"), "tier: 50")).Summary).To(HaveField("Conflict", 1))
		})

		It("says so when another profile cannot be rendered", func(ctx SpecContext) {
			onHub(ctx, profile("broken", deploys("absent")))
			Expect(plan(ctx, profile("second", deploys("own")), source("own", settings("own", "one")))).To(say("does not render here: ClusterProfile/broken"))
		})
	})
})
