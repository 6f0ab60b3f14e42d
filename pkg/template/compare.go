package template

import (
	"encoding/json"
	"math"
	"math/big"
	"reflect"
	"strings"
)

func (r *run) equalsAny(value, first any, more ...any) (bool, error) {
	for _, other := range append([]any{first}, more...) {
		if same, err := r.equals(value, other); same || err != nil {
			return same, err
		}
	}
	return false, nil
}

func (r *run) differs(a, b any) (bool, error) {
	same, err := r.equals(a, b)
	return !same, err
}

func (r *run) equals(a, b any) (bool, error) {
	if r.isNull(a) || r.isNull(b) {
		return r.isNull(a) == r.isNull(b) || r.isBlank(a) && r.isBlank(b), nil
	}
	if t := reflect.TypeOf(a); t == reflect.TypeOf(b) && t.Comparable() {
		return a == b, r.budget.spend(min(surface(a), surface(b)))
	}
	order, err := compare(a, b)
	return order == 0, err
}

func (r *run) isNull(value any) bool {
	return value == nil || r.gapOf(value) != nil
}

func (r *run) isBlank(value any) bool {
	g := r.gapOf(value)
	return value == "" || g != nil && g.blank
}

func ordering(holds func(order int) bool) func(a, b any) (bool, error) {
	return func(a, b any) (bool, error) {
		order, err := compare(a, b)
		return holds(order), err
	}
}

func compare(a, b any) (int, error) {
	if x, y := exactNumber(a), exactNumber(b); x != nil && y != nil {
		return x.Cmp(y), nil
	}
	if x, ok := a.(string); ok {
		if y, ok := b.(string); ok {
			return strings.Compare(x, y), nil
		}
	}
	return 0, problemf("cannot compare %s with %s", describe(a), describe(b))
}

// exactNumber returns nil for what is not a number.
func exactNumber(value any) *big.Float {
	if digits, ok := value.(json.Number); ok {
		number, _ := new(big.Float).SetPrec(1024).SetString(string(digits))
		return number
	}
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return new(big.Float).SetInt64(v.Int())
	case v.CanUint():
		return new(big.Float).SetUint64(v.Uint())
	case v.CanFloat() && !math.IsNaN(v.Float()):
		return big.NewFloat(v.Float())
	default:
		return nil
	}
}
