package template

import (
	"math"
	"reflect"
	"time"
)

const (
	maxSteps       = 1_000_000
	maxOutputBytes = 16 << 20
	// maxWorkBytes bounds the sum of all that functions read and make.
	maxWorkBytes = 128 << 20
	// maxDepth bounds the nesting of values, and of blocks and template calls together.
	maxDepth = 500
	// maxDuration catches what the other limits underrate. Only they give the same verdict on every machine.
	maxDuration = 30 * time.Second

	// elementBytes is roughly the memory that an element of a list or map takes besides its text.
	elementBytes = 16
)

// budget is what one expansion has used.
type budget struct {
	steps, depth int
	work         float64
	deadline     time.Time
}

func (b *budget) step(steps int) error {
	before := b.steps
	if b.steps += steps; b.steps > maxSteps {
		return problemf("over the limit of %d steps", maxSteps)
	}
	// Reading the clock costs more than most steps do.
	if before/16 != b.steps/16 && time.Now().After(b.deadline) {
		return problemf("over the limit of %s", maxDuration)
	}
	return nil
}

// spend takes a float so that estimates cannot overflow.
func (b *budget) spend(bytes float64) error {
	if bytes > maxWorkBytes {
		return problemf("it needs about %.0f bytes, over the limit of %d bytes of intermediate values", min(bytes, math.MaxInt64), maxWorkBytes)
	}
	if b.work += max(bytes, 0); b.work > maxWorkBytes {
		return problemf("over the limit of %d bytes of intermediate values", maxWorkBytes)
	}
	return nil
}

func (b *budget) descend(levels int) error {
	if b.depth += levels; b.depth > maxDepth {
		return problemf("over the limit of %d nested blocks and template calls", maxDepth)
	}
	return nil
}

// inspect pays for reading all of a value. It stops at one that contains itself, which would overflow
// the stack of whatever read it next, and, if it must be complete, at any part that is absent.
func (r *run) inspect(value any, complete bool, depth int) error {
	if depth > maxDepth {
		return problemf("a value contains itself, or is nested deeper than the limit of %d", maxDepth)
	}
	if g := r.gapOf(value); g != nil && complete {
		return g
	}
	v := reflect.ValueOf(value)
	size := elementBytes + 2*depth // Encoders indent.
	if v.Kind() == reflect.String {
		size += v.Len()
	}
	if err := r.budget.spend(float64(size)); err != nil {
		return err
	}
	if v.Kind() != reflect.Map && v.Kind() != reflect.Slice {
		return nil
	}
	var first error
	var firstKey string
	for key, item := range v.Seq2() {
		name := ""
		if key.Kind() == reflect.String {
			name = key.String()
		}
		r.budget.work += float64(len(name))
		err := r.inspect(item.Interface(), complete, depth+1)
		if _, isGap := err.(*gap); err != nil && !isGap { //nolint:errorlint // Never wrapped here.
			return err
		}
		// Of several gaps, the same one is named each time.
		if err != nil && (first == nil || name < firstKey) {
			first, firstKey = err, name
		}
	}
	return first
}

// surface is the size of a value without what its elements refer to.
func surface(value any) float64 {
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.String:
		return float64(v.Len())
	case reflect.Map, reflect.Slice:
		return float64(v.Len() * elementBytes)
	default:
		return 0
	}
}
