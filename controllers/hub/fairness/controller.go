// Package fairness has the API server queue agents' requests apart from all others.
//
// Agents share no group, and a FlowSchema has no pattern for namespaces. So it has to list every mailbox.
package fairness

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/mailbox"
)

// +kubebuilder:rbac:groups=flowcontrol.apiserver.k8s.io,resources=flowschemas,verbs=list;watch;update,resourceNames=capstan-agents

// SchemaName names the FlowSchema, which is installed without rules.
const SchemaName = "capstan-agents"

// restPerMailbox spaces the writes out as they grow, while a fleet is being registered.
const restPerMailbox = 2 * time.Millisecond

// Reconciler keeps the rules of the agents' FlowSchema.
type Reconciler struct {
	Client client.Client

	restUntil time.Time
}

// SetupWithManager adds the controller.
func (r *Reconciler) SetupWithManager(mgr manager.Manager) error {
	anyChange := reconciling.Enqueue(func(context.Context, client.Object) []string { return []string{SchemaName} })
	return reconciling.NewController[string](mgr, "fairness", 1).
		Watches(&flowcontrolv1.FlowSchema{}, anyChange).
		Watches(&corev1.Namespace{}, anyChange).
		Complete(reconciling.Quiet(r))
}

// Reconcile implements reconcile.TypedReconciler.
func (r *Reconciler) Reconcile(ctx context.Context, name string) (reconcile.Result, error) {
	if rest := time.Until(r.restUntil); rest > 0 {
		return reconcile.Result{RequeueAfter: rest}, nil
	}
	schema := &flowcontrolv1.FlowSchema{}
	if err := r.Client.Get(ctx, client.ObjectKey{Name: name}, schema); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	var namespaces corev1.NamespaceList
	if err := r.Client.List(ctx, &namespaces, client.UnsafeDisableDeepCopy); err != nil {
		return reconcile.Result{}, err
	}
	rules := rulesFor(namespaces.Items)
	if equality.Semantic.DeepEqual(schema.Spec.Rules, rules) {
		return reconcile.Result{}, nil
	}
	schema.Spec.Rules, r.restUntil = rules, time.Now().Add(time.Duration(len(namespaces.Items))*restPerMailbox)
	return reconcile.Result{}, r.Client.Update(ctx, schema)
}

// rulesFor match all that an agent asks of the hub, with either of its identities.
func rulesFor(namespaces []corev1.Namespace) []flowcontrolv1.PolicyRulesWithSubjects {
	reached := []string{mailbox.ContentNamespace}
	for i := range namespaces {
		if name := namespaces[i].Name; namespaces[i].Labels[capstanv1.MailboxLabel] == name {
			reached = append(reached, name)
		}
	}
	slices.Sort(reached)
	return []flowcontrolv1.PolicyRulesWithSubjects{{
		Subjects: []flowcontrolv1.Subject{{Kind: flowcontrolv1.SubjectKindGroup, Group: &flowcontrolv1.GroupSubject{Name: serviceaccount.AllServiceAccountsGroup}}},
		ResourceRules: []flowcontrolv1.ResourcePolicyRule{{
			APIGroups: []string{flowcontrolv1.APIGroupAll}, Resources: []string{flowcontrolv1.ResourceAll}, Verbs: []string{flowcontrolv1.VerbAll},
			Namespaces: reached,
		}},
	}}
}
