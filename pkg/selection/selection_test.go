package selection

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// profileOf returns a Profile, or a ClusterProfile if there is no namespace.
func profileOf(g Gomega, namespace, spec string) configv1.AnyProfile {
	var profile configv1.AnyProfile = &configv1.ClusterProfile{}
	if namespace != "" {
		profile = &configv1.Profile{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}}
	}
	g.Expect(yaml.UnmarshalStrict([]byte("{"+spec+"}"), profile.GetSpec())).To(Succeed())
	return profile
}

func naming(place string) string {
	return "clusterRefs: [{apiVersion: lib.projectsveltos.io/v1beta1, kind: SveltosCluster, " + place + "}]"
}

// edgeCluster is not ready, which must make no difference.
func edgeCluster() *fleet.Cluster {
	return &fleet.Cluster{
		ID:     fleet.ClusterID{Type: configv1.ClusterTypeSveltos, Namespace: "fleet", Name: "edge"},
		Object: &libv1.SveltosCluster{}, Labels: map[string]string{"env": "prod"},
	}
}

func TestJudge(t *testing.T) {
	edge, alone := edgeCluster(), NewCatalog(nil, nil, Rules{})
	for name, test := range map[string]struct {
		namespace, spec string
		want            Verdict
	}{
		"by label":                     {"", "clusterSelector: {matchLabels: {env: prod}}", Wanted},
		"by a string":                  {"", "clusterSelector: env=prod", Wanted},
		"by a label that none has":     {"", "clusterSelector: {matchExpressions: [{key: none, operator: DoesNotExist}]}", Wanted},
		"by name, despite its labels":  {"", "clusterSelector: env=dev, " + naming("namespace: fleet, name: edge"), Wanted},
		"by name, in a Profile":        {"fleet", naming("name: edge"), Wanted},
		"other labels":                 {"", "clusterSelector: env=dev", Unwanted},
		"no selector":                  {"", "", Unwanted},
		"an empty selector":            {"", "clusterSelector: {matchLabels: {}}", Unwanted},
		"a namesake elsewhere":         {"", naming("namespace: other, name: edge"), Unwanted},
		"another namespace's Profile":  {"tenant", "clusterSelector: env=prod", Unwanted},
		"a misspelt selector":          {"", "clusterSelector: {matchLabel: {env: prod}}", Undecided},
		"a set that might yet pick it": {"", "setRefs: [primary]", Undecided},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			profile := profileOf(g, test.namespace, test.spec)
			g.Expect(alone.Judge(profile, edge, nil)).To(Equal(test.want))

			profile.SetDeletionTimestamp(new(metav1.Now()))
			g.Expect(alone.Judge(profile, edge, nil)).To(Equal(Unwanted), "once it is deleted")
		})
	}
	NewWithT(t).Expect(alone.Judge(nil, edge, nil)).To(Equal(Undecided), "absence is never an order")
}

func TestBadReferencesNameTheirPlace(t *testing.T) {
	g := NewWithT(t)
	for cause, profile := range map[string]configv1.AnyProfile{
		"apiVersion":                     profileOf(g, "", "clusterRefs: [{apiVersion: v1, kind: Node, namespace: fleet, name: edge}]"),
		"needs a name and a namespace":   profileOf(g, "", naming("name: edge")),
		"reaches only its own namespace": profileOf(g, "tenant", naming("namespace: fleet, name: edge")),
	} {
		g.Expect(Of(profile)).Error().To(MatchError(And(HavePrefix("spec.clusterRefs[0]"), ContainSubstring(cause))))
	}
}
