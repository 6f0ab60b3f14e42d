package mailbox

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	"capstan.dev/capstan/test/property"
)

func TestNamesAreValidAndDistinct(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		mailboxes, names := property.Taken[[3]string]{}, property.Names(t)
		for _, namespace := range names {
			if len(validation.IsDNS1123Label(namespace)) > 0 {
				continue
			}
			for _, name := range names {
				for _, uid := range []string{"6b1c", "7d2f"} {
					cluster := &metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(uid)}
					mailboxes.Claim(t, Name(cluster), [3]string{namespace, name, uid}, validation.IsDNS1123Label)
				}
			}
		}
	})
}
