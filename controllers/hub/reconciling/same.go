package reconciling

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
)

// Same is semantic equality, and several times as quick for values that are equal to the letter, as most are.
func Same[T any](a, b *T) bool { return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) }
