package e2e

import (
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/repository"
)

type files = repository.Files

// Manifests, all for the spec's namespace.

func documents(manifests ...string) string {
	return text(strings.Join(manifests, "\n---\n"))
}

// amended returns a manifest with its metadata added to. It must be YAML as it stands, before any template is expanded.
func amended(manifest, metadata string) string {
	GinkgoHelper()
	whole := merged(manifest)
	whole["metadata"] = merged(asJSON(whole["metadata"]), metadata)
	return string(succeeding(yaml.Marshal(whole)))
}

func asJSON(value any) string {
	GinkgoHelper()
	return string(succeeding(json.Marshal(value)))
}

// settings is a ConfigMap. The value may be a template action.
func settings(name, value string) string {
	return fmt.Sprintf(`
		apiVersion: v1
		kind: ConfigMap
		metadata:
		  namespace: $ID
		  name: %s
		data:
		  value: '%s'`, name, value)
}

func deployment(name string, replicas int) string {
	return deploymentWithoutReplicas(name) + fmt.Sprint("\n  replicas: ", replicas)
}

func deploymentWithoutReplicas(name string) string {
	return fmt.Sprintf(`
		apiVersion: apps/v1
		kind: Deployment
		metadata:
		  namespace: $ID
		  name: %s
		spec:
		  selector: {matchLabels: {app: example}}
		  template:
		    metadata: {labels: {app: example}}
		    spec: {containers: [{name: main, image: registry.example.com/app}]}`, name)
}

func job(name string) string {
	return fmt.Sprintf(`
		apiVersion: batch/v1
		kind: Job
		metadata: {namespace: $ID, name: '%s'}
		spec:
		  template:
		    spec: {restartPolicy: Never, containers: [{name: main, image: registry.example.com/task}]}`, name)
}

// hook is a Job that Helm runs at the given events.
func hook(name, events string) string {
	return amended(job(name), `annotations: {helm.sh/hook: "`+events+`"}`)
}

func namespace(name string) string {
	return "apiVersion: v1\nkind: Namespace\nmetadata: {name: " + name + "}"
}

const widgetCRD = `
	apiVersion: apiextensions.k8s.io/v1
	kind: CustomResourceDefinition
	metadata: {name: widgets.$ID.example.com}
	spec:
	  group: $ID.example.com
	  names: {kind: Widget, plural: widgets}
	  scope: Namespaced
	  versions:
	  - name: v1
	    served: true
	    storage: true
	    schema:
	      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}`

func widget(name string) string {
	return "apiVersion: $ID.example.com/v1\nkind: Widget\nmetadata: {namespace: $ID, name: " + name + "}"
}

// Sources, in the spec's namespace on the hub. Each call creates or replaces one.

func expanded(content files) files {
	result := files{}
	for name, written := range content {
		result[name] = text(written)
	}
	return result
}

func putSource(kind, name, metadata string, fields map[string]any) {
	GinkgoHelper()
	fields["apiVersion"], fields["kind"] = "v1", kind
	fields["metadata"] = merged("{namespace: $ID, name: "+name+"}", metadata)
	Expect(hub.tryApply(merged(asJSON(fields)))).To(Succeed())
}

func putConfigMap(name string, data files) {
	GinkgoHelper()
	putSource("ConfigMap", name, "", map[string]any{"data": expanded(data)})
}

func putTemplate(name string, data files) {
	GinkgoHelper()
	putSource("ConfigMap", name, "annotations: {projectsveltos.io/template: ok}", map[string]any{"data": expanded(data)})
}

// putSecret makes a Secret of the type that may be used as content.
func putSecret(name string, data files) {
	GinkgoHelper()
	putSource("Secret", name, "", map[string]any{"type": configv1.ContentSecretType, "stringData": expanded(data)})
}

// putCredentials makes a Secret of no special type.
func putCredentials(name string, data files) {
	GinkgoHelper()
	putSource("Secret", name, "", map[string]any{"stringData": expanded(data)})
}

func tarball(tree files) map[string][]byte {
	return map[string][]byte{"kustomize.tar.gz": expanded(tree).Tarball()}
}

func putKustomization(name string, tree files) {
	GinkgoHelper()
	putSource("ConfigMap", name, "", map[string]any{"binaryData": tarball(tree)})
}

// chart is a chart of one template. More files can be added to the result.
func chart(name, version string, templates ...string) repository.Chart {
	return repository.Chart{Name: name, Version: version, Files: files{"templates/all.yaml": documents(templates...)}}
}

// echoChart puts its value "value", and its version, in a ConfigMap named after the release.
func echoChart(version string) repository.Chart {
	echo := chart("echo", version, settings("{{ .Release.Name }}", "{{ .Values.value }}")+"\n  version: {{ .Chart.Version }}")
	echo.Files["values.yaml"] = "value: default"
	return echo
}

// publish adds a chart to the spec's repository.
func publish(published repository.Chart) repository.Chart {
	charts.Add(published)
	return published
}

// Fragments of a profile's spec.

func reference(kind, name string, more ...string) string {
	return asJSON(merged(append([]string{"{kind: " + kind + ", namespace: $ID, name: " + name + "}"}, more...)...))
}

func fromConfigMap(name string, more ...string) string { return reference("ConfigMap", name, more...) }
func fromSecret(name string, more ...string) string    { return reference("Secret", name, more...) }

func listOf(field string, entries []string) string {
	return field + ": [" + strings.Join(entries, ", ") + "]"
}

func policyRefs(entries ...string) string        { return listOf("policyRefs", entries) }
func kustomizationRefs(entries ...string) string { return listOf("kustomizationRefs", entries) }
func helmCharts(entries ...string) string        { return listOf("helmCharts", entries) }
func valuesFrom(entries ...string) string        { return listOf("valuesFrom", entries) }

// release is an entry of helmCharts, for a chart in the spec's repository.
func release(name string, source repository.Chart, more ...string) string {
	return asJSON(merged(append([]string{fmt.Sprintf(`
		repositoryURL: %s
		repositoryName: example
		chartName: example/%s
		chartVersion: %q
		releaseName: %s
		releaseNamespace: $ID`, charts.URL(), source.Name, source.Version, name)}, more...)...))
}

func values(document string) string {
	return "values: " + asJSON(text(document))
}

// deliver returns the fragment that deploys manifests by the given feature, as
// a release of that name if by Helm. Every call makes a new source or chart
// version, so that what follows from it is an edit to the profile's spec.
func deliver(feature configv1.FeatureID, name string, manifests ...string) string {
	GinkgoHelper()
	deliveries++
	source := fmt.Sprintf("%s-%d", name, deliveries)
	switch feature {
	case configv1.FeatureHelm:
		return helmCharts(release(name, publish(chart(name, fmt.Sprint("1.0.", deliveries), manifests...))))
	case configv1.FeatureKustomize:
		putKustomization(source, files{"kustomization.yaml": "resources: [all.yaml]", "all.yaml": documents(manifests...)})
		return kustomizationRefs(fromConfigMap(source))
	default:
		putConfigMap(source, files{"all.yaml": documents(manifests...)})
		return policyRefs(fromConfigMap(source))
	}
}

// deliverByAll returns fragments that use all three features, each for the
// manifests that it gets for its own name: "resources", "kustomize" or "helm".
func deliverByAll(manifests func(name string) string) string {
	GinkgoHelper()
	var fragments []string
	for _, feature := range allFeatures() {
		name := strings.ToLower(string(feature))
		fragments = append(fragments, deliver(feature, name, manifests(name)))
	}
	return strings.Join(fragments, "\n")
}

// settingsOf is the simplest argument for deliverByAll.
func settingsOf(value string) func(string) string {
	return func(name string) string { return settings(name, value) }
}

func featureNames() []string {
	return []string{"resources", "kustomize", "helm"}
}
