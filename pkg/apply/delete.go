package apply

import (
	"cmp"
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// Delete deletes the very object that was read, and reports whether it is gone already.
// Its dependants are deleted in the background, unless propagation says otherwise.
func (c *Client) Delete(ctx context.Context, h Handle, live *unstructured.Unstructured, propagation metav1.DeletionPropagation) (gone bool, err error) {
	if live.GetDeletionTimestamp() == nil {
		gone, err := c.requestDeletion(ctx, h, live.GetUID(), cmp.Or(propagation, metav1.DeletePropagationBackground))
		if gone || err != nil && !isAbsent(err) {
			return gone, c.explain(h, err)
		}
	}
	live, err = c.Get(ctx, h)
	return live == nil && err == nil, err
}

// requestDeletion looks at the server's answer, which the dynamic client drops. Only an object that is gone is
// answered with a status that names it. One that lingers is answered with itself, as are some kinds in any case.
func (c *Client) requestDeletion(ctx context.Context, h Handle, uid types.UID, propagation metav1.DeletionPropagation) (gone bool, _ error) {
	options, err := json.Marshal(metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(uid)), PropagationPolicy: &propagation})
	if err != nil {
		return false, err
	}
	root := "/apis"
	if h.Resource.Group == "" {
		root = "/api"
	}
	result := c.raw.Delete().AbsPath(root, h.Resource.Group, h.Resource.Version).
		NamespaceIfScoped(h.ID.Namespace, h.ID.Namespace != "").Resource(h.Resource.Resource).Name(h.ID.Name).
		SetHeader("Accept", runtime.ContentTypeJSON).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(options).Do(ctx)
	if err := result.Error(); err != nil {
		return false, err
	}
	answer, _ := result.Raw()
	var status metav1.Status
	return json.Unmarshal(answer, &status) == nil && status.Status == metav1.StatusSuccess && status.Details != nil && status.Details.UID == uid, nil
}
