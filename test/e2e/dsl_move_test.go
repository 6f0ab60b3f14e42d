package e2e

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const clusterctlLabel = "clusterctl.cluster.x-k8s.io"

// cargo is what "clusterctl move" carries, owners first.
type cargo []*unstructured.Unstructured

// cargoOf finds what moves with a spoke's Cluster: its kubeconfig, what is labelled to move, and what those own.
func cargoOf(spoke *cluster) cargo {
	GinkgoHelper()
	carried := cargo{spoke.registration().read(), hub.secret(spoke.Name + "-kubeconfig").read()}
	isCarried := func(uid types.UID) bool {
		return slices.ContainsFunc(carried, func(item *unstructured.Unstructured) bool { return item.GetUID() == uid })
	}
	isMarked := func(labels map[string]string) bool {
		_, alone := labels[clusterctlLabel+"/move"]
		_, withOwned := labels[clusterctlLabel+"/move-hierarchy"]
		return alone || withOwned
	}

	// marked says, of each kind that clusterctl sees, whether all its objects move.
	marked := map[schema.GroupVersionKind]bool{
		corev1.SchemeGroupVersion.WithKind("SecretList"): false, corev1.SchemeGroupVersion.WithKind("ConfigMapList"): false,
	}
	var crds apiextensionsv1.CustomResourceDefinitionList
	Expect(hub.List(ctx, &crds, client.HasLabels{clusterctlLabel})).To(Succeed())
	for _, crd := range crds.Items {
		marked[schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Status.StoredVersions[0], Kind: crd.Spec.Names.ListKind}] = isMarked(crd.Labels)
	}

	for found := 0; found < len(carried); {
		found = len(carried)
		for kind, wholeKind := range marked {
			list := &unstructured.UnstructuredList{}
			list.SetGroupVersionKind(kind)
			Expect(hub.List(ctx, list, client.InNamespace(spoke.registeredIn))).To(Succeed())
			for _, item := range list.Items {
				owners := item.GetOwnerReferences()
				ownerStays := slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return !isCarried(owner.UID) })
				if !isCarried(item.GetUID()) && !ownerStays && (len(owners) > 0 || wholeKind || isMarked(item.GetLabels())) {
					carried = append(carried, &item)
				}
			}
		}
	}
	return carried
}

// createOn makes copies that keep labels, annotations and finalizers, and lose status and UID.
func (c cargo) createOn(target *cluster) {
	GinkgoHelper()
	uids := map[types.UID]types.UID{}
	for _, original := range c {
		copied := original.DeepCopy()
		copied.SetResourceVersion("")
		copied.SetUID("")
		delete(copied.Object, "status")
		owners := copied.GetOwnerReferences()
		for i := range owners {
			owners[i].UID = uids[owners[i].UID]
		}
		copied.SetOwnerReferences(owners)
		Expect(client.IgnoreAlreadyExists(target.Create(ctx, copied))).To(Succeed())
		Expect(target.Get(ctx, client.ObjectKeyFromObject(copied), copied)).To(Succeed())
		uids[original.GetUID()] = copied.GetUID()
	}
}

// deleteFrom replaces each object's annotations, deletes it and strips its finalizers. Cluster-scoped ones stay.
func (c cargo) deleteFrom(source *cluster) {
	GinkgoHelper()
	mark := client.RawPatch(types.JSONPatchType, []byte(`[{"op": "add", "path": "/metadata/annotations", "value": {"`+clusterctlLabel+`/delete-for-move": ""}}]`))
	strip := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))
	for _, item := range slices.Backward(c) {
		if item.GetNamespace() != "" {
			Expect(client.IgnoreNotFound(source.Patch(ctx, item, mark))).To(Succeed())
			Expect(client.IgnoreNotFound(source.Delete(ctx, item))).To(Succeed())
			Expect(client.IgnoreNotFound(source.Patch(ctx, item, strip))).To(Succeed())
		}
	}
}
