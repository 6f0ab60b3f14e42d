package engine

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
)

func objectFrom(origin string, tier int32, value string) *object {
	return &object{origin: origin, options: plan.ObjectOptions{Tier: tier}, manifest: &unstructured.Unstructured{Object: map[string]any{"value": value}}}
}

func TestTheLowestTierPrevails(t *testing.T) {
	for name, test := range map[string]struct {
		objects []*object
		want    string
		clash   bool
	}{
		"equal content":              {[]*object{objectFrom("a", 0, "x"), objectFrom("b", 0, "x")}, "a", false},
		"other content":              {[]*object{objectFrom("a", 0, "x"), objectFrom("b", 100, "y")}, "a", true},
		"a lower tier later":         {[]*object{objectFrom("a", 0, "x"), objectFrom("b", 99, "y")}, "b", false},
		"a higher tier first":        {[]*object{objectFrom("a", 101, "x"), objectFrom("b", 0, "y")}, "b", false},
		"a clash between two losers": {[]*object{objectFrom("a", 0, "x"), objectFrom("b", 0, "y"), objectFrom("c", 1, "z")}, "c", false},
	} {
		g := NewWithT(t)
		winners, err := prevailing(test.objects)
		g.Expect(winners).To(HaveLen(1), name)
		g.Expect(winners[0].origin).To(Equal(test.want), name)
		g.Expect(is[*clashError](err)).To(Equal(test.clash), name)
	}
}

func TestDigestCoversAllThatIsWritten(t *testing.T) {
	g := NewWithT(t)
	o := objectFrom("a", 5, "x")
	plain := o.digest()
	g.Expect(plain).To(Equal(content.DigestOf(o.manifest.Object)[:24]), "stored digests must stay valid")

	o.retrigger = "now"
	g.Expect(o.digest()).NotTo(Equal(plain))

	o.subresources = apply.Subresources{Names: []string{"status"}, Status: "one"}
	withStatus := o.digest()
	o.subresources.Status = "two"
	g.Expect(o.digest()).NotTo(Equal(withStatus))
}
