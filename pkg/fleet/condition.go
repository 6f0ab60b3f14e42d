package fleet

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// FetchingMessage is that of a profile's Ready condition while the hub fetches what its latest spec names.
const FetchingMessage = "fetching charts and sources"

// Condition returns the condition of a type, which is zero if there is none.
func Condition(conditions []metav1.Condition, conditionType string) metav1.Condition {
	return *cmp.Or(meta.FindStatusCondition(conditions, conditionType), &metav1.Condition{})
}
