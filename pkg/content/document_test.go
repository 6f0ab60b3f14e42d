package content

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

var _ = Describe("A Document", func() {
	open := func() *Document[[]byte] { return NewDocument[[]byte](secrets, "plan", 1) }
	large := func() *[]byte { return new(noise(chunkSize + 1)) }

	It("is nil until it is saved", func(ctx SpecContext) {
		Expect(open().Load(ctx)).To(BeNil())
	})

	It("moves to pages when it outgrows its root, and back, leaving no page behind", func(ctx SpecContext) {
		writer := open()
		for _, step := range []struct {
			value   *[]byte
			secrets int
		}{{new(noise(10)), 1}, {large(), 3}, {large(), 3}, {new(noise(10)), 1}} {
			Expect(writer.Save(ctx, step.value)).To(Succeed())
			Expect(Digest(*must(open().Load(ctx)))).To(Equal(Digest(*step.value)))
			Expect(versions(ctx)).To(HaveLen(step.secrets))
		}
	})

	It("refuses a writer that has not seen the last version, and stays whole", func(ctx SpecContext) {
		writer, stale, latest := open(), open(), large()
		Expect(writer.Save(ctx, large())).To(Succeed())
		must(stale.Load(ctx))
		Expect(writer.Save(ctx, latest)).To(Succeed())

		Expect(stale.Save(ctx, large())).To(MatchError(apierrors.IsConflict, "IsConflict"))
		Expect(open().Save(ctx, large())).To(MatchError(apierrors.IsAlreadyExists, "IsAlreadyExists"))
		Expect(Digest(*must(open().Load(ctx)))).To(Equal(Digest(*latest)))
	})

	It("is an error, never an empty value, when its pages are lost", func(ctx SpecContext) {
		Expect(open().Save(ctx, large())).To(Succeed())
		Expect(Store{secrets: secrets, group: "plan"}.Retain(ctx)).To(Succeed())

		Expect(open().Load(ctx)).Error().To(MatchError(ErrMissing))
	})

	It("can be written over once it has been found corrupt", func(ctx SpecContext) {
		Expect(open().Save(ctx, new(noise(10)))).To(Succeed())
		root := secretNamed(ctx, "plan")
		root.Data[dataKey] = Compress([]byte("{not JSON"))
		Expect(server.Update(ctx, root)).To(Succeed())

		document := open()
		Expect(document.Load(ctx)).Error().To(MatchError(ErrCorrupt))
		Expect(document.Save(ctx, new([]byte("mended")))).To(Succeed())
		Expect(open().Load(ctx)).To(HaveValue(BeEquivalentTo("mended")))
	})

	It("refuses to read a later format", func(ctx SpecContext) {
		Expect(NewDocument[[]byte](secrets, "plan", 2).Save(ctx, new(noise(10)))).To(Succeed())

		Expect(open().Load(ctx)).Error().To(MatchError(&FormatError{What: "plan", Found: 2, Known: 1}))
	})
})
