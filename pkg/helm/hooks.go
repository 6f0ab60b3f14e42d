package helm

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"capstan.dev/capstan/pkg/health"
)

// leftoverTimeout bounds the wait for the hook of an earlier attempt to go.
const leftoverTimeout = time.Minute

// createHooks gets past what an earlier attempt has left. A hook without the policy before-hook-creation
// outlives a failure or a crash, and Helm would then fail with "already exists" until a person deletes it.
func (k *kubeClient) createHooks(infos kube.ResourceList) (*kube.Result, error) {
	var missing kube.ResourceList
	for _, info := range infos {
		stays, err := k.clearLeftover(info)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", handleOf(info).ID, err)
		}
		if !stays {
			missing.Append(info)
		}
	}
	if len(missing) == 0 {
		return &kube.Result{}, nil
	}
	return k.writer.Create(missing)
}

// clearLeftover deletes a hook that has to run again or was not meant to last. Any other may hold data, and stays as it is.
func (k *kubeClient) clearLeftover(info *resource.Info) (stays bool, _ error) {
	handle, policies := handleOf(info), strings.ToLower(objectOf(info).GetAnnotations()[release.HookDeleteAnnotation])
	if policies == "" || strings.Contains(policies, string(release.HookBeforeHookCreation)) {
		return false, nil
	}
	live, err := k.objects.Get(k.ctx, handle)
	if live == nil || !isHook(live) {
		return false, err
	}
	passing := health.RunsToEnd(handle.ID.GroupKind()) || strings.Contains(policies, string(release.HookSucceeded))
	if !passing || handle.ID.IsCRD() {
		return true, nil
	}
	if _, errs := k.writer.Delete(kube.ResourceList{info}); len(errs) > 0 {
		return false, errors.Join(errs...)
	}
	return false, k.WaitForDelete(kube.ResourceList{info}, leftoverTimeout)
}

func isHook(object *unstructured.Unstructured) bool {
	_, found, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "annotations", release.HookAnnotation)
	return found
}

func areHooks(infos kube.ResourceList) bool { return len(infos) > 0 && isHook(objectOf(infos[0])) }
