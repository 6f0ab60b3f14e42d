package check

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
)

const (
	good     = "apiVersion: v1, kind: ConfigMap, metadata: {namespace: web, name: good}, data: {value: 'yes'}"
	bad      = "apiVersion: v1, kind: ConfigMap, metadata: {namespace: web, name: bad}, data: {value: 'no'}"
	bare     = "apiVersion: v1, kind: ConfigMap, metadata: {namespace: web, name: bare}"
	starting = "apiVersion: apps/v1, kind: Deployment, metadata: {namespace: web, name: app}"
	secret   = "apiVersion: v1, kind: Secret, metadata: {namespace: web, name: login}, data: {value: aHVudGVyMmh1bnRlcjI=}"
)

func decode[T any](g Gomega, fields string) (value T) {
	g.Expect(yaml.UnmarshalStrict([]byte("{"+fields+"}"), &value)).To(Succeed())
	return value
}

type outcome struct {
	text   string
	broken bool
}

func expectOutcome(t *testing.T, check *Check, manifests []string, want outcome) {
	t.Helper()
	g := NewWithT(t)
	var objects []*unstructured.Unstructured
	for _, manifest := range manifests {
		objects = append(objects, &unstructured.Unstructured{Object: decode[map[string]any](g, manifest)})
	}
	// The second round is answered from memory.
	for range 2 {
		var finding Finding
		if check.invalid != nil {
			finding = broken(check.invalid)
		} else {
			finding = check.judge(t.Context(), [][]*unstructured.Unstructured{objects})
		}
		if want.text == "" {
			g.Expect(finding).To(BeZero())
		}
		g.Expect(finding).To(And(HaveField("Text", ContainSubstring(want.text)), HaveField("Broken", want.broken)))
	}
}

func TestChecksOfProfiles(t *testing.T) {
	const (
		lua     = `script: 'function evaluate() return {healthy = obj.data.value == "yes", message = "it says " .. obj.data.value} end'`
		isYes   = `{name: isYes, rule: 'resource.data.value == "yes"'}`
		isNamed = `{name: isNamed, rule: 'resource.metadata.name == "bad"'}`
	)
	for name, test := range map[string]struct {
		spec    string
		removal bool
		objects []string
		want    outcome
	}{
		"existing is enough":    {objects: []string{bad}},
		"nothing exists":        {spec: "namespace: web, labelFilters: [{key: app, operation: Has}]", want: outcome{text: "there is no ConfigMap with labels app in namespace web"}},
		"nothing, on removal":   {spec: lua, removal: true},
		"something, on removal": {spec: lua, removal: true, objects: []string{bad}, want: outcome{text: "it says no"}},
		"a script that passes":  {spec: lua, objects: []string{good}},
		"every object must":     {spec: lua, objects: []string{good, bad}, want: outcome{text: "ConfigMap web/bad: it says no"}},
		"any rule is enough":    {spec: "evaluateCEL: [" + isYes + ", " + isNamed + "]", objects: []string{good, bad}},
		"no rule is true":       {spec: "evaluateCEL: [" + isYes + "]", objects: []string{bad}, want: outcome{text: `ConfigMap web/bad: rule "isYes" is false`}},
		"a rule with an error":  {spec: "evaluateCEL: [" + isYes + "]", objects: []string{bare}, want: outcome{text: `rule "isYes" counts as false`}},
		"script and rules":      {spec: lua + ", evaluateCEL: [" + isNamed + "]", objects: []string{good}, want: outcome{text: `rule "isNamed" is false`}},

		"a script that raises":         {spec: lua, objects: []string{bare}, want: outcome{"ConfigMap web/bare: ", true}},
		"on a workload still starting": {spec: lua, objects: []string{starting}, want: outcome{text: "Deployment web/app: "}},
		"a script that does not parse": {spec: "script: 'function ('", want: outcome{"its script", true}},
		"a rule that does not parse":   {spec: "evaluateCEL: [{name: odd, rule: '1 +'}]", want: outcome{`rule "odd"`, true}},
		"a bad label":                  {spec: "labelFilters: [{key: 'a b', operation: Has}]", want: outcome{"labelFilters[0]", true}},
		"a Job":                        {spec: "jobCheck: {jobRef: {name: probe}}", removal: true, want: outcome{"does not support", true}},
		"a Secret's value":             {spec: lua, objects: []string{secret}, want: outcome{text: "it says ***"}},
		"a Secret's value, decoded": {
			spec:    `script: 'function evaluate() error("got " .. base64Decode(obj.data.value)) end'`,
			objects: []string{secret}, want: outcome{"got ***", true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			spec := decode[configv1.Check](NewWithT(t), "kind: ConfigMap, "+test.spec)
			expectOutcome(t, ofProfile("checks", spec, test.removal), test.objects, test.want)
		})
	}
}

func TestChecksOfClusters(t *testing.T) {
	const (
		all    = "resourceSelectors: [{kind: ConfigMap}], "
		byLua  = `resourceSelectors: [{kind: ConfigMap, evaluate: 'function evaluate() return {matching = obj.data.value == "yes"} end'}], `
		byCEL  = `resourceSelectors: [{kind: ConfigMap, evaluateCEL: [{name: isYes, rule: 'resource.data.value == "yes"'}]}], `
		needs2 = `condition: 'function evaluate() return {result = #resources >= 2, message = "found " .. #resources} end'`
	)
	for name, test := range map[string]struct {
		spec    string
		objects []string
		want    outcome
	}{
		"a condition that holds":  {spec: all + needs2, objects: []string{good, bad}},
		"one over nothing":        {spec: all + needs2, want: outcome{text: "found 0"}},
		"filtered by Lua":         {spec: byLua + needs2, objects: []string{good, bad}, want: outcome{text: "found 1"}},
		"filtered by CEL":         {spec: byCEL + needs2, objects: []string{good, bad}, want: outcome{text: "found 1"}},
		"no condition":            {spec: byCEL, objects: []string{good}},
		"no condition, no object": {spec: byCEL, objects: []string{bad}, want: outcome{text: "select nothing"}},
		"a filter that raises":    {spec: byLua, objects: []string{bare}, want: outcome{"resourceSelectors[0]: ConfigMap web/bare", true}},
		"a bad condition":         {spec: all + "condition: 'function ('", want: outcome{"its condition", true}},
		"nothing at all":          {want: outcome{"neither", true}},
	} {
		t.Run(name, func(t *testing.T) {
			spec := decode[libv1.ClusterCheck](NewWithT(t), test.spec)
			expectOutcome(t, OfCluster("checks", []libv1.ClusterCheck{spec})[0], test.objects, test.want)
		})
	}
}

func TestLabelFilters(t *testing.T) {
	NewWithT(t).Expect(labelSelector([]libv1.LabelFilter{
		{Key: "a", Operation: libv1.LabelEqual, Value: "1"}, {Key: "b", Operation: libv1.LabelDifferent, Value: "2"},
		{Key: "c", Operation: libv1.LabelHas}, {Key: "d", Operation: libv1.LabelDoesNotHave, Value: "ignored"},
	})).To(Equal("a=1,b!=2,c,!d"))
}
