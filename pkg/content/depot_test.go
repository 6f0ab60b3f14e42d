package content

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clocktesting "k8s.io/utils/clock/testing"
)

var _ = Describe("A Depot", func() {
	var (
		clock *clocktesting.FakePassiveClock
		depot *Depot
		data  []byte
		ref   Ref
	)
	restart := func() { depot = NewDepot(core, Key("hub").Name, clock) }

	BeforeEach(func(ctx SpecContext) {
		clock, data = clocktesting.NewFakePassiveClock(time.Now()), noise(chunkSize+1)
		restart()
		ref = must(depot.Put(ctx, namespace, data))
	})

	It("finds content by its name alone, and verifies it against that", func(ctx SpecContext) {
		Expect(Digest(must(depot.Get(ctx, namespace, ref.Name)))).To(Equal(ref.Digest))

		replace(ctx, ref.Name+"-1", Compress([]byte("other")))
		Expect(depot.Get(ctx, namespace, ref.Name)).Error().To(MatchError(ErrCorrupt))
	})

	It("trusts what it has seen whole until it is told of a loss, and then stores it again", func(ctx SpecContext) {
		chunk := secretNamed(ctx, ref.Name+"-1")
		remove(ctx, chunk.Name)
		Expect(depot.Has(ctx, namespace, ref)).To(BeTrue())

		Expect(depot.Lost(chunk)).To(BeTrue())
		Expect(depot.Has(ctx, namespace, ref)).To(BeFalse())
		Expect(depot.Lost(chunk)).To(BeFalse())

		must(depot.Put(ctx, namespace, data))
		restart()
		Expect(depot.Has(ctx, namespace, ref)).To(BeTrue())
	})

	It("collects content only if it has not been used since it was marked", func(ctx SpecContext) {
		chunk, marked := secretNamed(ctx, ref.Name+"-0"), clock.Now()
		clock.SetTime(marked.Add(time.Minute))
		must(depot.Has(ctx, namespace, ref))
		Expect(depot.Collect(ctx, chunk, marked)).To(Succeed())
		Expect(versions(ctx)).To(HaveKey(chunk.Name))

		Expect(depot.Collect(ctx, chunk, clock.Now())).To(Succeed())
		Expect(depot.Has(ctx, namespace, ref)).To(BeFalse())
	})

	It("does not collect a Secret that has been made anew since it was marked", func(ctx SpecContext) {
		marked := secretNamed(ctx, ref.Name+"-1")
		replace(ctx, marked.Name, marked.Data[dataKey])

		_ = depot.Collect(ctx, marked, clock.Now()) // The server refuses it.
		Expect(versions(ctx)).To(HaveKey(marked.Name))
	})
})
