package command

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func annotate(ctx context.Context, c client.Client, object client.Object, key, value string) error {
	before := object.DeepCopyObject().(client.Object)
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{key: value}))
	return c.Patch(ctx, object, client.MergeFrom(before))
}

func unannotate(ctx context.Context, c client.Client, object client.Object, key string) error {
	return c.Patch(ctx, object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:null}}}`, key)))
}
