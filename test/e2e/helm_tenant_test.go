package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("A tenant's chart", func() {
	// asTenant creates a profile whose account may do anything in the spec's namespace, and nothing in $ID-private.
	asTenant := func(spec ...string) profile {
		GinkgoHelper()
		p := clusterProfile("tenant", selecting("nobody"))
		p.object().patch("metadata: {labels: {" + configv1.ServiceAccountNameLabel + ": team, " + configv1.ServiceAccountNamespaceLabel + ": $ID}}")
		p.edit(spec...)
		return p
	}
	private := func(manifest string) string { return amended(manifest, "namespace: $ID-private") }
	BeforeEach(func() {
		alpha.apply(namespace("$ID-private"), "{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: $ID, name: team}}", `
			apiVersion: rbac.authorization.k8s.io/v1
			kind: RoleBinding
			metadata: {namespace: $ID, name: team}
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
			subjects: [{kind: ServiceAccount, namespace: $ID, name: team}]`)
		choose(alpha)
	})

	It("can neither look up a Secret, run a hook nor put an object where its account cannot", func() {
		alpha.apply("{apiVersion: v1, kind: Secret, metadata: {namespace: $ID-private, name: keys}, stringData: {key: not-for-tenants}}")
		p := asTenant(deliver(configv1.FeatureHelm, "web", settings("web", `{{ (lookup "v1" "Secret" "$ID-private" "keys").data.key }}`)))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("lookup", "forbidden", "system:serviceaccount:$ID:team"))

		p.edit(deliver(configv1.FeatureHelm, "web", settings("web", "one"), private(settings("outside", "one"))))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("ConfigMap $ID-private/outside", "forbidden"))
		Expect(alpha.configMaps()).To(BeEmpty())

		p.edit(deliver(configv1.FeatureHelm, "web", settings("web", "one"), private(hook("escape", "pre-install"))))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("escape", "forbidden"))
		Expect(alpha.object("batch/v1", "Job", "$ID-private", "escape").exists()).To(BeFalse())

		p.update(deliver(configv1.FeatureHelm, "web", settings("web", "one"), hook("inside", "pre-install")))
		Expect(alpha.configMap("web").value()).To(Equal("one"))
		p.delete()
		Expect(alpha.revisions()).To(BeEmpty())
	})

	It("is left behind, and named, if its account may not run its pre-delete hook", func() {
		p := asTenant(helmCharts(
			release("within", publish(chart("within", "1.0.0", settings("within", "one"), hook("backup", "pre-delete")))),
			release("beyond", publish(chart("beyond", "1.0.0", settings("beyond", "one"), private(hook("backup", "pre-delete"))))),
		))
		p.awaitReadyOn(1)

		p.delete()
		Expect(alpha.revisions()).To(ConsistOf("beyond.v1 deployed"))
		Expect(alpha.configMaps()).To(ConsistOf("beyond"))
		Eventually(p.events("LeftBehind")).Should(ContainElement(mention("release $ID/beyond")))
	})

	It("is not reloaded for a Secret that its account may not read, and says so", func() {
		alpha.apply(`
			apiVersion: rbac.authorization.k8s.io/v1
			kind: Role
			metadata: {namespace: $ID-private, name: deployer}
			rules: [{apiGroups: [apps], resources: [deployments], verbs: ["*"]}]`, `
			apiVersion: rbac.authorization.k8s.io/v1
			kind: RoleBinding
			metadata: {namespace: $ID-private, name: deployer}
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: deployer}
			subjects: [{kind: ServiceAccount, namespace: $ID, name: team}]`)
		p := asTenant("reloader: true", deliver(configv1.FeatureHelm, "web", private(mounting("web", "secret: {secretName: keys}"))))

		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(And(
			beProvisioned(), HaveField("Awaiting", ConsistOf(mention("Deployment $ID-private/web", "reloader", "secrets", "forbidden")))))
	})

	It("neither takes over, uninstalls nor keeps from removal what its account has no right to", func() {
		const elsewhere = "releaseNamespace: $ID-private"
		cni := publish(chart("cni", "1.0.0", private(settings("cni", "admin"))))
		admin := provisioned("admin", helmCharts(release("cni", cni, elsewhere)))

		tenant := asTenant("tier: 1", "continueOnError: true", helmCharts(
			release("cni", cni, elsewhere, "helmChartAction: Uninstall"),
			release("thief", cni, "options: {installOptions: {takeOwnership: true}}"),
		))
		Eventually(tenant.feature(alpha, configv1.FeatureHelm)).Should(failWith("release $ID-private/cni", "ConfigMap $ID-private/cni", "forbidden"))
		Expect(tenant.feature(alpha, configv1.FeatureHelm)().FailureMessage).NotTo(mention(admin.name))
		Expect(alpha.helm("list --short -n $ID-private")).To(Equal("cni\n"))
		Expect(admin.feature(alpha, configv1.FeatureHelm)()).To(beProvisioned())

		admin.delete()
		Expect(alpha.helm("list --short --all -n $ID-private")).To(BeEmpty())
		Expect(alpha.object("v1", "ConfigMap", "$ID-private", "cni").exists()).To(BeFalse())
	})
})
