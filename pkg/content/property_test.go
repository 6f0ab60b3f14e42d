package content_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/test/property"
)

// incompressible draws bytes by their seed, which is far quicker than one by one.
func incompressible(t *rapid.T, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{rapid.Byte().Draw(t, "seed")}).Read(data) // It never fails.
	return data
}

// anyPlan sets fields by reflection, so that a new one is covered too.
func anyPlan() *rapid.Generator[plan.Plan] {
	return rapid.MakeCustom[plan.Plan](rapid.MakeConfig{Types: map[reflect.Type]*rapid.Generator[any]{
		reflect.TypeFor[appsv1.Deployment](): rapid.Just(appsv1.Deployment{Spec: appsv1.DeploymentSpec{Paused: true}}).AsAny(),
		reflect.TypeFor[corev1.Secret]():     rapid.Just(corev1.Secret{Data: map[string][]byte{"key": {0xff}}}).AsAny(),
		reflect.TypeFor[string]():            rapid.StringN(0, 4, -1).AsAny(),
	}, Fields: map[reflect.Type]map[string]*rapid.Generator[any]{
		// Lists within lists would otherwise make each Plan many megabytes.
		reflect.TypeFor[plan.Settings]():   {"Checks": rapid.Just(plan.Checks{}).AsAny()},
		reflect.TypeFor[plan.Withdrawal](): {"Checks": rapid.Just(plan.Checks{}).AsAny()},
	}})
}

var _ = Describe("At any size", func() {
	It("content comes back as it was stored", func(ctx SpecContext) {
		store := content.NewStore(content.SecretsOfSpec(), content.Loose)
		property.CheckFew(GinkgoT(), func(t *rapid.T) {
			g := NewWithT(t)
			edge := rapid.IntRange(1, 2).Draw(t, "chunks") * content.ChunkSize
			data := incompressible(t, 3*content.ChunkSize)
			for _, size := range []int{rapid.IntRange(0, len(data)).Draw(t, "size"), edge - 1, edge, edge + 1} {
				ref, err := store.Put(ctx, content.Key("key").Name(content.Digest(data[:size])), data[:size])
				g.Expect(err).NotTo(HaveOccurred())
				read, err := store.Get(ctx, ref)
				g.Expect(content.Digest(read), err).To(Equal(content.Digest(data[:size])), "%d bytes", size)
			}
			g.Expect(store.Retain(ctx)).To(Succeed())
		})
	})

	It("a Plan comes back as it was saved, and leaves no page of an earlier one", func(ctx SpecContext) {
		secrets := content.SecretsOfSpec()
		open := func() *content.Document[plan.Plan] {
			return content.NewDocument[plan.Plan](secrets, "plan", plan.Format)
		}
		writer := open()
		property.CheckFew(GinkgoT(), func(t *rapid.T) {
			g := NewWithT(t)
			// Base64 packs to about three quarters, so the second size is near the most that a root holds.
			sizes := []int{
				0,
				content.ChunkSize * rapid.IntRange(128, 136).Draw(t, "percent") / 100,
				2*content.ChunkSize + rapid.IntRange(-1, 1).Draw(t, "offset"),
			}
			for _, size := range rapid.Permutation(sizes).Draw(t, "order") {
				saved := new(anyPlan().Draw(t, "plan"))
				encoded, err := json.Marshal(saved)
				g.Expect(err).NotTo(HaveOccurred())
				padding := max(size-len(encoded), 0)
				saved.Epoch += base64.StdEncoding.EncodeToString(incompressible(t, padding))[:padding]

				g.Expect(writer.Save(ctx, saved)).To(Succeed())
				loaded, err := open().Load(ctx)
				g.Expect(equality.Semantic.DeepEqual(loaded, saved), err).To(BeTrue(), "%d bytes", size)
				stored, err := secrets.List(ctx, metav1.ListOptions{})
				g.Expect(len(stored.Items)-1, err).To(BeElementOf(0, (len(encoded)+padding+content.ChunkSize-1)/content.ChunkSize))
			}
		})
	})
})

func TestNamesAreValidAndDistinct(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		secrets := property.Taken[string]{}
		for _, key := range rapid.SliceOfNDistinct(rapid.StringMatching("[ab]{32}"), 2, 2, rapid.ID).Draw(t, "keys") {
			for _, text := range property.Names(t) {
				digest := content.Digest([]byte(text))
				for kind, name := range []string{content.Key(key).Name(digest), content.Key(key).RevisionName(digest)} {
					for _, chunk := range []int{0, 1, content.MaxSize / content.ChunkSize} {
						secret := content.ChunkName(name, chunk)
						secrets.Claim(t, secret, fmt.Sprint(kind, key, text, chunk), validation.IsDNS1123Subdomain)
						NewWithT(t).Expect(content.NameOf(secret)).To(Equal(name))
					}
				}
			}
		}
	})
}

// A damaged root is an error of the kind that has it written anew, and never an empty Plan.
func FuzzPlanDocument(f *testing.F) {
	whole := `{"epoch": "a", "entries": [{"profile": {"kind": "Profile", "name": "web"}, "features": [{"id": "Helm", "parts": [{"chart": {}}]}]}]}`
	f.Add([]byte(whole), uint8(0))
	f.Add([]byte(whole), uint8(4))
	f.Add([]byte(`{"withdrawals": [null], "steering": {"agent": {"deployment": 1}}}`), uint8(0))
	f.Fuzz(func(t *testing.T, text []byte, lost uint8) {
		g, packed := NewWithT(t), content.Compress(text)
		decode := func(data []byte) (*plan.Plan, error) {
			return content.NewDocument[plan.Plan](nil, "plan", plan.Format).Decode(t.Context(), &corev1.Secret{Data: map[string][]byte{"data": data}})
		}
		decoded, err := decode(packed[:max(len(packed)-int(lost), 0)])
		if err != nil || lost > 0 {
			g.Expect(err).To(MatchError(content.ErrCorrupt))
			return
		}
		encoded, err := json.Marshal(decoded)
		g.Expect(err).NotTo(HaveOccurred())
		again, err := decode(content.Compress(encoded))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(again.Entries).To(HaveLen(len(decoded.Entries)))
		for i, entry := range again.Entries {
			for j := range entry.Features {
				g.Expect(entry.Features[j].Refs()).To(Equal(decoded.Entries[i].Features[j].Refs()))
			}
		}
	})
}
