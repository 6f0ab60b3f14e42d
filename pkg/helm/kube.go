package helm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"helm.sh/helm/v3/pkg/kube"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/resource"

	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/reload"
)

// kubeClient stands between Helm's actions and the cluster. Helm still creates
// and patches, but waits are by watch and can be cancelled, and what is deleted is the host's decision.
type kubeClient struct {
	*session
	ctx    context.Context //nolint:containedctx // Helm's interface passes none.
	writer *kube.Client

	// rehearsing is set during an upgrade, and replaying while the hooks are those of a stored revision.
	rehearsing, replaying bool

	// unreachable holds what was last left out of a build.
	unreachable []*unstructured.Unstructured

	// created lists the objects that the last update found missing.
	created []inventory.ID

	// deleteErr keeps the cause of the last failure to delete, which Helm's uninstall drops.
	deleteErr error
}

var (
	_ kube.Interface              = (*kubeClient)(nil)
	_ kube.InterfaceExt           = (*kubeClient)(nil)
	_ kube.InterfaceThreeWayMerge = (*kubeClient)(nil)
)

// IsReachable saves a request: the next one says as much.
func (k *kubeClient) IsReachable() error { return context.Cause(k.ctx) }

// Build leaves validation to the API server. Helm's own downloads OpenAPI
// documents for each action, and checks nothing when the server validates.
func (k *kubeClient) Build(reader io.Reader, _ bool) (kube.ResourceList, error) {
	text, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	manifests, err := k.decode(string(text))
	if err != nil {
		return nil, err
	}
	hooks := slices.ContainsFunc(manifests, isHook)
	if hooks && !k.replaying {
		if err := k.requireServed(manifests, true); err != nil {
			return nil, err
		}
	}
	contents, err := k.locate(k.ctx, manifests)
	if err != nil {
		return nil, err
	}
	if !hooks {
		k.unreachable = contents.Unreachable
	} else if err := contents.Err(); err != nil {
		return nil, err
	}

	var infos kube.ResourceList
	for _, object := range contents.Objects {
		client, err := k.restClient(object.Resource.GroupVersion())
		if err != nil {
			return nil, err
		}
		mapping := &meta.RESTMapping{
			Resource: object.Resource.GroupVersionResource, GroupVersionKind: object.Resource.GroupVersionKind(), Scope: meta.RESTScopeRoot,
		}
		if object.Resource.Namespaced {
			mapping.Scope = meta.RESTScopeNamespace
		}
		apply.DropPlaceholders(object.Manifest)
		infos.Append(&resource.Info{
			Client: client, Mapping: mapping, Namespace: object.ID.Namespace, Name: object.ID.Name, Object: object.Manifest,
		})
	}
	return infos, nil
}

func (k *kubeClient) Create(infos kube.ResourceList) (*kube.Result, error) {
	if len(infos) == 0 || areHooks(infos) {
		return k.createHooks(infos)
	}
	written, err := k.track(infos)
	if err != nil {
		return &kube.Result{}, err
	}
	defer written()
	return k.writer.Create(infos)
}

// UpdateThreeWayMerge is called by an install that takes ownership.
func (k *kubeClient) UpdateThreeWayMerge(original, target kube.ResourceList, force bool) (*kube.Result, error) {
	return k.Update(original, target, force)
}

// Update merges three ways for custom resources too. Helm 3 compares only their
// old and new manifests, and would leave a changed field as it is.
func (k *kubeClient) Update(original, target kube.ResourceList, force bool) (*kube.Result, error) {
	previous := map[inventory.ID]*unstructured.Unstructured{}
	for _, info := range original {
		// An object that Helm adopts is its own original, and the two must not change together.
		previous[handleOf(info).ID] = objectOf(info).DeepCopy()
	}
	// Helm gets only the originals that stay, so that it deletes nothing itself.
	var staying kube.ResourceList
	contents := Contents{Unreachable: k.unreachable}
	for _, info := range target {
		handle := handleOf(info)
		contents.Objects = append(contents.Objects, Object{Handle: handle})
		if attempted := k.attempted[handle.ID]; attempted != nil {
			earlier := cmp.Or(previous[handle.ID], attempted)
			previous[handle.ID] = (&unstructured.Unstructured{Object: union(earlier.Object, attempted.Object)}).DeepCopy()
		}
		if err := k.keepExcluded(handle, objectOf(info), previous[handle.ID]); err != nil {
			return &kube.Result{}, fmt.Errorf("%s: %w", handle.ID, err)
		}
		if manifest := previous[handle.ID]; manifest != nil {
			manifest.SetGroupVersionKind(info.Mapping.GroupVersionKind)
			old := *info
			old.Object = manifest
			staying.Append(&old)
		}
	}

	written, err := k.track(target)
	if err == nil {
		err = k.readOnce(target)
	}
	if err == nil {
		err = k.keepRestarts(staying, target)
	}
	if err == nil && k.rehearsing && !force {
		err = k.rehearse(original, staying, target)
	}
	if err != nil {
		return &kube.Result{}, err
	}
	result, err := k.writer.UpdateThreeWayMerge(staying, target, force)
	written()
	k.created = nil
	for _, info := range result.Created {
		k.created = append(k.created, handleOf(info).ID)
	}
	if err == nil {
		// New pods may need what the old ones hold, so pruning begins before the
		// wait, as in Helm. It is finished, and its errors met, once the release is deployed.
		_ = k.host.Prune(k.ctx, k.wants(contents), false)
	}
	return result, err
}

func (k *kubeClient) keepExcluded(handle apply.Handle, desired, previous *unstructured.Unstructured) error {
	excluded := k.host.Excluded(desired)
	if len(excluded) == 0 {
		return nil
	}
	live, err := k.objects.Get(k.ctx, handle)
	if live == nil {
		return err
	}
	apply.KeepLive(desired, live, excluded)
	if previous != nil {
		apply.KeepLive(previous, live, excluded)
	}
	return nil
}

// keepRestarts keeps the reloader's mark on workloads. A chart that leaves its pods' annotations
// null, or an upgrade by force, would take it off, and so restart them once more.
func (k *kubeClient) keepRestarts(staying, target kube.ResourceList) error {
	for _, info := range target {
		handle := handleOf(info)
		if !reload.Covers(handle.ID.GroupKind()) || !staying.Contains(info) {
			continue
		}
		live, err := k.objects.Get(k.ctx, handle)
		if err != nil {
			return fmt.Errorf("%s: %w", handle.ID, err)
		}
		if live != nil {
			reload.KeepMark(objectOf(info), live)
		}
	}
	return nil
}

// track tells the host of objects about to be written. The function that it
// returns passes on the server's answers, with which Helm replaces the manifests.
func (k *kubeClient) track(infos kube.ResourceList) (written func(), _ error) {
	desired := make([]*unstructured.Unstructured, len(infos))
	for i, info := range infos {
		desired[i] = objectOf(info).DeepCopy()
	}
	err := k.host.Own(k.ctx, handlesOf(infos, func(schema.GroupKind) bool { return true }))
	return func() {
		for i, info := range infos {
			if live := objectOf(info); live.GetUID() != "" {
				k.host.Written(desired[i], live)
			}
		}
	}, err
}

// Delete is called for hooks, and for all of a release's objects when it is uninstalled.
func (k *kubeClient) Delete(infos kube.ResourceList) (*kube.Result, []error) {
	if len(infos) == 0 {
		return &kube.Result{}, nil // A hook that is an empty list must not be taken for the release.
	}
	if areHooks(infos) {
		result, errs := k.writer.Delete(infos)
		k.deleteErr = errors.Join(errs...)
		return result, errs
	}
	if k.deleteErr = k.host.Prune(k.ctx, keepNothing, true); k.deleteErr != nil {
		return nil, []error{k.deleteErr}
	}
	return &kube.Result{Deleted: infos}, nil
}

func keepNothing(inventory.ID) bool { return false }

func objectOf(info *resource.Info) *unstructured.Unstructured {
	if object, ok := info.Object.(*unstructured.Unstructured); ok {
		return object
	}
	return &unstructured.Unstructured{}
}

func handleOf(info *resource.Info) apply.Handle {
	gvk := info.Mapping.GroupVersionKind
	return apply.Handle{
		ID:       inventory.ID{Group: gvk.Group, Kind: gvk.Kind, Namespace: info.Namespace, Name: info.Name},
		Resource: discovery.Resource{GroupVersionResource: info.Mapping.Resource, Kind: gvk.Kind, Namespaced: info.Namespaced()},
	}
}

func handlesOf(infos kube.ResourceList, wanted func(schema.GroupKind) bool) []apply.Handle {
	var handles []apply.Handle
	for _, info := range infos {
		if handle := handleOf(info); wanted(handle.ID.GroupKind()) {
			handles = append(handles, handle)
		}
	}
	return handles
}
