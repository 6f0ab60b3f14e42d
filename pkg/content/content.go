// Package content keeps immutable bytes in Secrets: compressed, split when
// large, and verified by digest whenever they are read.
package content

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
)

// MaxSize is the most that one piece of content may hold, uncompressed.
const MaxSize = 128 << 20

var (
	// ErrMissing means that some or all of the content is not where its Ref says.
	ErrMissing = errors.New("content is missing")

	// ErrCorrupt means that what is stored is not what the Ref names.
	ErrCorrupt = errors.New("content is corrupt")
)

// IsLost reports whether an error is ErrMissing or ErrCorrupt, and so will not pass by itself.
func IsLost(err error) bool { return errors.Is(err, ErrMissing) || errors.Is(err, ErrCorrupt) }

// Ref names content and says where it is. Small content is carried in the Ref.
type Ref struct {
	Digest string `json:"digest"`
	Size   int    `json:"size"`

	// Name is the stem of the Secrets' names. It is empty for inline content.
	Name string `json:"name,omitempty"`

	// Shared content is stored once for all clusters, not in a mailbox.
	Shared bool `json:"shared,omitempty"`

	Inline string `json:"inline,omitempty"`
}

// Inline returns a Ref that carries text itself.
func Inline(text []byte) Ref {
	return Ref{Digest: Digest(text), Size: len(text), Inline: string(text)}
}

// IsInline reports whether the content is in the Ref and in no Secret.
func (r Ref) IsInline() bool { return r.Name == "" }

// Verify returns ErrCorrupt unless data is the content that r names.
func (r Ref) Verify(data []byte) error {
	if got := Digest(data); got != r.Digest {
		return fmt.Errorf("%w: its digest is not the one in the plan", ErrCorrupt)
	}
	return nil
}

// Digest returns the SHA-256 of data, in hex.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// DigestOf returns the digest of a value's JSON, in which map keys are sorted.
// It panics on a type that JSON cannot express, which is a mistake in the program.
func DigestOf[T any](value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("digest of %T: %v", value, err))
	}
	return Digest(data)
}

// Key is a hub's secret. A digest sealed with it can be shown, or used as a
// name, without letting anyone confirm a guess at the content.
type Key []byte

// Seal returns the keyed hash of a digest.
func (k Key) Seal(digest string) []byte {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(digest))
	return mac.Sum(nil)
}

// Name returns the name under which the content with this digest is stored.
func (k Key) Name(digest string) string {
	return hex.EncodeToString(k.Seal(digest)[:16])
}
