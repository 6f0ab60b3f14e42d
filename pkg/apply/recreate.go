package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/inventory"
)

// replaceTimeout bounds the two requests between which an object does not exist.
const replaceTimeout = 30 * time.Second

// ErrTerminating means that an object has been deleted to be made anew, and has yet to go.
var ErrTerminating = errors.New("it is being deleted, and will be made again once it is gone")

// CheckRecreation is given the error with which Apply has failed. It returns the live object
// if deleting and creating it would get past that, and otherwise the error to show.
func (c *Client) CheckRecreation(ctx context.Context, h Handle, desired *unstructured.Unstructured, refusal error) (*unstructured.Unstructured, error) {
	if !namesInvalidField(refusal) {
		return nil, refusal
	}
	live, err := c.Get(ctx, h)
	if live == nil {
		return nil, cmp.Or(err, refusal)
	}

	// The server validates and admits an object before it finds that the name is taken.
	// What is valid when new, and invalid as an update, differs in a field that cannot change.
	_, err = c.Endpoint(h).Create(ctx, desired, metav1.CreateOptions{
		FieldManager: FieldManager, FieldValidation: metav1.FieldValidationStrict, DryRun: []string{metav1.DryRunAll},
	})
	if client.IgnoreAlreadyExists(err) != nil {
		return nil, fmt.Errorf("not recreated, since a new one would be refused too: %w", c.explain(h, err))
	}
	if why := protection(desired, live); why != "" {
		return nil, fmt.Errorf("not recreated, since %s: %w", why, refusal)
	}
	return live, nil
}

// Recreate deletes the object that CheckRecreation returned and applies the
// desired one. If finalizers hold the old one, it returns ErrTerminating.
func (c *Client) Recreate(ctx context.Context, h Handle, live, desired *unstructured.Unstructured, options Options) (*unstructured.Unstructured, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	// Neither a newer order nor a shutdown may come between the two.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), replaceTimeout)
	defer cancel()
	if gone, err := c.Delete(ctx, h, live, ""); !gone {
		return nil, cmp.Or(err, ErrTerminating)
	}
	return c.Apply(ctx, h, desired, options)
}

// namesInvalidField is false for an admission policy's refusal, which is Invalid too but must not be got around.
func namesInvalidField(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsInvalid(err) && status.ErrStatus.Details != nil &&
		slices.ContainsFunc(status.ErrStatus.Details.Causes, func(cause metav1.StatusCause) bool { return cause.Type != "" })
}

// protection says why an object may not be deleted to be made anew, if there is a reason.
func protection(desired, live *unstructured.Unstructured) string {
	const annotation = capstanv1.DeletionPolicyAnnotation
	policies := []string{desired.GetAnnotations()[annotation], live.GetAnnotations()[annotation]}
	for _, policy := range policies {
		if policy != "" && policy != capstanv1.DeletionPolicyDelete {
			return fmt.Sprintf("it has the annotation %s: %s", annotation, policy)
		}
	}
	if !slices.Contains(policies, capstanv1.DeletionPolicyDelete) && takesDataWithIt(live) {
		return fmt.Sprintf("that would lose data and it lacks the annotation %s: %s", annotation, capstanv1.DeletionPolicyDelete)
	}
	return ""
}

func takesDataWithIt(live *unstructured.Unstructured) bool {
	id := inventory.IDOf(live)
	if id.GroupKind() == (schema.GroupKind{Group: "apps", Kind: "StatefulSet"}) {
		claims, _, _ := unstructured.NestedString(live.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
		return claims == "Delete"
	}
	return id.IsCRD() || id.IsNamespace() || holdsData(id.GroupKind())
}
