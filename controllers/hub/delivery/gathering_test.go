package delivery

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"

	"capstan.dev/capstan/pkg/plan"
)

func TestAPlanWaitsOnlyWhileAwaitedRendersKeepComing(t *testing.T) {
	for name, test := range map[string]struct {
		awaited, arrived int
		apart, want      time.Duration
	}{
		"a change that is no render":   {awaited: 50},
		"the only render":              {awaited: 1, arrived: 1},
		"one of many":                  {awaited: 50, arrived: 1, want: gatherStep},
		"most of many":                 {awaited: 50, arrived: 49, apart: time.Millisecond, want: maxGatherGap},
		"the last of many":             {awaited: 50, arrived: 50, apart: time.Millisecond},
		"a trickle that does not stop": {awaited: 50, arrived: 21, apart: maxGatherTime / 20},
	} {
		t.Run(name, func(t *testing.T) {
			g, now := gathering{awaited: sets.New[plan.Profile]()}, time.Now()
			for i := range test.awaited {
				g.awaited.Insert(plan.Profile{Name: fmt.Sprint(i)})
			}
			for i := range test.arrived {
				now = now.Add(test.apart)
				g.arrived(plan.Profile{Name: fmt.Sprint(i)}, now)
			}
			NewWithT(t).Expect(g.remaining(now)).To(Equal(test.want))
		})
	}
}
