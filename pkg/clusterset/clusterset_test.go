package clusterset

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

// setAndClusters reads words such as "a:picked,down": a name, and its traits.
func setAndClusters(words string, limit int32) (*libv1.Set, []*fleet.Cluster) {
	pool := map[string]string{"pool": "edge"}
	set := &libv1.Set{
		ObjectMeta: metav1.ObjectMeta{Namespace: "fleet"},
		Spec:       libv1.SetSpec{ClusterSelector: metav1.LabelSelector{MatchLabels: pool}, MaxReplicas: limit},
	}
	var clusters []*fleet.Cluster
	for word := range strings.FieldsSeq(words) {
		name, traits, _ := strings.Cut(word, ":")
		cluster := &fleet.Cluster{
			ID:     fleet.ClusterID{Type: configv1.ClusterTypeSveltos, Namespace: "fleet", Name: name},
			Object: &libv1.SveltosCluster{}, Labels: pool, Ready: true,
		}
		for trait := range strings.SplitSeq(traits, ",") {
			switch trait {
			case "down":
				cluster.Ready = false
			case "paused":
				cluster.Paused = "paused"
			case "unlabelled":
				cluster.Labels = nil
			case "foreign":
				cluster.ID.Namespace = "other"
			case "unjoined":
				cluster.ID.Type, cluster.Ready = configv1.ClusterTypeCapi, false
			case "picked":
				set.Status.SelectedClusterRefs = append(set.Status.SelectedClusterRefs, cluster.ID.Reference())
			}
		}
		clusters = append(clusters, cluster)
	}
	return set, clusters
}

func TestEvaluate(t *testing.T) {
	for name, test := range map[string]struct {
		limit          int32
		clusters, want string
	}{
		"no limit picks nothing":                      {0, "a b", ""},
		"picks go by name":                            {2, "c b a", "a b"},
		"a pick is kept":                              {1, "a b:picked", "b"},
		"also while it is paused":                     {1, "a b:paused,picked", "b"},
		"one that is down is replaced":                {1, "a:down,picked b", "b"},
		"but not by nothing":                          {1, "a:down,picked b:down c:paused", "a"},
		"one that stops matching is dropped":          {1, "a:unlabelled,picked", ""},
		"a lower limit drops what is down first":      {1, "a:down,picked b:picked", "b"},
		"a Set keeps to its namespace":                {2, "a:foreign b", "b"},
		"a cluster with an agent comes first":         {1, "a:unjoined b", "b"},
		"one that would get an agent can be picked":   {1, "a:down,picked b:unjoined", "b"},
		"and is kept while its agent is being set up": {1, "a b:unjoined,picked", "b"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			picks, err := Evaluate(setAndClusters(test.clusters, test.limit))
			g.Expect(err).NotTo(HaveOccurred())
			var names []string
			for _, cluster := range picks.Selected {
				names = append(names, cluster.ID.Name)
			}
			g.Expect(strings.Join(names, " ")).To(Equal(test.want))
		})
	}
}
