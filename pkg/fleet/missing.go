package fleet

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// IgnoreMissingKind returns nil for the error of an object that does not exist, whether or not its kind does.
func IgnoreMissingKind(err error) error {
	if meta.IsNoMatchError(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}
