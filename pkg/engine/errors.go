package engine

import (
	"errors"
	"fmt"
	"slices"

	"capstan.dev/capstan/pkg/plan"
)

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// joinErrors is errors.Join for a message that is shown on one line.
func joinErrors(errs []error) error {
	var joined error
	for _, err := range errs {
		if joined == nil {
			joined = err
		} else if err != nil {
			joined = fmt.Errorf("%w; %w", joined, err)
		}
	}
	return joined
}

// joinSome is joinErrors for a list that may be too long to show.
func joinSome(errs []error) error {
	if len(errs) > plan.MaxListed {
		errs = append(slices.Clip(errs[:plan.MaxListed]), fmt.Errorf("and %d more", len(errs)-plan.MaxListed))
	}
	return joinErrors(errs)
}
