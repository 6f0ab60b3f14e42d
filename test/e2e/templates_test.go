package e2e

import (
	"encoding/base64"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

var _ = Describe("Templates", func() {
	offering := func(kind, name string) string {
		return listOf("templateResourceRefs", []string{
			asJSON(merged("identifier: it", "resource: {kind: "+kind+", namespace: $ID, name: "+name+"}")),
		})
	}

	It("render again in every feature when a hub object that they read changes, and keep the last state while it is missing", func() {
		const read = `{{ (getResource "it").data.value }}`
		hub.apply(settings("site", "one"))
		putTemplate("plain", files{"all.yaml": settings("resources", read)})
		putKustomization("tree", files{"kustomization.yaml": "resources: [all.yaml]", "all.yaml": settings("kustomize", "{{ .Site }}")})
		p := provisioned("web", offering("ConfigMap", "site"),
			policyRefs(fromConfigMap("plain")),
			kustomizationRefs(fromConfigMap("tree", "values: {Site: '"+read+"'}")),
			helmCharts(release("helm", publish(echoChart("1.0.0")), values("value: "+read))))
		deployed := func() (all []string) {
			for _, name := range featureNames() {
				all = append(all, alpha.configMap(name).value())
			}
			return all
		}
		Expect(deployed()).To(HaveEach("one"))

		hub.configMap("site").delete()
		for _, feature := range allFeatures() {
			Eventually(p.feature(alpha, feature)).Should(failWith("templateResourceRefs", "ConfigMap $ID/site does not exist"))
		}
		Expect(deployed()).To(HaveEach("one"))

		hub.apply(settings("site", "two"))
		Eventually(deployed).Should(HaveEach("two"))
	})

	It("render a policyRef and a chart's version again when a label of the cluster changes", func() {
		const label = `{{ index .Cluster.metadata.labels "$ID" }}`
		publish(echoChart("2.0.0"))
		putTemplate("plain", files{"all.yaml": settings("resources", label)})
		alpha.label("1.0.0")
		clusterProfile("web", alpha.byName(), policyRefs(fromConfigMap("plain")),
			helmCharts(release("helm", publish(echoChart("1.0.0")), "chartVersion: '"+label+"'"))).awaitReadyOn(1)

		alpha.label("2.0.0")
		Eventually(alpha.configMap("resources").value).Should(Equal("2.0.0"))
		Eventually(alpha.configMap("helm").field).WithArguments("data.version").Should(Equal("2.0.0"))
	})

	It("copy a Secret to the cluster, and follow it", func() {
		putCredentials("login", files{"password": "first"})
		putTemplate("copy", files{"all.yaml": `{{ setField "it" "metadata.name" "copied" }}`})
		provisioned("web", offering("Secret", "login"), policyRefs(fromConfigMap("copy")))

		putCredentials("login", files{"password": "second"})
		Eventually(alpha.secret("copied").field).WithArguments("data.password").Should(Equal(base64.StdEncoding.EncodeToString([]byte("second"))))
	})

	It("keep every digit of a number, in values, patches and manifests", func() {
		const numbers = "{million: 2500000, account: 123456789012, odd: 9007199254740993}"
		alpha.apply(widgetCRD)
		hub.apply(settings("numbers", numbers))
		putTemplate("plain", files{"all.yaml": widget("web") + "\nspec: {{ getField \"it\" \"data.value\" | fromYaml | toJson }}"})
		echo := publish(chart("echo", "1.0.0", settings("{{ .Release.Name }}", "{{ .Values.million }} {{ .Values.account }} {{ .Values.odd | int64 }}")))
		provisioned("web", offering("ConfigMap", "numbers"), policyRefs(fromConfigMap("plain")), helmCharts(release("web", echo, values(numbers))),
			`patches: [{target: {kind: Widget}, patch: "spec: {patched: 9007199254740995}"}]`)

		Expect(asJSON(alpha.widget("web").field("spec"))).To(Equal(`{"account":123456789012,"million":2500000,"odd":9007199254740993,"patched":9007199254740995}`))
		byHand := alpha.helm("template web echo --repo " + charts.URL() + " --values " + saved("values.yaml", []byte(numbers)))
		Expect(byHand).To(mention("value: '" + alpha.configMap("web").value() + "'"))
	})

	It("keep what they took from a Secret out of status, Events and logs when the cluster refuses it", func() {
		const decoded = `{{ getField "it" "data.password" | b64dec | upper }}`
		refused := func(value string) string {
			return "apiVersion: v1\nkind: ConfigMap\nmetadata: {namespace: $ID, name: refused, labels: {password: '" + value + "'}}"
		}
		putCredentials("login", files{"password": "hunter2 $ID!"})
		putTemplate("plain", files{"all.yaml": refused(decoded)})
		putKustomization("tree", files{"kustomization.yaml": "{resources: [all.yaml], nameSuffix: -built}", "all.yaml": refused("{{ .Password }}")})
		choose(alpha)
		p := clusterProfile("web", offering("Secret", "login"),
			policyRefs(fromConfigMap("plain")),
			kustomizationRefs(fromConfigMap("tree", "values: {Password: '"+decoded+"'}")),
			helmCharts(release("web", publish(chart("web", "1.0.0", amended(settings("charted", ""), "labels: {password: '{{ .Values.password }}'}"))), values("password: "+decoded))))

		for _, feature := range allFeatures() {
			Eventually(p.feature(alpha, feature)).Should(failWith("metadata.labels", "***"))
		}
		Expect(p.everythingSaid()).NotTo(MatchRegexp("(?i)hunter2 " + id))
	})

	It("fail with a message when they ask for the environment", func() {
		putTemplate("plain", files{"all.yaml": settings("web", `{{ env "HOME" }}`)})
		choose(alpha)
		p := clusterProfile("web", policyRefs(fromConfigMap("plain")))
		Eventually(p.feature(alpha, configv1.FeatureResources)).Should(failWith("$ID/plain", "line 7", "cannot read the environment"))
	})

	It("have a counterpart in Lua, whose endless loop fails its feature and removes nothing", func() {
		putScript := func(body string) {
			GinkgoHelper()
			putSource("ConfigMap", "script", "annotations: {projectsveltos.io/lua: ok}", map[string]any{"data": expanded(files{"all.lua": "function evaluate()\n" + body + "\nend"})})
		}
		hub.apply(settings("site", "one"))
		putScript(`
			local site = getResource(resources, "it")
			site.metadata = {namespace = "$ID", name = "scripted"}
			return {resources = require("json").encode(site)}`)
		p := provisioned("web", offering("ConfigMap", "site"), policyRefs(fromConfigMap("script")))

		hub.apply(settings("site", "two"))
		Eventually(alpha.configMap("scripted").value).Should(Equal("two"))

		putScript("while true do end")
		Eventually(p.feature(alpha, configv1.FeatureResources)).Should(failWith("$ID/script", "all.lua", "over the limit"))
		Expect(alpha.configMap("scripted").value()).To(Equal("two"))
	})
})

var _ = Describe("Patches", func() {
	scaled := func(replicas string) files {
		return files{"scale": "target: {kind: Deployment}\npatch: '[{op: replace, path: /spec/replicas, value: " + replicas + "}]'"}
	}
	everyDeployment := func(read func(object) any) func() []any {
		return func() (all []any) {
			for _, name := range featureNames() {
				all = append(all, read(alpha.deployment(name)))
			}
			return all
		}
	}
	replicas := everyDeployment(func(o object) any { return int(o.replicas()) })

	It("act on all three features, follow their source, and are undone when they go", func() {
		content := deliverByAll(func(name string) string { return deployment(name, 1) })
		putConfigMap("patches", scaled("3"))
		p := provisioned("web", content, listOf("patchesFrom", []string{fromConfigMap("patches")}), `
			extraLabels: {team: platform}
			extraAnnotations: {note: extra}
			patches:
			- target: {kind: Deployment}
			  patch: |
			    spec: {replicas: 2, template: {spec: {containers: [{name: main, env: [{name: CLUSTER, value: {{ .Cluster.metadata.name }} }]}]}}}`)
		labels := everyDeployment(func(o object) any { return o.read().GetLabels() })
		containers := everyDeployment(func(o object) any { return asJSON(o.field("spec.template.spec.containers")) })
		Expect(replicas()).To(HaveEach(3))
		Expect(labels()).To(HaveEach(HaveKeyWithValue("team", "platform")))
		Expect(everyDeployment(func(o object) any { return o.field("metadata.annotations.note") })()).To(HaveEach("extra"))
		Expect(containers()).To(HaveEach(mention(`"value":"alpha"`, "registry.example.com/app")))

		putConfigMap("patches", scaled("4"))
		Eventually(replicas).Should(HaveEach(4))

		p.update(content)
		Expect(replicas()).To(HaveEach(1))
		Expect(labels()).To(HaveEach(Not(HaveKey("team"))))
		Expect(containers()).To(HaveEach(Not(mention("CLUSTER"))))
	})

	It("are never left out: without their source, a new revision is not deployed", func() {
		putConfigMap("patches", scaled("3"))
		from := listOf("patchesFrom", []string{fromConfigMap("patches")})
		p := provisioned("web", from, deliverByAll(func(name string) string { return deployment(name, 1) }))

		hub.configMap("patches").delete()
		p.edit(from, deliverByAll(func(name string) string { return deployment(name, 2) }))
		for _, feature := range allFeatures() {
			Eventually(p.feature(alpha, feature)).Should(failWith("patchesFrom", "$ID/patches does not exist"))
		}
		Expect(replicas()).To(HaveEach(3))
	})
})
