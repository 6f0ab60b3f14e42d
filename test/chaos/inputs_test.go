package chaos

import (
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/chaos/checker"
	"capstan.dev/capstan/test/repository"
)

// Each input puts the number of its edit on every object, as one of these annotations.
const (
	specMark    = "spec"
	sourceMark  = "source"
	valuesMark  = "values"
	chartMark   = "chart"
	releaseMark = "release"
)

const (
	widgetGroup = "chaos.example.com"
	widgetCRD   = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.` + widgetGroup + `}
spec:
  group: ` + widgetGroup + `
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
`
)

func isWidget(name string) bool { return strings.Contains(name, "widget") }

func manifest(namespace, name, annotations string) string {
	kind := "apiVersion: v1\nkind: ConfigMap"
	if isWidget(name) {
		kind = "apiVersion: " + widgetGroup + "/v1\nkind: Widget"
	}
	return fmt.Sprintf("---\n%s\nmetadata:\n  namespace: %s\n  name: %s\n  annotations: { %s }\n", kind, namespace, name, annotations)
}

// chartAt has one more object in every other version, and a hook, which keeps a release pending for longer.
func chartAt(version string) repository.Chart {
	object := func(suffix, annotations string) string {
		return manifest("{{ .Release.Namespace }}", "{{ .Release.Name }}-"+suffix, annotations)
	}
	marks := fmt.Sprintf(`%s: "{{ .Chart.Version }}", %s: "{{ .Values.inline }}", %s: "{{ .Values.source }}", %s: "{{ .Release.Name }}"`,
		chartMark, valuesMark, sourceMark, releaseMark)
	objects := object("first", marks) + object("second", marks) + object("widget", marks)
	if strings.HasSuffix(version, "1") {
		objects += object("optional", marks)
	}
	return repository.Chart{Name: "addon", Version: version, Files: repository.Files{
		"values.yaml":            "inline: 0\nsource: 0\n",
		"templates/objects.yaml": objects,
		"templates/hook.yaml":    object("hook", `helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: "before-hook-creation,hook-succeeded"`),
	}}
}

func sourceName(source checker.Source) string {
	return source.Profile + "-" + strings.ToLower(string(source.Feature))
}

// sourceData returns the one key of an edit's source. No two edits have the same content.
func sourceData(namespace string, e edit) (key string, content []byte) {
	var text string
	for _, name := range e.Source.Objects {
		text += manifest(namespace, name, fmt.Sprintf(`%s: "%d"`, sourceMark, e.Number))
	}
	if e.Source.Feature == checker.Helm {
		text = fmt.Sprintf("source: %d\n", e.Number)
	}
	if e.Source.Broken {
		text += "unclosed: [\n"
	}
	if e.Source.Feature == checker.Kustomize {
		return "kustomize.tar.gz", repository.Files{"kustomization.yaml": "resources: [objects.yaml]\n", "objects.yaml": text}.Tarball()
	}
	return "content.yaml", []byte(text)
}

func sourceObject(namespace string, e edit) client.Object {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: sourceName(*e.Source)}
	key, content := sourceData(namespace, e)
	if e.Source.Feature == checker.Helm {
		return &corev1.Secret{ObjectMeta: meta, Type: configv1.ContentSecretType, Data: map[string][]byte{key: content}}
	}
	return &corev1.ConfigMap{ObjectMeta: meta, BinaryData: map[string][]byte{key: content}}
}

func profileSpec(namespace, chartsURL string, e edit) configv1.ProfileSpec {
	p := e.Profile
	source := func(feature checker.Feature) string {
		return sourceName(checker.Source{Profile: p.Name, Feature: feature})
	}
	selector := metav1.LabelSelectorRequirement{Key: p.Label, Operator: metav1.LabelSelectorOpIn, Values: p.Values}
	if p.Stalled {
		selector.Operator = "Within"
	}
	spec := configv1.ProfileSpec{
		Tier: e.tier, SyncMode: configv1.SyncModeContinuous, ExtraAnnotations: map[string]string{specMark: strconv.Itoa(e.Number)},
		PolicyRefs:        []configv1.PolicyRef{{Kind: "ConfigMap", Namespace: namespace, Name: source(checker.Resources)}},
		KustomizationRefs: []configv1.KustomizationRef{{Kind: "ConfigMap", Namespace: namespace, Name: source(checker.Kustomize)}},
	}
	spec.ClusterSelector.MatchExpressions = []metav1.LabelSelectorRequirement{selector}
	if e.repairsDrift {
		spec.SyncMode = configv1.SyncModeContinuousWithDriftDetection
	}
	version := p.Chart
	if p.ChartMissing {
		version = "9.9.9"
	}
	for _, release := range p.Releases {
		spec.HelmCharts = append(spec.HelmCharts, configv1.HelmChart{
			RepositoryURL: chartsURL, RepositoryName: "chaos", ChartName: "chaos/addon", ChartVersion: version,
			ReleaseName: release, ReleaseNamespace: namespace, Values: fmt.Sprintf("inline: %d\n", e.Number),
			ValuesFrom: []configv1.ValueFrom{{Kind: "Secret", Namespace: namespace, Name: source(checker.Helm)}},
		})
	}
	return spec
}
