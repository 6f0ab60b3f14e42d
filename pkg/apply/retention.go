package apply

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/inventory"
)

const (
	// createdAnnotation marks a namespace that was made only because something needed it.
	createdAnnotation = "capstan.dev/created-on-demand"

	// ManagedByLabel, ReleaseNameAnnotation and ReleaseNamespaceAnnotation are Helm's marks of ownership.
	ManagedByLabel             = "app.kubernetes.io/managed-by"
	ReleaseNameAnnotation      = "meta.helm.sh/release-name"
	ReleaseNamespaceAnnotation = "meta.helm.sh/release-namespace"

	helmPolicyAnnotation = "helm.sh/resource-policy"
)

// Fate is what happens to an object that is no longer wanted.
type Fate int

const (
	// Keep leaves the object in the cluster.
	Keep Fate = iota
	// Delete deletes it.
	Delete
	// DeleteIfEmpty deletes a namespace unless it holds other objects.
	DeleteIfEmpty
)

// Predates reports whether an object that is in no inventory is someone else's
// work, to be adopted and later left behind.
func Predates(live *unstructured.Unstructured) bool {
	return !ownedBySveltos(live) && live.GetAnnotations()[createdAnnotation] == ""
}

// FateOf decides about a live object that the inventory lists, as part of a release if one is given.
func FateOf(live *unstructured.Unstructured, item inventory.Item, release *inventory.ID) Fate {
	id, annotations := inventory.IDOf(live), live.GetAnnotations()
	policy := annotations[capstanv1.DeletionPolicyAnnotation]
	switch {
	case !stillOurs(live, item, release):
		return Keep
	case policy == capstanv1.DeletionPolicyDelete:
		return Delete
	case policy != "": // A misspelt policy keeps, too.
		return Keep
	case release != nil && strings.EqualFold(strings.TrimSpace(annotations[helmPolicyAnnotation]), "keep"):
		return Keep
	case item.Adopted, id.IsCRD(), holdsData(id.GroupKind()):
		return Keep
	case id.IsNamespace():
		return DeleteIfEmpty
	default:
		return Delete
	}
}

// stillOurs is false for an object that someone has replaced or taken over since.
func stillOurs(live *unstructured.Unstructured, item inventory.Item, release *inventory.ID) bool {
	if release != nil {
		annotations := live.GetAnnotations()
		return annotations[ReleaseNameAnnotation] == release.Name && annotations[ReleaseNamespaceAnnotation] == release.Namespace
	}
	return live.GetUID() == item.UID || IsMarked(live)
}

// IsMarked reports whether an object has Capstan's label.
func IsMarked(object *unstructured.Unstructured) bool {
	return object.GetLabels()[capstanv1.ManagedLabel] != ""
}

func holdsData(gk schema.GroupKind) bool {
	return gk.Group == "" && (gk.Kind == "PersistentVolumeClaim" || gk.Kind == "PersistentVolume")
}
