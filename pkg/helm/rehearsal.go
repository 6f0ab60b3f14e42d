package helm

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/kube"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/rest"

	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/manifest"
)

// rehearse makes an upgrade's changes as dry runs, and returns the first that an admission policy or webhook denies.
// Helm would write all the others, and leave half of each version running. Any other error is left for
// the upgrade itself to meet, since it may come only from the dry run's not having made an earlier object.
func (k *kubeClient) rehearse(original, staying, target kube.ResourceList) error {
	changed := k.changedSince(original, target)
	if len(changed) < 2 || slices.ContainsFunc(changed, maySwayAdmission) {
		return nil
	}
	for i, info := range changed {
		if mayTakeOver(info, changed[:i]) {
			continue
		}
		var before kube.ResourceList
		if old := staying.Get(info); old != nil {
			before.Append(asDryRun(old))
		}
		if _, err := k.writer.UpdateThreeWayMerge(before, kube.ResourceList{asDryRun(info)}, false); isDenial(err) {
			return fmt.Errorf("%s would be refused, so no object of the release was changed: %w", handleOf(info).ID, err)
		}
	}
	return nil
}

func (k *kubeClient) changedSince(original, target kube.ResourceList) kube.ResourceList {
	before := map[inventory.ID]*unstructured.Unstructured{}
	for _, info := range original {
		marked := objectOf(info).DeepCopy()
		k.mark(marked)
		before[handleOf(info).ID] = marked
	}
	return target.Filter(func(info *resource.Info) bool { return !reflect.DeepEqual(before[handleOf(info).ID], objectOf(info)) })
}

// maySwayAdmission is true of what can be a policy, an exception to one, or carry the label that exempts from one.
// An upgrade that brings its own permission must not be refused for the lack of it.
func maySwayAdmission(info *resource.Info) bool {
	id := handleOf(info).ID
	return id.IsNamespace() || id.Group == admissionv1.GroupName || manifest.IsCustom(id.GroupKind())
}

// mayTakeOver is true of an Ingress or a Service that is written after another. Webhooks compare these with
// their siblings, and in a dry run the earlier one has not yet given up its host or its selector.
func mayTakeOver(info *resource.Info, earlier kube.ResourceList) bool {
	kind := handleOf(info).ID.GroupKind()
	return (kind == schema.GroupKind{Group: networkingv1.GroupName, Kind: "Ingress"} || kind == schema.GroupKind{Kind: "Service"}) &&
		slices.ContainsFunc(earlier, func(other *resource.Info) bool { return handleOf(other).ID.GroupKind() == kind })
}

func asDryRun(info *resource.Info) *resource.Info {
	dry := *info
	dry.Object = info.Object.DeepCopyObject()
	dry.Client = resource.NewClientWithOptions(info.Client, func(request *rest.Request) { request.Param("dryRun", metav1.DryRunAll) })
	return &dry
}

// isDenial goes by the API server's words, since Helm keeps only the text of an error.
func isDenial(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "denied the request") || strings.Contains(err.Error(), "denied request"))
}
