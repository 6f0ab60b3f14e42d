//go:build linux && !race

// The race detector cannot run with its address space limited.

package limits

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

const (
	// allowedBytes is the address space that a bomb's process, and each of its workers, may add to what it starts with.
	allowedBytes = 1 << 30
	// maxResidentBytes is for the process that stands for hub or agent.
	maxResidentBytes = 320 << 20

	bombVariable = "CAPSTAN_TEST_BOMB"
)

// bomb is input that would take gigabytes, or for ever.
type bomb struct {
	// build returns the input, or the URL at which it is served. It runs before the cap.
	build func(*testing.T) string
	feed  func(ctx context.Context, input string) error
	// refusal is a regular expression.
	refusal string
}

// defuse feeds each bomb to the product in a process of its own, under a cap that the kernel enforces.
func defuse(t *testing.T, bombs map[string]bomb) {
	t.Helper()
	if name := os.Getenv(bombVariable); name != "" {
		feedUnderCap(t, bombs[name])
		return
	}
	for name, b := range bombs {
		t.Run(name, func(each *testing.T) {
			g := NewWithT(each)
			refusal, resident, took, err := inChild(each, t.Name(), name, b.build(each))
			g.Expect(err).NotTo(HaveOccurred())
			each.Logf("%.2f s, %d MiB: %.200s", took.Seconds(), resident>>20, refusal)
			g.Expect(refusal).To(MatchRegexp(b.refusal))
			g.Expect(resident).To(BeNumerically("<", maxResidentBytes))
		})
	}
}

func inChild(t *testing.T, test, name, input string) (refusal string, resident uint64, took time.Duration, _ error) {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+test+"$")
	child.Env, child.Stdin = append(os.Environ(), bombVariable+"="+name), strings.NewReader(input)
	output, err := child.CombinedOutput()
	if err == nil {
		_, err = fmt.Sscanf(string(output), "%q %d %d", &refusal, &resident, &took)
	}
	if err != nil {
		return "", 0, 0, fmt.Errorf("%w: %.2000s", err, output)
	}
	return refusal, resident, took, nil
}

func feedUnderCap(t *testing.T, b bomb) {
	g := NewWithT(t)
	input, err := io.ReadAll(os.Stdin)
	g.Expect(err).NotTo(HaveOccurred())
	limit := memory(g, "VmSize") + allowedBytes
	g.Expect(syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: limit, Max: limit})).To(Succeed())
	began := time.Now()
	refusal := fmt.Sprint(b.feed(t.Context(), string(input)))
	fmt.Printf("%q %d %d\n", refusal, memory(g, "VmHWM"), time.Since(began))
}

func memory(g Gomega, field string) uint64 {
	status, err := os.ReadFile("/proc/self/status")
	g.Expect(err).NotTo(HaveOccurred())
	kibibytes, err := strconv.ParseUint(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]), 10, 64)
	g.Expect(err).NotTo(HaveOccurred())
	return kibibytes << 10
}

func TestTheCapEndsAProcessThatIsNotGuarded(t *testing.T) {
	if os.Getenv(bombVariable) != "" {
		feedUnderCap(t, bomb{feed: func(_ context.Context, input string) error {
			return fmt.Errorf("%d", len(strings.Repeat(input, 2*allowedBytes)))
		}})
		return
	}
	_, _, _, err := inChild(t, t.Name(), "unguarded", "a")
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("out of memory")))
}
