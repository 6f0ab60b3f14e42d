package validation

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// parse returns a Profile if the text names a namespace.
func parse(g *WithT, text string) configv1.AnyProfile {
	profile := &configv1.Profile{}
	g.Expect(yaml.UnmarshalStrict([]byte(strings.ReplaceAll(text, "\t", " ")), profile)).To(Succeed())
	if profile.Namespace == "" {
		return &configv1.ClusterProfile{ObjectMeta: profile.ObjectMeta, Spec: profile.Spec}
	}
	return profile
}

func TestCheck(t *testing.T) {
	const unsupported, invalid = configv1.UnsupportedReason, configv1.InvalidSpecReason
	for name, test := range map[string]struct{ profile, reason, mentions string }{
		"what fails one feature":    {profile: `spec: {patches: [{patch: "7"}], helmCharts: [{values: "{{ end }}"}], validateHealths: [{script: "("}]}`},
		"Cosign":                    {"spec: {helmCharts: [{}, {signatureVerification: {}}]}", unsupported, "spec.helmCharts[1].signatureVerification"},
		"two fields":                {"spec: {preDeployChecks: [{jobCheck: {}}], postDeleteChecks: [{metricSource: {}}]}", unsupported, "[0].jobCheck, spec.postDeleteChecks[0].metricSource"},
		"metrics":                   {"spec: {validateHealths: [{metricQueries: [{name: a}]}]}", unsupported, "spec.validateHealths[0].metricQueries"},
		"half an identity":          {"metadata: {labels: {projectsveltos.io/serviceaccount-name: a}}", invalid, "must both be set"},
		"a misspelt selector":       {"spec: {clusterSelector: {matchLabel: {a: b}}}", invalid, "spec.clusterSelector: "},
		"a report of unseen drift":  {"spec: {driftPolicy: Report}", invalid, "spec.driftPolicy"},
		"a path that is no pointer": {"spec: {driftExclusions: [{paths: [spec.replicas]}]}", invalid, "spec.driftExclusions[0].paths"},
		"another's identity": {
			"metadata: {namespace: team, labels: {projectsveltos.io/serviceaccount-name: a, projectsveltos.io/serviceaccount-namespace: other}}", invalid, "its own namespace",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			profile := parse(g, test.profile)
			if test.reason == "" {
				g.Expect(Check(profile)).To(BeNil())
			} else {
				g.Expect(Check(profile)).To(And(HaveField("Reason", test.reason), HaveField("Message", ContainSubstring(test.mentions))))
			}
			g.Expect(Findings(profile)).NotTo(BeEmpty())
		})
	}
}

func TestFindings(t *testing.T) {
	const (
		web     = "releaseName: web, releaseNamespace: web"
		checked = "policyRefs: [{kind: ConfigMap, name: a}], validateHealths: [{featureID: Resources, "
	)
	for spec, want := range map[string]string{
		"helmCharts: [{" + web + `, values: "a: {{ .Cluster.kind }}", options: {labels: {namespace: other}}}]`: "",
		`patches: [{patch: "{{ if .ClusterValues }}[]{{ end }}", target: {kind: Pod}}]`:                        "",
		`policyRefs: [{kind: Secret, namespace: team, name: "{{ .ClusterName }}"}]`:                            "",
		`extraAnnotations: {note: "{{ as written"}`:                                                            "",
		checked + `kind: Pod, script: "function evaluate() return {{}} end"}]`:                                 "",

		"helmCharts: [{" + web + `, values: "a: 1\nb: {{ .x"}]`:                  "spec.helmCharts[0].values: line 2: invalid template syntax",
		"helmCharts: [{" + web + `, values: "{{ env \"HOME\" }}"}]`:              "spec.helmCharts[0].values: line 1: env: templates cannot read the environment",
		"helmCharts: [{" + web + `, values: "[1]"}]`:                             "spec.helmCharts[0].values: values must be a map",
		"helmCharts: [{" + web + `, options: {labels: {a: "{{ include 1 }}"}}}]`: "spec.helmCharts[0].options.labels[a]: line 1: include exists only",
		"helmCharts: [{" + web + `, git: {branch: "{{ nope }}"}}]`:               "spec.helmCharts[0].git.branch: line 1: unknown function",
		"helmCharts: [{" + web + "}, {" + web + "}]":                             "spec.helmCharts[1].releaseName: release web/web is listed twice",
		"helmCharts: [{releaseName: Web, releaseNamespace: web}]":                `spec.helmCharts[0]: releaseName "Web"`,
		"helmCharts: [{" + web + ", signatureVerification: {}}]":                 "spec.helmCharts[0].signatureVerification: this release does not support",
		"helmCharts: [{" + web + ", valuesFrom: [{namespace: other}]}]":          "spec.helmCharts[0].valuesFrom[0].namespace: a Profile reads only",

		"policyRefs: [{kind: ConfigMap}]":                                           "spec.policyRefs[0]: it needs a name",
		`policyRefs: [{remoteURL: {url: "https://example.com/{{ .x }}"}}]`:          "spec.policyRefs[0].remoteURL.url: it cannot be a template",
		"kustomizationRefs: [{remoteURL: {template: true}}]":                        "spec.kustomizationRefs[0].remoteURL.template: only policyRefs",
		`kustomizationRefs: [{components: [a, "{{ if 1 }}"]}]`:                      "spec.kustomizationRefs[0].components[1]: line 1: invalid template syntax: an {{end}} is missing",
		"templateResourceRefs: [{resource: {kind: Secret}}]":                        "spec.templateResourceRefs[0].resource: it needs a kind and a name",
		"templateResourceRefs: [{resource: {kind: Secret, name: a, namespace: b}}]": "spec.templateResourceRefs[0].resource.namespace: a Profile reads only",

		`patches: [{patch: "[{op: remove, path: /a}]"}]`:             "spec.patches[0].patch: a JSON patch needs a target",
		`patches: [{patch: "{{ 1 }}", target: {name: "("}}]`:         "spec.patches[0].target: error parsing regexp",
		`patches: [{patch: "a: b", target: {labelSelector: "a b"}}]`: "spec.patches[0].target.labelSelector: ",
		`extraLabels: {team: "a b"}`:                                 "spec.extraLabels[team]: a valid label",
		`extraAnnotations: {"a b": c}`:                               "spec.extraAnnotations[a b]: name part",

		checked + `kind: Pod, script: "function evaluate()\n return return end"}]`: "spec.validateHealths[0].script: line 2: syntax error",
		checked + `kind: Pod, evaluateCEL: [{rule: "obj.ready"}]}]`:                "spec.validateHealths[0].evaluateCEL[0].rule: line 1: undeclared reference to 'obj'",
		checked + `kind: Pod, labelFilters: [{key: "a b", operation: Has}]}]`:      "spec.validateHealths[0].labelFilters[0]: ",
		checked + "}]": "spec.validateHealths[0]: it needs the kind",
		"preDeployChecks: [{featureID: Helm, kind: Pod}]": "spec.preDeployChecks[0].featureID: the profile deploys nothing by Helm",
	} {
		t.Run(spec, func(t *testing.T) {
			g := NewWithT(t)
			found := Findings(parse(g, "{metadata: {namespace: team}, spec: {"+spec+"}}"))
			if want == "" {
				g.Expect(found).To(BeEmpty())
			} else {
				g.Expect(found).To(ConsistOf(WithTransform(Finding.String, HavePrefix(want))))
			}
		})
	}
}
