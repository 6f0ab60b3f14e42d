package sharing

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestOnlyEqualValuesAreShared(t *testing.T) {
	g, pool := NewWithT(t), NewPool[*[]string]()
	first, equal, other := &[]string{"a"}, &[]string{"a"}, &[]string{"b"}

	g.Expect(pool.Share("key", first)).To(BeIdenticalTo(first))
	g.Expect(pool.Share("key", equal)).To(BeIdenticalTo(first))
	g.Expect(pool.Share("key", other)).To(BeIdenticalTo(other), "a key is only a hint")

	own := equal
	With(&own, &other)
	g.Expect(own).To(BeIdenticalTo(equal))
	With(&own, &first)
	g.Expect(own).To(BeIdenticalTo(first))
}
