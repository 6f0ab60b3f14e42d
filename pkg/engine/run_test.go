package engine

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestPanicIsAFailure(t *testing.T) {
	NewWithT(t).Expect(guarded(func() error { panic("out of range") })).To(MatchError(ContainSubstring("out of range")))
}
