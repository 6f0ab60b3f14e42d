package v1beta1_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

func TestClusterSelector(t *testing.T) {
	clusters := map[string]labels.Set{
		"dev":        {"env": "dev", "size": "s"},
		"prod":       {"env": "prod", "size": "l"},
		"unlabelled": nil,
	}
	tests := []struct {
		name, json string
		matches    []string
		err        string
	}{
		{name: "labels", json: `{"matchLabels":{"env":"dev"}}`, matches: []string{"dev"}},
		{name: "expressions", json: `{"matchExpressions":[{"key":"env","operator":"Exists"}]}`, matches: []string{"dev", "prod"}},
		{name: "string", json: `"env=dev"`, matches: []string{"dev"}},
		{name: "string with a set", json: `"env,size in (m,l)"`, matches: []string{"prod"}},
		{name: "every cluster", json: `"!never"`, matches: []string{"dev", "prod", "unlabelled"}},

		{name: "empty object", json: `{}`},
		{name: "empty string", json: `""`},
		{name: "blank string", json: `"  "`},

		{name: "misspelt key", json: `{"matchLabel":{"env":"dev"}}`, err: `unknown field "matchLabel"`},
		{name: "key in the wrong case", json: `{"matchlabels":{"env":"dev"}}`, err: `unknown field "matchlabels"`},
		{name: "misspelt key beside a good one", json: `{"matchExpression":[],"matchLabels":{"env":"dev"}}`, err: `unknown field "matchExpression"`},
		{name: "misspelt key in an expression", json: `{"matchExpressions":[{"key":"env","operator":"In","value":["dev"]}]}`, err: `"matchExpressions[0].value"`},
		{name: "labels without matchLabels", json: `{"env":"dev"}`, err: `unknown field "env"`},
		{name: "unquoted boolean", json: `{"matchLabels":{"gpu":true}}`, err: "matchLabels: found a bool, want a quoted string"},
		{name: "labels as a list", json: `{"matchLabels":["env=dev"]}`, err: "matchLabels: found a list, want a map"},
		{name: "expressions as a map", json: `{"matchExpressions":{"key":"env"}}`, err: "matchExpressions: found a map, want a list"},
		{name: "number", json: `7`, err: "found a number, want a map or a string"},
		{name: "list", json: `["env=dev"]`, err: "found a list, want a map or a string"},
		{name: "unknown operator", json: `{"matchExpressions":[{"key":"env","operator":"Is"}]}`, err: `"Is" is not a valid label selector operator`},
		{name: "invalid label value", json: `{"matchLabels":{"env":"a b"}}`, err: `"a b"`},
		{name: "bad string", json: `"env in dev"`, err: "expected: '('"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			g := NewWithT(t)
			var selector configv1.ClusterSelector
			g.Expect(json.Unmarshal([]byte(test.json), &selector)).To(Succeed())
			g.Expect(json.Marshal(selector.DeepCopy())).To(MatchJSON(test.json))

			spec, converted := configv1.ProfileSpec{ClusterSelector: selector}, configv1.ProfileSpec{}
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&spec)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &converted)).To(Succeed())
			g.Expect(equality.Semantic.DeepEqual(converted, spec)).To(BeTrue(), "%+v", converted.ClusterSelector)

			parsed, err := selector.Parse()
			if test.err != "" {
				g.Expect(err).To(MatchError(ContainSubstring(test.err)))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			var matches []string
			for name, set := range clusters {
				if parsed.Matches(set) {
					matches = append(matches, name)
				}
			}
			g.Expect(matches).To(ConsistOf(test.matches))
		})
	}
}

func TestSelectorsWithoutTermsMatchNothing(t *testing.T) {
	for _, text := range []string{
		`{}`,
		`{"clusterSelector":null}`,
		`{"clusterSelector":{"matchLabels":null}}`,
		`{"clusterSelector":{"matchLabels":{},"matchExpressions":[]}}`,
	} {
		g := NewWithT(t)
		var spec configv1.ProfileSpec
		g.Expect(json.Unmarshal([]byte(text), &spec)).To(Succeed())
		g.Expect(spec.ClusterSelector.Parse()).To(Equal(labels.Nothing()), text)
	}
}

func TestDecodingReplacesTheEarlierSelector(t *testing.T) {
	g := NewWithT(t)
	var selector configv1.ClusterSelector
	for _, text := range []string{`{"matchLabels":{"a":"1"}}`, `"b=2"`, `{"matchLabels":{"c":"3"}}`} {
		g.Expect(json.Unmarshal([]byte(text), &selector)).To(Succeed())
		g.Expect(json.Marshal(selector)).To(MatchJSON(text))
	}
}
