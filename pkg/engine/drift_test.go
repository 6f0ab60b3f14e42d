package engine

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

func TestWithFinding(t *testing.T) {
	type findings = []configv1.ObjectDrift
	held := configv1.ObjectDrift{Object: "a", State: configv1.DriftHeld, Fields: []string{"/data"}}
	stillHeld, wider, repaired := held, held, held
	stillHeld.Time, wider.Fields, repaired.State = metav1.Now(), []string{"/data", "/spec"}, configv1.DriftRepaired
	var repairs findings
	for i := range plan.MaxListed {
		repairs = append(repairs, configv1.ObjectDrift{Object: fmt.Sprint(i), State: configv1.DriftRepaired})
	}

	for name, test := range map[string]struct {
		before  findings
		finding configv1.ObjectDrift
		want    findings
		changed bool
	}{
		"the same drift again is no news":    {findings{held}, stillHeld, findings{held}, false},
		"more fields are":                    {findings{held}, wider, findings{wider}, true},
		"a repair replaces the drift":        {findings{held}, repaired, findings{repaired}, true},
		"every repair is news":               {findings{repaired}, repaired, findings{repaired}, true},
		"what is outstanding stays first":    {findings{held}, repairs[0], findings{held, repairs[0]}, true},
		"the oldest repair makes room":       {repairs, repaired, append(findings{repaired}, repairs[:plan.MaxListed-1]...), true},
		"repairs never push outstanding out": {repairs, held, append(findings{held}, repairs...), true},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			after, changed := withFinding(test.before, test.finding)
			g.Expect(after).To(Equal(test.want))
			g.Expect(changed).To(Equal(test.changed))
		})
	}
}
