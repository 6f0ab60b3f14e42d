package redact

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestFoundHoldsOnlyWhatTheValueDoes(t *testing.T) {
	pieces := Pieces([]any{"hunter2", "unused", "user: robot\n  token: 12345678\n"})
	value := map[string]any{"url": "db://hunter2@host", "parsed": []any{int64(12345678)}, "plain": "nothing to hide"}
	NewWithT(t).Expect(Found(value, pieces)).To(ConsistOf("hunter2", "db://hunter2@host", "12345678"))
}
