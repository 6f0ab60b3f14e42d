package sandbox_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/test/sandbox"
)

func TestALogFromNowHasWholeLinesOnly(t *testing.T) {
	const whole = "one\ntwo\nthree\nfo"
	for before, want := range map[string][]string{
		"":        {"one", "two", "three"},
		"one\n":   {"two", "three"},
		"one\ntw": {"three"},
		whole:     {},
	} {
		g, log := NewWithT(t), sandbox.Log{Path: filepath.Join(t.TempDir(), "program.log")}
		g.Expect(os.WriteFile(log.Path, []byte(before), 0o600)).To(Succeed())
		later := log.FromNow()
		g.Expect(os.WriteFile(log.Path, []byte(whole), 0o600)).To(Succeed())
		g.Expect(later.Lines()).To(Equal(want), "after %q", before)
	}
}
