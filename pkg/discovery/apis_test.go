package discovery

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/version"
)

var (
	working = schema.GroupVersion{Group: "example.com", Version: "v1"}
	down    = schema.GroupVersion{Group: "down.example.com", Version: "v1"}
)

func partlyBroken() *APIs {
	widgets := metav1.APIResource{Name: "widgets", Kind: "Widget", Namespaced: true, Verbs: []string{"list", "delete"}}
	return newAPIs(version.Info{}, []*metav1.APIResourceList{
		{GroupVersion: "example.com/v1", APIResources: []metav1.APIResource{widgets, {Name: "widgets/status", Kind: "Widget"}}},
		{GroupVersion: "example.com/v2beta1", APIResources: []metav1.APIResource{widgets}},
	}, sets.New(down))
}

func TestNamesRememberOnlyWhatIsBroken(t *testing.T) {
	g := NewWithT(t)
	served := []string{"down.example.com/v1", "example.com/v1", "example.com/v1/Widget", "example.com/v2beta1", "example.com/v2beta1/Widget"}
	apis := partlyBroken()

	earlier := []string{"down.example.com/v1/Gadget", "down.example.com/v1beta1/Gadget", "example.com/v1/Removed", "gone.example.com/v1"}
	g.Expect(apis.Names(earlier)).To(ConsistOf(append([]string{"down.example.com/v1/Gadget"}, served...)))
	g.Expect(apis.Names(nil)).To(Equal(served))
}

func TestResolveTellsBrokenFromUnserved(t *testing.T) {
	g := NewWithT(t)
	apis := partlyBroken()
	widgets := Resource{GroupVersionResource: working.WithResource("widgets"), Kind: "Widget", Namespaced: true, Stored: true}

	g.Expect(apis.resolve(working.WithKind("Widget"))).To(Equal(widgets))
	g.Expect(apis.Resources()).To(ConsistOf(widgets), "a stable version is preferred to a later beta")
	g.Expect(apis.resolve(down.WithKind("Gadget"))).Error().To(MatchError("the API group down.example.com/v1 is not answering"))
	g.Expect(apis.resolve(working.WithKind("Gadget"))).Error().To(MatchError("the cluster does not serve kind Gadget in example.com/v1"))
}
