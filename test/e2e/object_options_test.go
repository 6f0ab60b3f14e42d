package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("The options of a reference", func() {
	const resources = configv1.FeatureResources
	put := func(source string, manifests ...string) {
		putConfigMap(source, files{"all.yaml": documents(manifests...)})
	}
	frozen := func(name, value string) string { return settings(name, value) + "\nimmutable: true" }

	Describe("force", func() {
		It("recreates an object whose immutable field changes, and waits for the old one's finalizers", func() {
			put("web", frozen("web", "one"))
			p := provisioned("web", policyRefs(fromConfigMap("web")))
			web := alpha.configMap("web")
			uid := web.uid()

			put("web", frozen("web", "two"))
			Eventually(p.feature(alpha, resources)).Should(failWith("immutable"))
			Expect(web.uid()).To(Equal(uid))

			web.patch("metadata: {finalizers: [example.com/hold]}")
			p.edit(policyRefs(fromConfigMap("web", "force: true")))
			Eventually(p.feature(alpha, resources)).Should(beAwaiting("ConfigMap $ID/web"))
			web.patch("metadata: {finalizers: null}")
			p.awaitReady()
			Expect(web.value()).To(Equal("two"))
			Expect(web.uid()).NotTo(Equal(uid))

			p.update(deliver(resources, "web", amended(frozen("web", "three"), "annotations: {projectsveltos.io/forceRecreate: ok}")))
			Expect(web.value()).To(Equal("three"))
		})

		It("keeps an object whose replacement is not valid", func() {
			service := func(ports string) string {
				return "{apiVersion: v1, kind: Service, metadata: {namespace: $ID, name: web}, spec: {ports: [" + ports + "]}}"
			}
			put("web", service("{port: 80}"))
			p := provisioned("web", policyRefs(fromConfigMap("web", "force: true")))
			web := alpha.object("v1", "Service", id, "web")
			uid := web.uid()

			put("web", service(""))
			Eventually(p.feature(alpha, resources)).Should(failWith("not recreated", "spec.ports: Required value"))
			Expect(web.uid()).To(Equal(uid))
		})

		It("recreates a bound volume claim only if the claim itself opts in", func() {
			claim := func(class string) string {
				return `
					apiVersion: v1
					kind: PersistentVolumeClaim
					metadata: {namespace: $ID, name: data}
					spec: {storageClassName: ` + class + `, volumeName: $ID, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`
			}
			put("data", claim("slow"))
			p := provisioned("data", policyRefs(fromConfigMap("data", "force: true")))
			data := alpha.object("v1", "PersistentVolumeClaim", id, "data")
			data.patch("metadata: {finalizers: null}")
			alpha.kubectl(`patch pvc data -n $ID --subresource=status --type=merge -p {"status":{"phase":"Bound"}}`)

			put("data", claim("fast"))
			Eventually(p.feature(alpha, resources)).Should(failWith("not recreated", "capstan.dev/deletion-policy: Delete"))
			Expect(data.exists()).To(BeTrue())

			put("data", amended(claim("fast"), "annotations: {capstan.dev/deletion-policy: Delete}"))
			Eventually(data.field).WithArguments("spec.storageClassName").Should(Equal("fast"))
			data.patch("metadata: {finalizers: null}")
		})
	})

	It("skipNamespaceCreation fails until someone else has made the namespace", func() {
		put("web", amended(settings("web", "one"), "namespace: $ID-new"))
		choose(alpha)
		p := clusterProfile("web", policyRefs(fromConfigMap("web", "skipNamespaceCreation: true")))
		Eventually(p.feature(alpha, resources)).Should(failWith("$ID-new", "not found"))
		Expect(alpha.namespace("$ID-new").exists()).To(BeFalse())

		alpha.apply(namespace("$ID-new"))
		p.awaitReadyOn(1)
	})

	It("subresources applies the status of the objects that have one, and names a misspelt one", func() {
		putWith := func(subresources string) {
			putSource("ConfigMap", "web", "annotations: {projectsveltos.io/subresources: "+subresources+"}", map[string]any{"data": expanded(files{
				"all.yaml": documents(settings("web", "one"), `
					apiVersion: v1
					kind: Service
					metadata: {namespace: $ID, name: web}
					spec: {ports: [{port: 80}]}
					status: {conditions: [{type: Seeded, status: "True", reason: ByProfile, message: seeded, lastTransitionTime: "2030-01-02T15:04:05Z"}]}`),
			})})
		}
		putWith("status")
		p := provisioned("web", withDriftDetection, policyRefs(fromConfigMap("web")))
		Expect(alpha.object("v1", "Service", id, "web").field("status.conditions")).To(ConsistOf(HaveKeyWithValue("reason", "ByProfile")))

		putWith("statsu")
		Eventually(p.feature(alpha, resources)).Should(failWith(`subresource "statsu"`))
	})

	It("tier settles which reference's object is deployed, within a feature and across two", func() {
		put("base", settings("web", "base"))
		put("site", settings("web", "site"))
		p := provisioned("web", policyRefs(fromConfigMap("base"), fromConfigMap("site", "tier: 50")))
		web := alpha.configMap("web")
		uid := web.uid()
		Expect(web.value()).To(Equal("site"))

		p.edit(policyRefs(fromConfigMap("base"), fromConfigMap("site")))
		Eventually(p.feature(alpha, resources)).Should(failWith("$ID/site", "$ID/base", "same tier"))
		Expect(web.value()).To(Equal("site"))

		p.update(policyRefs(fromConfigMap("base")))
		putKustomization("built", files{"kustomization.yaml": "resources: [all.yaml]", "all.yaml": settings("web", "built")})
		p.edit(policyRefs(fromConfigMap("base")), kustomizationRefs(fromConfigMap("built", "tier: 50")))
		Eventually(web.value).Should(Equal("built"))
		Eventually(p.feature(alpha, resources)).Should(failWith("ConfigMap $ID/web", "Kustomize"))
		Expect(web.uid()).To(Equal(uid))
	})
})

var _ = Describe("A feature's objects", func() {
	const resources = configv1.FeatureResources

	It("are applied past a refused one with continueOnError, and none is pruned", func() {
		p := provisioned("web", deliver(resources, "web", settings("dropped", "one")))
		broken := deliver(resources, "web", settings("Not_Valid", "one"), settings("later", "one"), deployment("refused", -1))
		p.edit(broken)
		Eventually(p.feature(alpha, resources)).Should(failWith("Not_Valid"))
		Expect(alpha.configMaps()).To(ConsistOf("dropped"))

		p.edit(broken, "continueOnError: true")
		Eventually(p.feature(alpha, resources)).Should(failWith("Not_Valid", "Deployment $ID/refused"))
		Expect(alpha.configMaps()).To(ConsistOf("dropped", "later"))
	})

	It("are applied past a conflict with continueOnConflict, which names the winner and each object", func() {
		first := provisioned("first", deliver(resources, "first", settings("a", "first"), settings("b", "first")))
		wanted := deliver(resources, "second", settings("a", "second"), settings("b", "second"), settings("c", "second"))
		second := clusterProfile("second", wanted)
		Eventually(second.feature(alpha, resources)).Should(And(
			failWith("ConfigMap $ID/a", "ConfigMap $ID/b", first.name), HaveField("FailureReason", "Conflict")))
		Expect(alpha.configMaps()).To(ConsistOf("a", "b"))

		second.edit(wanted, "continueOnConflict: true")
		Eventually(alpha.configMap("c").value).Should(Equal("second"))
		Eventually(second.feature(alpha, resources)).Should(failWith("ConfigMap $ID/a", first.name))
		Expect(alpha.configMap("a").value()).To(Equal("first"))

		uid := alpha.configMap("a").uid()
		first.delete()
		second.awaitReady()
		Expect(alpha.configMap("a").value()).To(Equal("second"))
		Expect(alpha.configMap("a").uid()).To(Equal(uid))
	})

	It("are applied again on a retrigger, even those whose drift is only reported", func() {
		p := provisioned("web", withDriftDetection, "driftPolicy: Report", deliver(resources, "web", settings("web", "one")))
		alpha.configMap("web").meddle()
		Eventually(p.feature(alpha, resources)).Should(HaveField("Drift", HaveLen(1)))

		summary := p.summary(alpha)
		hub.object(configv1.GroupVersion.String(), "ClusterSummary", summary.Namespace, summary.Name).
			patch("metadata: {annotations: {projectsveltos.io/retrigger: now}}")
		Eventually(alpha.configMap("web").value).Should(Equal("one"))
		Eventually(p.feature(alpha, resources)).Should(And(beProvisioned(), HaveField("Drift", BeEmpty())))
	})

	It("stay in place when one moves to another profile, whichever edit comes first", func() {
		moving := settings("moving", "one")
		first := provisioned("first", deliver(resources, "first", moving, settings("first", "one")))
		uid := alpha.configMap("moving").uid()

		second := clusterProfile("second", deliver(resources, "second", settings("moving", "two")))
		first.update(deliver(resources, "first", settings("first", "one")))
		second.awaitReady()
		Expect(alpha.configMap("moving").value()).To(Equal("two"))

		// Back again, and this time the old profile goes at once.
		first.edit(deliver(resources, "first", moving, settings("first", "one")))
		second.delete()
		first.awaitReady()
		Expect(alpha.configMap("moving").value()).To(Equal("one"))
		Expect(alpha.configMap("moving").uid()).To(Equal(uid))
	})

	It("stay in place when their profile is renamed by leaving and adopting", func() {
		content := deliver(resources, "web", settings("web", "one"), deployment("web", 1))
		old := provisioned("old", content, "stopMatchingBehavior: LeavePolicies")
		uid, generation := alpha.deployment("web").uid(), alpha.deployment("web").read().GetGeneration()

		old.delete()
		renamed := provisioned("new", content)
		Expect(alpha.deployment("web").uid()).To(Equal(uid))
		Expect(alpha.deployment("web").read().GetGeneration()).To(Equal(generation))

		renamed.update(deliver(resources, "web", settings("web", "two"), deployment("web", 1)))
		Expect(alpha.configMap("web").value()).To(Equal("two"))
	})

	It("show no value in an error that a template took from a Secret", func() {
		const secret = "Sw0rdf1sh_and_more"
		putCredentials("database", files{"password": secret})
		putTemplate("web", files{"all.yaml": `
			apiVersion: v1
			kind: Service
			metadata: {namespace: $ID, name: web}
			spec: {ports: [{port: 80, name: '{{ (getResource "database").data.password | b64dec }}'}]}`})
		choose(alpha)
		p := clusterProfile("web", policyRefs(fromConfigMap("web")),
			"templateResourceRefs: [{identifier: database, resource: {apiVersion: v1, kind: Secret, namespace: $ID, name: database}}]")
		Eventually(p.feature(alpha, resources)).Should(failWith("spec.ports[0].name", "***"))
		Expect(p.everythingSaid()).NotTo(ContainSubstring(secret))
	})
})
