package lint_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"capstan.dev/capstan/pkg/lint"
)

var indentation = regexp.MustCompile(`(?m)^\t+`)

func text(written string) string {
	return indentation.ReplaceAllString(strings.TrimPrefix(written, "\n"), "") + "\n"
}

// profile has its spec's further fields from line 6 on.
func profile(name, spec string) string {
	return "apiVersion: config.projectsveltos.io/v1beta1\nkind: ClusterProfile\nmetadata: {name: " + name + "}\nspec:\n  clusterSelector: env=prod\n" +
		regexp.MustCompile(`(?m)^(.)`).ReplaceAllString(text(spec), "  $1")
}

// source has its further fields from line 4 on.
func source(kind, metadata, rest string) string {
	return "apiVersion: v1\nkind: " + kind + "\nmetadata: {name: web, " + metadata + "}\n" + text(rest) + "---\n"
}

func problems(g Gomega, content string) (lines []string) {
	result, err := lint.Check([]lint.File{{Name: "f", Data: []byte(content), Named: true}}, "default")
	g.Expect(err).NotTo(HaveOccurred())
	for _, problem := range result.Problems {
		lines = append(lines, problem.String())
	}
	return lines
}

const (
	chart = "repositoryURL: https://charts.example.com\n  repositoryName: example\n  chartName: web\n  chartVersion: 1.0.0\n  releaseName: web\n  releaseNamespace: web"

	isTemplate = `annotations: {projectsveltos.io/template: ""}`
	usesWeb    = "policyRefs: [{kind: ConfigMap, namespace: default, name: web}]"
	promotion  = "apiVersion: config.projectsveltos.io/v1beta1\nkind: ClusterPromotion\nmetadata: {name: cni}\nspec:\n"
)

func TestProblemsHaveTheirLineAndCause(t *testing.T) {
	for name, test := range map[string]struct {
		content string
		want    []string
	}{
		"a sound profile": {profile("a", "helmCharts:\n- "+chart), nil},
		"a misspelt field": {profile("a", "syncmode: OneTime"),
			[]string{`f:6: ClusterProfile/a: spec.syncmode: unknown field; did you mean "syncMode"?`}},
		"a misspelt required field, once": {profile("a", "helmCharts:\n- "+strings.Replace(chart, "releaseName:", "release_name:", 1)),
			[]string{`f:11: ClusterProfile/a: spec.helmCharts[0].release_name: unknown field; did you mean "releaseName"?`}},
		"a field at the wrong depth": {profile("a", "helmCharts:\n- "+chart+"\n  wait: true"),
			[]string{`f:13: ClusterProfile/a: spec.helmCharts[0].wait: unknown field here; did you mean spec.helmCharts[].options.wait?`}},
		"a field without its prefix": {profile("a", "helmCharts:\n- "+strings.Replace(chart, "releaseNamespace", "namespace", 1)),
			[]string{`f:12: ClusterProfile/a: spec.helmCharts[0].namespace: unknown field; did you mean "releaseNamespace"?`}},
		"a misspelt selector": {strings.Replace(profile("a", ""), "env=prod", "\n    matchLabel: {env: prod}", 1),
			[]string{`f:6: ClusterProfile/a: spec.clusterSelector.matchLabel: unknown field; did you mean "matchLabels"?`}},
		"misspelt metadata": {profile("a, label: {}", ""),
			[]string{`f:3: ClusterProfile/a: metadata.label: unknown field; did you mean "labels"?`}},
		"a bad selector": {strings.Replace(profile("a", ""), "env=prod", "env in prod", 1),
			[]string{`f:5: ClusterProfile/a: spec.clusterSelector: unable to parse`}},
		"an empty selector": {strings.Replace(profile("a", ""), "env=prod", "{}", 1),
			[]string{`f:5: warning: ClusterProfile/a: spec.clusterSelector: it is empty`}},
		"a bad name": {profile("Web", ""), []string{`f:3: ClusterProfile/Web: metadata.name: "Web": a lowercase RFC 1123`}},
		"values as a map": {profile("a", "helmCharts:\n- "+chart+"\n  values:\n    a: b"),
			[]string{`f:13: ClusterProfile/a: spec.helmCharts[0].values: found a map, want text; put "|" after the colon`}},
		"a version as a number": {profile("a", "helmCharts:\n- "+strings.Replace(chart, "1.0.0", "1.10", 1)),
			[]string{`f:10: ClusterProfile/a: spec.helmCharts[0].chartVersion: found a number, want text; quote it`}},
		"a value that is not allowed": {profile("a", "syncMode: Always"),
			[]string{`f:6: ClusterProfile/a: spec.syncMode: "Always" is not one of "Continuous", `}},
		"a field of two types": {profile("a", "maxUpdate: true"), []string{`f:6: ClusterProfile/a: spec.maxUpdate: found true or false, want a whole number or text`}},
		"a missing field": {profile("a", "patchesFrom:\n- kind: Secret"),
			[]string{`f:7: ClusterProfile/a: spec.patchesFrom[0].name: this field is required`}},
		"a rule of the CRD": {profile("a", "policyRefs:\n- name: a"), []string{`f:7: ClusterProfile/a: spec.policyRefs[0]: `}},
		"a bad duration": {profile("a", "helmCharts:\n- "+chart+"\n  options: {timeout: 5 minutes}"),
			[]string{`f:13: ClusterProfile/a: spec.helmCharts[0].options.timeout: must be a duration`}},
		"a template in values": {profile("a", "helmCharts:\n- "+chart+"\n  values: |\n    a: b\n    c: {{ nosuch }}"),
			[]string{`f:15: ClusterProfile/a: spec.helmCharts[0].values: `}},
		"a script": {profile("a", "validateHealths:\n- name: up\n  featureID: Helm\n  version: v1\n  kind: Pod\n  script: |\n    function evaluate()\n      return = 1\n    end\nhelmCharts:\n- "+chart),
			[]string{`f:13: ClusterProfile/a: spec.validateHealths[0].script: `}},
		"an unsupported field": {profile("a", "helmCharts:\n- "+chart+"\n  signatureVerification: {provider: PublicKey, secretRef: {name: key}}"),
			[]string{`f:13: ClusterProfile/a: spec.helmCharts[0].signatureVerification: this release does not support it`}},
		"a cycle": {profile("a", "dependsOn: [b]") + "---\n" + profile("b", "dependsOn: [a]"), []string{
			`f:6: ClusterProfile/a: spec.dependsOn[0]: a cycle: a -> b -> a`, `f:13: ClusterProfile/b: spec.dependsOn[0]: a cycle: b -> a -> b`}},
		"a misspelt prerequisite": {profile("cni", "") + "---\n" + profile("web", "dependsOn: [cin]"),
			[]string{`f:13: warning: ClusterProfile/web: spec.dependsOn[0]: ClusterProfile/cin is not in these files, so it must be on the hub; did you mean "cni"?`}},
		"a profile twice": {profile("a", "") + "---\n" + profile("a", ""), []string{`f:8: ClusterProfile/a: it is also defined at f:1`}},
		"a misspelt kind": {strings.Replace(profile("a", ""), "ClusterProfile", "Clusterprofile", 1),
			[]string{`f:2: Clusterprofile/a: kind: there is no kind Clusterprofile; did you mean ClusterProfile?`}},
		"the wrong group": {strings.Replace(profile("a", ""), "config.", "lib.", 1),
			[]string{`f:1: ClusterProfile/a: apiVersion: did you mean the group "config.projectsveltos.io"?`}},
		"the wrong version": {strings.Replace(profile("a", ""), "v1beta1", "v1", 1),
			[]string{`f:1: ClusterProfile/a: apiVersion: there is no version v1; use config.projectsveltos.io/v1beta1`}},
		"the old version":          {strings.Replace(profile("a", ""), "v1beta1", "v1alpha1", 1), []string{`f:1: warning: ClusterProfile/a: apiVersion: `}},
		"another kind of Sveltos":  {"{apiVersion: lib.projectsveltos.io/v1beta1, kind: EventTrigger, metadata: {name: a}}", []string{`f:1: EventTrigger/a: kind: Capstan does not support`}},
		"another project's object": {"{apiVersion: kubeflow.org/v1, kind: Profile, metadata: {name: a}, spec: {owner: me}}", nil},
		"each of several documents": {"a: [\n---\nkind: X\n---\nreplicas: 2\n---\n" + profile("a", "tier: 0"), []string{
			"f:1: invalid YAML", "f:3: X: apiVersion is missing", "f:5: this is not an object", "f:12: ClusterProfile/a: spec.tier: should be greater"}},
		"an item of a List": {"apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Secret, metadata: {name: a}}\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, date: {}}",
			[]string{`f:5: ConfigMap/default/b: date: unknown field; did you mean "data"?`}},

		"a template in a ConfigMap": {source("ConfigMap", isTemplate, "data:\n  a.yaml: |\n    a: b\n    {{ if .Cluster }"),
			[]string{`f:7: ConfigMap/default/web: data[a.yaml]: invalid template syntax`}},
		"Lua content": {source("ConfigMap", `annotations: {projectsveltos.io/lua: ""}`, "data:\n  a.lua: |\n    local a\n    return = 1"),
			[]string{`f:7: ConfigMap/default/web: data[a.lua]: `}},
		"manifests that a profile deploys": {source("ConfigMap", "", "data:\n  a.yaml: |\n    apiVersion: v1\n    kind: Pod\n    metadata: {name: a, labels: {a: true}}") + profile("a", usesWeb),
			[]string{`f:8: ConfigMap/default/web: data[a.yaml]: Pod a: metadata.labels["a"] is a boolean`}},
		"text that no profile deploys": {source("ConfigMap", "", "data: {a: 'b: ['}"), nil},
		"a template without its annotation": {source("ConfigMap", "annotations: {projectsveltos.io/templates: x}", "data:\n  a.yaml: |\n    name: {{ .ClusterName }}") + profile("a", usesWeb),
			[]string{`did you mean "projectsveltos.io/template"?`, `; a template needs the annotation projectsveltos.io/template`}},
		"data that is not text":          {source("ConfigMap", "", "data:\n  replicas: 2"), []string{`f:5: ConfigMap/default/web: data[replicas]: want text; quote it`}},
		"binary data that is not base64": {source("ConfigMap", "", "binaryData: {a: '!'}"), []string{`f:4: ConfigMap/default/web: binaryData[a]: it is not base64`}},
		"a bare list of objects":         {`[{"apiVersion": "v1", "kind": "Secret"}]`, []string{`f:1: found a list, not a Kubernetes object`}},
		"a Secret of the wrong type": {source("Secret", "", "stringData: {}") + profile("a", "patchesFrom: [{kind: Secret, name: web}]"),
			[]string{`f:1: Secret/default/web: type: it must be addons.projectsveltos.io/cluster-profile`}},
		"a bare patch": {source("ConfigMap", "", "data:\n  a: '[]'") + profile("a", "patchesFrom: [{kind: ConfigMap, name: web}]"),
			[]string{`f:5: ConfigMap/default/web: data[a]: it must hold one document`}},

		"a promotion's template, once": {promotion + "  profileSpec:\n    policyRefs: [{kind: Secret, name: '{{ nosuch }}'}]\n  stages: [{name: a, clusterSelector: a=b}, {name: b, clusterSelector: b=c}]",
			[]string{`f:6: ClusterPromotion/cni: spec.profileSpec.policyRefs[0].name: `}},
		"a promotion's stage": {promotion + "  profileSpec: {}\n  stages:\n  - name: a\n    clusterSelector: a in b",
			[]string{`f:8: ClusterPromotion/cni: spec.stages[0].clusterSelector: unable to parse`}},
		"a cluster's window": {"apiVersion: lib.projectsveltos.io/v1beta1\nkind: SveltosCluster\nmetadata: {name: a}\nspec:\n  activeWindow:\n    from: noon\n    to: 0 1 * * *",
			[]string{`f:6: SveltosCluster/default/a: spec.activeWindow.from: `}},
		"a set that picks nothing": {"{apiVersion: lib.projectsveltos.io/v1beta1, kind: ClusterSet, metadata: {name: a}, spec: {}}",
			[]string{`f:1: warning: ClusterSet/a: spec.maxReplicas: `}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			found := problems(g, test.content)
			g.Expect(found).To(HaveLen(len(test.want)), strings.Join(found, "\n"))
			for i, want := range test.want {
				g.Expect(found[i]).To(ContainSubstring("%s", want))
			}
		})
	}
}

func TestProblemsNeverQuoteASecret(t *testing.T) {
	const header = "type: addons.projectsveltos.io/cluster-profile\nstringData:\n  a: "
	uses := profile("a", "policyRefs: [{kind: Secret, name: web}]")
	for _, content := range []string{
		source("Secret", "", header+"'password: *hunter2'") + uses,
		source("Secret", isTemplate, header+"'{{ hunter2 ) }}'"),
		source("Secret", `annotations: {projectsveltos.io/lua: ""}`, header+`'local a = 1 "hunter2" = 2'`),
		source("Secret", "", "data: {a: hunter2!}"),
	} {
		g := NewWithT(t)
		g.Expect(problems(g, content)).To(ConsistOf(Not(ContainSubstring("hunter2"))))
	}
}

func TestLinesAreRightHoweverAFileIsSaved(t *testing.T) {
	plain := profile("a", "teir: 1")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for name, content := range map[string]string{
		"CRLF":              strings.ReplaceAll(plain, "\n", "\r\n"),
		"a byte order mark": "\ufeff" + plain,
		"UTF-16":            utf16,
		"JSON": "{\n\t\"apiVersion\": \"config.projectsveltos.io/v1beta1\",\n\t\"kind\": \"ClusterProfile\",\n\t\"metadata\": {\"name\": \"a\"},\n" +
			"\t\"spec\": {\"clusterSelector\": \"a=b\",\n\t\t\"teir\": 1}\n}",
		"as kubectl prints it": strings.Replace(plain, "{name: a}", "{name: a, uid: b, generation: 2, creationTimestamp: null}", 1) + "status: {unknown: true}\n",
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(problems(g, content)).To(ConsistOf(`f:6: ClusterProfile/a: spec.teir: unknown field; did you mean "tier"?`))
		})
	}
}

func TestObjectsAreAsAnAPIServerWouldStoreThem(t *testing.T) {
	g := NewWithT(t)
	result, err := lint.Check([]lint.File{{Data: []byte(source("ConfigMap", "", "") + profile("a, namespace: stray", "helmCharts:"))}}, "team")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Problems).To(BeEmpty())
	g.Expect(result.Objects[0].GetNamespace()).To(Equal("team"))
	g.Expect(result.Objects[1].GetNamespace()).To(BeEmpty())
	g.Expect(result.Objects[1].Object["spec"]).To(And(HaveKeyWithValue("tier", int64(100)), Not(HaveKey("helmCharts"))))
}

func TestADirectoryIsReadAtAnyDepth(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	for name, content := range map[string]string{
		"a.yaml": profile("a", ""), "deep/er/b.YML": profile("b", ""), "README.md": "{{", ".git/c.yaml": "{{", ".d.yaml": "{{",
		"chart/Chart.yaml": "name: a", "chart/templates/a.yaml": "{{", "values.yaml": "replicas: 2",
		"kustomization.yaml": "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}",
	} {
		g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
	}

	files, err := lint.ReadFiles([]string{dir, filepath.Join(dir, "a.yaml"), "-"}, strings.NewReader(profile("c", "")))
	g.Expect(err).NotTo(HaveOccurred())
	result, err := lint.Check(files, "default")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Problems).To(BeEmpty())
	g.Expect(result.Objects).To(HaveExactElements(HaveField("GetName()", "a"), HaveField("GetName()", "b"), HaveField("GetName()", "c")))

	g.Expect(lint.ReadFiles([]string{filepath.Join(dir, "absent")}, nil)).Error().To(MatchError(ContainSubstring("there is no file or directory")))
}

func TestTheExamplesAreValid(t *testing.T) {
	g := NewWithT(t)
	files, err := lint.ReadFiles([]string{"../../manifests/examples"}, nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(lint.Check(files, "default")).To(And(HaveField("Problems", BeEmpty()), HaveField("Objects", Not(BeEmpty()))))
}
