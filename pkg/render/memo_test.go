package render

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheMemoHoldsManySmallResultsAndFewLargeOnes(t *testing.T) {
	for name, test := range map[string]struct{ results, size, builds int }{
		"small": {results: 500, size: 1 << 10, builds: 500},
		"large": {results: 3, size: memoBytes / 2, builds: 6},
	} {
		t.Run(name, func(t *testing.T) {
			g, m, result, builds := NewWithT(t), newMemo(), make([]byte, test.size), 0
			for i := range 2 * test.results {
				_, err := m.get([]string{fmt.Sprint(i % test.results)}, func() ([]byte, error) {
					builds++
					return result, nil
				})
				g.Expect(err).NotTo(HaveOccurred())
			}
			g.Expect(builds).To(Equal(test.builds))
			g.Expect(m.bytes).To(BeNumerically("<=", memoBytes))
		})
	}
}
