package engine

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/plan"
)

func TestASequenceOfReleasesStops(t *testing.T) {
	outcomes := []error{nil, &discovery.UnavailableError{}, &conflictError{}, errors.New("refused"), errors.New("last")}
	for name, test := range map[string]struct {
		settings plan.Settings
		errors   int
	}{
		"at a conflict":                        {plan.Settings{}, 2},
		"at a conflict with continueOnError":   {plan.Settings{ContinueOnError: true}, 2},
		"at a failure with continueOnConflict": {plan.Settings{ContinueOnConflict: true}, 3},
		"nowhere with both":                    {plan.Settings{ContinueOnConflict: true, ContinueOnError: true}, 4},
		"nowhere in parallel":                  {plan.Settings{Parallel: true}, 4},
	} {
		t.Run(name, func(t *testing.T) {
			errs := forEachRelease(outcomes, test.settings, func(outcome error) error { return outcome })
			NewWithT(t).Expect(errs).To(Equal(outcomes[1 : 1+test.errors]))
		})
	}
}

func TestAFailedReleaseIsNotRetriedAtThePaceOfAConflict(t *testing.T) {
	g := NewWithT(t)
	g.Expect(joinReleaseErrors(nil)).To(Succeed())
	g.Expect(is[*conflictError](joinReleaseErrors([]error{&conflictError{}, &conflictError{}}))).To(BeTrue())

	mixed := joinReleaseErrors([]error{&conflictError{}, errors.New("refused")})
	g.Expect(is[*conflictError](mixed)).To(BeFalse())
	g.Expect(mixed).To(MatchError(And(ContainSubstring("is managed by"), ContainSubstring("refused"))))
}
