package fleet

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

func TestFit(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Fit("just-fits", 9)).To(Equal("just-fits"))

	// Each cut falls on another character, the dots and dashes included.
	long := strings.Repeat("a--b.", 20)
	for limit := 20; limit < 25; limit++ {
		cut := Fit(long+"x", limit)
		g.Expect(len(cut)).To(BeNumerically("<=", limit))
		g.Expect(validation.IsDNS1123Subdomain(cut)).To(BeEmpty())
		g.Expect(cut).NotTo(Equal(Fit(long+"y", limit)))
	}
	g.Expect(Unique("stem", 63, "ab", "c")).NotTo(Equal(Unique("stem", 63, "a", "bc")))
}

func TestSummariesHaveSveltosNames(t *testing.T) {
	g := NewWithT(t)
	edge := ClusterID{Type: configv1.ClusterTypeSveltos, Namespace: "fleet", Name: "edge"}
	g.Expect(SummaryKey(ProfileID{Name: "web"}, edge).String()).To(Equal("fleet/web-sveltos-edge"))
	g.Expect(SummaryKey(ProfileID{Namespace: "fleet", Name: "web"}, edge).String()).To(Equal("fleet/p--web-sveltos-edge"))
	edge.Type = configv1.ClusterTypeCapi
	g.Expect(SummaryKey(ProfileID{Name: "web"}, edge).String()).To(Equal("fleet/web-capi-edge"))
}

func TestNoTwoPairsShareASummary(t *testing.T) {
	g := NewWithT(t)
	long := strings.Repeat("a", 250)
	names := []string{"a", "p", "p--a", "sveltos", "capi", "a-sveltos", "sveltos-a", "a-capi-a", "a-sveltos-a", long + "x", long + "y"}
	var profiles []ProfileID
	var clusters []ClusterID
	for _, name := range names {
		profiles = append(profiles, ProfileID{Name: name}, ProfileID{Namespace: "fleet", Name: name})
		clusters = append(clusters,
			ClusterID{Type: configv1.ClusterTypeSveltos, Namespace: "fleet", Name: name}, ClusterID{Type: configv1.ClusterTypeCapi, Namespace: "fleet", Name: name})
	}

	taken := map[client.ObjectKey]bool{}
	for _, profile := range profiles {
		for _, cluster := range clusters {
			key := SummaryKey(profile, cluster)
			g.Expect(validation.IsDNS1123Subdomain(key.Name)).To(BeEmpty())
			g.Expect(taken[key]).To(BeFalse(), "%s is taken", key)
			taken[key] = true
		}
	}
}

func TestPairOfChecksASummaryAgainstItsName(t *testing.T) {
	for name, test := range map[string]struct {
		edit    func(*configv1.ClusterSummarySpec)
		genuine bool
	}{
		"as the hub made it":         {func(*configv1.ClusterSummarySpec) {}, true},
		"naming another profile":     {func(s *configv1.ClusterSummarySpec) { s.Profile.Name = "other" }, false},
		"posing as a ClusterProfile": {func(s *configv1.ClusterSummarySpec) { s.Profile.Kind = configv1.ClusterProfileKind }, false},
		"reaching another namespace": {func(s *configv1.ClusterSummarySpec) { s.ClusterNamespace = "fleet" }, false},
	} {
		summary := &configv1.ClusterSummary{
			ObjectMeta: metav1.ObjectMeta{Namespace: "tenant", Name: "p--web-sveltos-edge"},
			Spec: configv1.ClusterSummarySpec{
				Profile:     configv1.ProfileReference{Kind: configv1.ProfileKind, Name: "web"},
				ClusterType: configv1.ClusterTypeSveltos, ClusterNamespace: "tenant", ClusterName: "edge",
			},
		}
		test.edit(&summary.Spec)
		_, _, genuine := PairOf(summary)
		NewWithT(t).Expect(genuine).To(Equal(test.genuine), name)
	}
}
