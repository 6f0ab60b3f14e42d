package content

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

var _ = Describe("A Store", func() {
	var store Store
	BeforeEach(func() { store = NewStore(secrets, Loose) })

	DescribeTable("gives back what it was given, and stores it only once",
		func(ctx SpecContext, size, chunks int) {
			data := noise(size)
			ref := must(store.Put(ctx, "blob", data))
			Expect(Digest(must(store.Get(ctx, ref)))).To(Equal(Digest(data)))

			stored := versions(ctx)
			Expect(stored).To(HaveLen(chunks))
			Expect(store.Put(ctx, "blob", data)).To(Equal(ref))
			Expect(versions(ctx)).To(Equal(stored))
		},
		Entry("when empty", 0, 1),
		Entry("when it fills a Secret", chunkSize, 1),
		Entry("when it is one byte more", chunkSize+1, 2),
	)

	DescribeTable("gives nothing of damaged content, and mends it on the next Put",
		func(ctx SpecContext, damage func(context.Context), want error) {
			data := noise(chunkSize + 10)
			ref := must(store.Put(ctx, "blob", data))

			damage(ctx)
			Expect(store.Get(ctx, ref)).Error().To(MatchError(want))
			must(store.Put(ctx, "blob", data))
			must(store.Get(ctx, ref))
		},
		Entry("with a chunk missing", func(ctx context.Context) { remove(ctx, "blob-1") }, ErrMissing),
		Entry("with other bytes in a chunk", func(ctx context.Context) { replace(ctx, "blob-1", Compress(noise(10))) }, ErrCorrupt),
		Entry("with a chunk that is not gzip", func(ctx context.Context) { replace(ctx, "blob-0", []byte("junk")) }, ErrCorrupt),
	)

	It("verifies inline content too, and refuses an absurd size unread", func(ctx SpecContext) {
		ref := Inline([]byte("small"))
		Expect(store.Get(ctx, ref)).To(BeEquivalentTo("small"))
		ref.Inline = "smell"
		Expect(store.Get(ctx, ref)).Error().To(MatchError(ErrCorrupt))
		Expect(store.Get(ctx, Ref{Name: "blob", Size: MaxSize + 1})).Error().To(MatchError(ErrCorrupt))
	})

	It("keeps the content's name out of an error, and does not take a refusal for a loss", func(ctx SpecContext) {
		ref := must(store.Put(ctx, "unguessable", noise(10)))
		Expect(server.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "nobody"}})).To(Succeed())
		powerless := must(corev1client.NewForConfig(server.ConfigWithToken(must(server.Token(ctx, namespace, "nobody")))))

		_, err := NewStore(powerless.Secrets(namespace), Loose).Get(ctx, ref)
		Expect(err).To(MatchError(apierrors.IsForbidden, "IsForbidden"))
		Expect(err.Error()).NotTo(ContainSubstring("unguessable"))
		Expect(IsLost(err)).To(BeFalse())
	})

	It("retains the named content, and whatever is not its own", func(ctx SpecContext) {
		must(store.Put(ctx, "kept", noise(10)))
		must(store.Put(ctx, "kept-not", noise(10)))
		must(Store{secrets: secrets, group: "plan"}.Put(ctx, "page", noise(10)))
		must(secrets.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "foreign-0"}}, metav1.CreateOptions{}))

		Expect(store.Retain(ctx, "kept")).To(Succeed())
		Expect(versions(ctx)).To(And(HaveLen(3), Not(HaveKey("kept-not-0"))))
	})
})
