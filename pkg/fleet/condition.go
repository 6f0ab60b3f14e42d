package fleet

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Condition returns the condition of a type, which is zero if there is none.
func Condition(conditions []metav1.Condition, conditionType string) metav1.Condition {
	return *cmp.Or(meta.FindStatusCondition(conditions, conditionType), &metav1.Condition{})
}
