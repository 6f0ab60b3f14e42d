package content

import (
	"bytes"
	"testing"

	. "github.com/onsi/gomega"
)

func TestDecompress(t *testing.T) {
	text := bytes.Repeat([]byte("x"), 1000)
	packed := Compress(text)
	flipped := bytes.Clone(packed)
	flipped[len(flipped)-5] ^= 1 // In the checksum.

	NewWithT(t).Expect(Decompress(packed, len(text))).To(Equal(text))
	for name, test := range map[string]struct {
		packed []byte
		limit  int
	}{
		"one byte over the limit": {packed, len(text) - 1},
		"a bomb":                  {Compress(make([]byte, 16<<20)), 1 << 10},
		"cut short":               {packed[:len(packed)-4], len(text)},
		"damaged":                 {flipped, len(text)},
		"not gzip":                {text, len(text)},
		"nothing":                 {nil, len(text)},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(Decompress(test.packed, test.limit)).Error().To(MatchError(ErrCorrupt))
		})
	}
}

func TestKeyedNames(t *testing.T) {
	g := NewWithT(t)
	// RFC 4231, test case 2. Stored content is found by this name, so it must never change.
	g.Expect(Key("Jefe").Name("what do ya want for nothing?")).To(Equal("5bdcc146bf60754e6a042426089575c7"))

	digest := Digest([]byte("guess"))
	g.Expect(Key("one hub").Name(digest)).NotTo(Equal(Key("another").Name(digest)))
	g.Expect(NameOf(chunkName("plan-0a1b", 12))).To(Equal("plan-0a1b"))
}
