package selfupdate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
)

const fieldManager = "capstan-selfupdate"

// advance takes one step; the watch brings on the next. It returns the state,
// if it could be read, and when to look again if nothing happens first.
func (u *Updater) advance(ctx context.Context) (state *plan.WorkloadState, due time.Time, err error) {
	deployment, err := u.spoke.AppsV1().Deployments(mailbox.SystemNamespace).Get(ctx, DeploymentName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &plan.WorkloadState{Unmanaged: true}, due, nil
	}
	if err != nil {
		return nil, due, err
	}

	wanted, r := u.wanted.Load(), recordOf(deployment)
	if r.trial == nil || r.trial.Probations == 0 {
		u.proven = time.Time{}
	}
	now := u.clock.Now()
	switch decide(deployment, hashOf(wanted), now, u.proven) {
	case rest:
		err = u.sweep(ctx, deployment)
	case await:
		if due = r.trial.Deadline; CheckRollout(deployment) == nil {
			due = u.proven
		}
	case resume:
		r.trial.Deadline = now.Add(r.trial.Timeout)
		err = u.write(ctx, deployment, r, "Found the agent's update under way")
	case prove:
		r.trial.Probations++
		if err = u.write(ctx, deployment, r, "The agent's update is on probation"); err == nil {
			u.proven = now.Add(u.probation)
		}
	case begin:
		if err = u.begin(ctx, deployment.DeepCopy(), wanted); refused(err) {
			// This is reported even if whatever refused the change refuses the annotation too.
			r.rejection = reject(wanted.Hash, "the cluster refused it: "+err.Error())
			err = u.write(ctx, deployment, r, "The agent's update was refused", "cause", r.rejection.Cause)
		}
	case accept:
		err = u.write(ctx, deployment, record{hash: r.hash, rejection: r.rejection}, "Updated the agent")
	case undo:
		err = u.undo(ctx, deployment, r)
	case abandon:
		deployment.Spec = r.trial.LastGood
		err = u.write(ctx, deployment, record{hash: r.trial.LastGoodHash}, "Called off the agent's update")
	case forgive:
		err = u.write(ctx, deployment, record{hash: r.hash}, "The agent's rejected update is no longer wanted")
	}
	return new(r.state()), due, err
}

func (u *Updater) begin(ctx context.Context, deployment *appsv1.Deployment, wanted *plan.Workload) error {
	if err := u.prepare(ctx, wanted); err != nil {
		return err
	}
	r := putOnTrial(deployment, wanted)
	r.trial.Deadline = u.clock.Now().Add(wanted.Timeout)
	return u.write(ctx, deployment, r, "Updating the agent")
}

// prepare sees to all that a Workload's pod needs in order to start.
func (u *Updater) prepare(ctx context.Context, workload *plan.Workload) error {
	if labels := NamespaceLabels(workload); labels != nil {
		patch, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {Labels: labels}})
		if err != nil {
			return err
		}
		_, err = u.spoke.CoreV1().Namespaces().Patch(ctx, mailbox.SystemNamespace, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
		if err != nil {
			return fmt.Errorf("labelling the namespace for Pod Security: %w", err)
		}
	}
	for _, secret := range workload.PullSecrets {
		_, err := u.spoke.CoreV1().Secrets(mailbox.SystemNamespace).Create(ctx, &secret, metav1.CreateOptions{FieldManager: fieldManager})
		if client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("creating pull secret %s: %w", secret.Name, err)
		}
	}
	return nil
}

func (u *Updater) undo(ctx context.Context, deployment *appsv1.Deployment, r record) error {
	// The pods only explain the failure, so it is undone even if they cannot be listed.
	var pods []corev1.Pod
	options := metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(deployment.Spec.Selector)}
	if list, err := u.spoke.CoreV1().Pods(mailbox.SystemNamespace).List(ctx, options); err == nil {
		pods = list.Items
	}
	cause := causeOf(deployment, pods)
	if r.trial.Probations >= maxProbations {
		cause = "the new pod reached the hub, and then kept stopping"
	}
	undone := record{hash: r.trial.LastGoodHash, rejection: reject(r.hash, cause)}
	deployment.Spec = r.trial.LastGood
	return u.write(ctx, deployment, undone, "Undid the agent's update", "cause", undone.rejection.Cause)
}

// write stores the spec and the record together, and only over the version that was read.
func (u *Updater) write(ctx context.Context, deployment *appsv1.Deployment, r record, message string, keysAndValues ...any) error {
	r.writeTo(deployment)
	if _, err := u.spoke.AppsV1().Deployments(deployment.Namespace).Update(ctx, deployment, metav1.UpdateOptions{FieldManager: fieldManager}); err != nil {
		return err
	}
	u.unswept = true
	logr.FromContextOrDiscard(ctx).WithValues("workload", r.hash).Info(message, keysAndValues...)
	return nil
}

// sweep deletes the pull secrets that a Deployment with no update under way does not name.
func (u *Updater) sweep(ctx context.Context, deployment *appsv1.Deployment) error {
	if !u.unswept {
		return nil
	}
	secrets := u.spoke.CoreV1().Secrets(mailbox.SystemNamespace)
	list, err := secrets.List(ctx, metav1.ListOptions{LabelSelector: PullSecretLabel})
	if err != nil {
		return fmt.Errorf("listing pull secrets: %w", err)
	}
	for _, secret := range list.Items {
		if slices.Contains(deployment.Spec.Template.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: secret.Name}) {
			continue
		}
		if err := secrets.Delete(ctx, secret.Name, metav1.DeleteOptions{}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting pull secret %s: %w", secret.Name, err)
		}
	}
	u.unswept = false
	return nil
}

// refused tells a verdict of validation or admission from trouble that may pass.
func refused(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
}
