package preview

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
)

// applied returns what the hub would hold once an object is written over an existing one, which may be nil.
// A file states all of an object, except for what others add: status, annotations, and parts of a cluster.
func applied(existing, written *unstructured.Unstructured) *unstructured.Unstructured {
	object, kind := written.DeepCopy(), KeyOf(written).GroupKind
	switch {
	case kind == secretKind:
		storeSecret(object)
	case kind == clusterAPIKind.GroupKind() && object.GroupVersionKind() != clusterAPIKind:
		delete(object.Object, "spec")
		delete(object.Object, "status")
		object.SetGroupVersionKind(clusterAPIKind)
	}
	if existing == nil {
		return object
	}

	object.SetUID(existing.GetUID())
	object.SetGeneration(existing.GetGeneration())
	object.SetCreationTimestamp(existing.GetCreationTimestamp())
	object.SetDeletionTimestamp(existing.GetDeletionTimestamp())
	object.SetFinalizers(existing.GetFinalizers())
	object.SetOwnerReferences(existing.GetOwnerReferences())
	if delete(object.Object, "status"); existing.Object["status"] != nil {
		object.Object["status"] = existing.Object["status"]
	}
	keep := func(path []string, keeps func(key string) bool) {
		fields, _, _ := unstructured.NestedMap(existing.Object, path...)
		for key, value := range fields {
			if _, stated, _ := unstructured.NestedFieldNoCopy(object.Object, append(path, key)...); !stated && keeps(key) {
				_ = unstructured.SetNestedField(object.Object, value, append(path, key)...) // The path leads through maps.
			}
		}
	}
	keepOthers := func(path ...string) {
		ours := appliedKeys(existing, path)
		keep(path, func(key string) bool { return !ours.Has(key) || isToolMark(key) })
	}
	keepOthers("metadata", "annotations")
	keep([]string{"metadata", "labels"}, isToolMark)
	if isCluster(kind) {
		// A file that says nothing of labels or spec is about the rest.
		_, hasLabels, _ := unstructured.NestedFieldNoCopy(written.Object, "metadata", "labels")
		keep([]string{"metadata", "labels"}, func(string) bool { return !hasLabels })
		if _, hasSpec := object.Object["spec"]; hasSpec {
			keepOthers("spec")
		} else {
			keep([]string{"spec"}, func(string) bool { return true })
		}
	}
	return object
}

// isToolMark is true of the labels and annotations that tools add to what they apply or manage, and would add again.
func isToolMark(key string) bool {
	return slices.ContainsFunc([]string{
		capstanv1.KubernetesVersionLabel, clusterv1.ClusterNameLabel, "topology.cluster.x-k8s.io/",
		"kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/", "argocd.argoproj.io/", "meta.helm.sh/",
		"app.kubernetes.io/instance", "app.kubernetes.io/managed-by",
	}, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// appliedKeys returns the keys of a map that an earlier apply has set, and that the next one removes unless it repeats them.
func appliedKeys(object *unstructured.Unstructured, path []string) sets.Set[string] {
	keys := sets.New[string]()
	collect := func(document []byte, prefix string) {
		var fields map[string]any
		_ = json.Unmarshal(document, &fields) // A record that cannot be read claims nothing.
		for _, step := range path {
			fields, _ = fields[prefix+step].(map[string]any)
		}
		for key := range fields {
			keys.Insert(strings.TrimPrefix(key, prefix))
		}
	}
	collect([]byte(object.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), "")
	for _, entry := range object.GetManagedFields() {
		if entry.Operation == metav1.ManagedFieldsOperationApply && entry.FieldsV1 != nil {
			record, _ := entry.FieldsV1.MarshalJSON()
			collect(record, "f:")
		}
	}
	return keys
}

// storeSecret does what an API server does to a Secret.
func storeSecret(secret *unstructured.Unstructured) {
	texts, _, _ := unstructured.NestedStringMap(secret.Object, "stringData")
	data, _ := secret.Object["data"].(map[string]any)
	if data == nil {
		data = map[string]any{}
	}
	for key, text := range texts {
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	delete(secret.Object, "stringData")
	secret.Object["data"] = data
	if secret.Object["type"] == nil {
		secret.Object["type"] = string(corev1.SecretTypeOpaque)
	}
}
