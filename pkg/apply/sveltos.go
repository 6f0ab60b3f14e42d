package apply

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/client-go/util/retry"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/inventory"
)

const (
	sveltosManager         = "application/apply-patch"
	sveltosReasonLabel     = "projectsveltos.io/reason"
	sveltosOwnerAnnotation = "projectsveltos.io/owner-name"
)

// WrittenBySveltos reports whether Sveltos has deployed an object, even if it has let go of it since.
func WrittenBySveltos(live *unstructured.Unstructured) bool {
	return live.GetLabels()[sveltosReasonLabel] != ""
}

// ownedBySveltos reports whether Sveltos would have deleted an object with its profile.
func ownedBySveltos(live *unstructured.Unstructured) bool {
	// Older versions named the owner by a reference.
	isProfile := func(ref metav1.OwnerReference) bool {
		return strings.HasPrefix(ref.APIVersion, configv1.GroupVersion.Group+"/") && (ref.Kind == configv1.ClusterProfileKind || ref.Kind == configv1.ProfileKind)
	}
	return WrittenBySveltos(live) && (live.GetAnnotations()[sveltosOwnerAnnotation] != "" || slices.ContainsFunc(live.GetOwnerReferences(), isProfile))
}

// Inherit makes the fields that Sveltos set Capstan's, and changes no value. The next Apply then
// removes Sveltos's marks, and later ones what the manifest drops. It returns the object as it was, or nil.
func (c *Client) Inherit(ctx context.Context, h Handle, options Options) (live *unstructured.Unstructured, err error) {
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if live, err = c.Get(ctx, h); live == nil || !WrittenBySveltos(live) {
			return err
		}
		entries, err := inheritedFields(live, options.manager())
		if err != nil || reflect.DeepEqual(entries, live.GetManagedFields()) {
			return err
		}
		patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": live.GetResourceVersion(), "managedFields": entries}})
		if err != nil {
			return err
		}
		_, err = c.Endpoint(h).Patch(ctx, h.ID.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: options.manager()})
		return c.explain(h, err)
	})
	return live, err
}

// inheritedFields returns an object's managed fields, with Sveltos's given to another manager.
func inheritedFields(live *unstructured.Unstructured, manager string) ([]metav1.ManagedFieldsEntry, error) {
	entries, subresources := live.GetManagedFields(), sets.New[string]()
	for i, entry := range entries {
		// Sveltos replaces CRDs instead of applying them, under the name of whichever of its programs does that.
		replacedCRD := inventory.IDOf(live).IsCRD() && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+sveltosReasonLabel+`"`))
		if entry.Manager != manager && (entry.Manager == sveltosManager || replacedCRD) {
			// The library merges only the entries of updates.
			entries[i].Manager, entries[i].Operation = sveltosManager, metav1.ManagedFieldsOperationUpdate
			subresources.Insert(entry.Subresource)
		}
	}
	upgraded := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ManagedFields: entries}}
	for subresource := range subresources {
		if err := csaupgrade.UpgradeManagedFields(upgraded, sets.New(sveltosManager), manager, csaupgrade.Subresource(subresource)); err != nil {
			return nil, err
		}
	}
	return upgraded.ManagedFields, nil
}
