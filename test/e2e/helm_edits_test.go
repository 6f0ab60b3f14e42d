package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/repository"
)

var _ = Describe("A patched chart", func() {
	setting := func(name, value string) string {
		return `patches: [{target: {kind: ConfigMap, name: "` + name + `"}, patch: '[{"op": "replace", "path": "/data/value", "value": "` + value + `"}]'}]`
	}

	It("is stored as patched, hooks included unless it says nohooks", func() {
		hooked := publish(chart("hooked", "1.0.0", settings("{{ .Release.Name }}", "chart"),
			amended(settings(`"{{ .Release.Name }}-hook"`, "chart"), "annotations: {helm.sh/hook: pre-install}")))
		var releases []string
		for _, strategy := range []string{"combined", "separate", "nohooks"} {
			releases = append(releases, release(strategy, hooked, "options: {postRenderStrategy: "+strategy+"}"))
		}
		provisioned("web", helmCharts(releases...), setting(".*", "patched"), "extraLabels: {team: net}")

		for _, name := range []string{"combined", "combined-hook", "separate", "separate-hook", "nohooks"} {
			Expect(alpha.configMap(name).value()).To(Equal("patched"), name)
			Expect(alpha.configMap(name).field("metadata.labels.team")).To(Equal("net"), name)
		}
		Expect(alpha.configMap("nohooks-hook").value()).To(Equal("chart"))
		Expect(alpha.helm("get manifest combined -n $ID")).To(mention("# Source: hooked/templates/all.yaml", "value: patched"))
		Expect(alpha.helm("get hooks combined -n $ID")).To(mention("value: patched"))
	})

	It("is upgraded only by the patches that change it", func() {
		random := publish(chart("random", "1.0.0", settings("{{ .Release.Name }}", "{{ randAlphaNum 9 }}")))
		both := helmCharts(release("aimed", publish(echoChart("1.0.0"))), release("spared", random))
		p := provisioned("web", both)

		p.update(both, setting("aimed", "patched"))
		Expect(alpha.configMap("aimed").value()).To(Equal("patched"))
		p.update(both, setting("aimed|other", "patched"))
		Expect(alpha.revisions()).To(ConsistOf("aimed.v1 superseded", "aimed.v2 deployed", "spared.v1 deployed"))

		p.update(both)
		Expect(alpha.configMap("aimed").value()).To(Equal("default"))
		Expect(alpha.revisions()).To(ConsistOf("aimed.v2 superseded", "aimed.v3 deployed", "spared.v1 deployed"))
	})

	It("is adopted with no revision if it was patched to the same effect", func() {
		echo := publish(echoChart("1.0.0"))
		for _, name := range []string{"alike", "other"} {
			alpha.helm("install " + name + " " + saved("chart.tgz", echo.Archive()) + " -n $ID --post-renderer sed --post-renderer-args s/default/" + name + "/")
		}

		provisioned("web", helmCharts(release("alike", echo), release("other", echo)), setting(".*", "alike"))
		Expect(alpha.revisions()).To(ConsistOf("alike.v1 deployed", "other.v1 superseded", "other.v2 deployed"))
		Expect(alpha.configMap("other").value()).To(Equal("alike"))
	})

	It("is left as it runs by a patch that does not fit", func() {
		web := helmCharts(release("web", publish(echoChart("1.0.0"))))
		p := provisioned("web", web)

		p.edit(web, `patches: [{target: {kind: ConfigMap}, patch: '[{"op": "add", "path": "/no/such/field", "value": 1}]'}]`)
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("patches[0]", "/no/such/field"))
		Expect(alpha.revisions()).To(ConsistOf("web.v1 deployed"))
	})
})

var _ = Describe("A chart with subcharts, CRDs, a schema and hooks", func() {
	umbrella := func() repository.Chart {
		return repository.Chart{Name: "umbrella", Version: "1.0.0", Files: expanded(files{
			"Chart.yaml": `
				apiVersion: v2
				name: umbrella
				version: 1.0.0
				dependencies:
				- {name: part, version: 1.0.0, alias: front, import-values: [{child: exported, parent: imported}]}
				- {name: part, version: 1.0.0, alias: back, condition: back.enabled}
				- {name: operator, version: 1.0.0}`,
			"values.yaml":                       "global: {zone: none}\nreplicas: 1\nback: {enabled: true}",
			"values.schema.json":                `{"properties": {"replicas": {"type": "integer", "minimum": 1}}}`,
			"templates/_names.tpl":              `{{ define "umbrella.name" }}{{ .Release.Name }}-{{ .Chart.Name }}{{ end }}`,
			"templates/NOTES.txt":               "The umbrella is open.",
			"templates/all.yaml":                documents("# A comment.\n"+settings(`{{ include "umbrella.name" . }}`, "{{ .Values.imported.port }} {{ .Values.replicas }}"), widget("first")),
			"templates/hooks.yaml":              documents(hook("migrate", "pre-install,pre-upgrade"), hook("check", "test")),
			"charts/part/Chart.yaml":            "apiVersion: v2\nname: part\nversion: 1.0.0",
			"charts/part/values.yaml":           "exported: {port: 8080}",
			"charts/part/templates/NOTES.txt":   "The part is in place.",
			"charts/part/templates/config.yaml": settings("{{ .Chart.Name }}", "{{ .Values.global.zone }}"),
			"charts/operator/Chart.yaml":        "apiVersion: v2\nname: operator\nversion: 1.0.0",
			"charts/operator/crds/widgets.yaml": widgetCRD,
		})}
	}

	It("is stored line for line as the helm command stores it, and adopted from that command as it is", func() {
		const given = "global: {zone: eu}\nreplicas: 3\nback: {enabled: false}\n"
		source := publish(umbrella())
		beta.helm("install web " + saved("chart.tgz", source.Archive()) + " -n $ID -f " + saved("values.yaml", []byte(given)))

		choose(alpha, beta)
		p := clusterProfile("web", helmCharts(release("web", source, values(given), "options: {runTests: true}")))
		p.awaitReadyOn(2)
		for _, part := range []string{"manifest", "hooks", "notes", "values --all"} {
			Expect(alpha.helm("get " + part + " web -n $ID")).To(Equal(beta.helm("get " + part + " web -n $ID")))
		}
		Expect(alpha.configMaps()).To(ConsistOf("web-umbrella", "front"))
		Expect(alpha.configMap("web-umbrella").value()).To(Equal("8080 3"))
		Expect(beta.revisions()).To(ConsistOf("web.v1 deployed"))
		Expect(alpha.jobs()).To(ConsistOf("migrate", "check"))
		Expect(beta.jobs()).To(ConsistOf("migrate"), "tests follow only an install or upgrade")
	})

	It("refuses values that its schema does not allow, unless skipSchemaValidation is set", func() {
		source := publish(umbrella())
		choose(alpha)
		p := clusterProfile("web", helmCharts(release("web", source, values("replicas: 0"))))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("replicas", "minimum"))
		Expect(alpha.revisions()).To(BeEmpty())

		p.update(helmCharts(release("web", source, values("replicas: 0"), "options: {skipSchemaValidation: true, upgradeOptions: {subNotes: true}}")))
		Expect(alpha.helm("get notes web -n $ID")).To(mention("The umbrella is open.", "The part is in place."))
	})
})
