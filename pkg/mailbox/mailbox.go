// Package mailbox is the hub namespace through which the hub and one cluster's
// agent talk, and the identities that reach it.
//
// An agent has two. The join identity's token is long-lived and can do one
// thing: mint short-lived tokens of the agent identity, which reads the mailbox
// and writes its Reports and Lease. Deleting the two revokes everything.
package mailbox

import (
	"context"
	"fmt"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
)

const (
	// SystemNamespace holds Capstan's programs and state, in hub and spokes.
	SystemNamespace = "capstan-system"

	// ContentNamespace holds the content that clusters share. Agents can get
	// its Secrets but not list them.
	ContentNamespace = "capstan-content"

	// PlanName names a mailbox's Plan, a Secret.
	PlanName = "plan"
	// ReportName names a mailbox's Report.
	ReportName = "report"
	// HoldingsName names the Report that holds the cluster's inventory.
	HoldingsName = "holdings"
	// PredictionsName names the Report that holds the outcome of dry runs.
	PredictionsName = "predictions"
	// LeaseName names the Lease that the agent renews.
	LeaseName = "heartbeat"

	// ReportsAnnotation, on the Lease, changes when a Report has been made again, so that the agent fills it again.
	ReportsAnnotation = "capstan.dev/reports"

	// AgentAccount names the ServiceAccount of the agent identity.
	AgentAccount = "agent"

	agentRole   = "capstan-mailbox-agent"
	joinRole    = "capstan-mailbox-join"
	contentRole = "capstan-content-reader"
)

// Name returns the namespace of a cluster's mailbox. It depends on the UID, so
// that a new cluster under an old name inherits no Plan, status or credential.
func Name(cluster metav1.Object) string {
	stem := strings.ReplaceAll("capstan-"+cluster.GetNamespace()+"-"+cluster.GetName(), ".", "-")
	return fleet.Unique(stem, 63, cluster.GetNamespace(), cluster.GetName(), string(cluster.GetUID()))
}

// IsRole reports whether a ClusterRole is one of those that mailboxes give to agents.
func IsRole(name string) bool { return name == agentRole || name == joinRole || name == contentRole }

// NamespaceOf returns the namespace of content that a mailbox's Plan names.
func NamespaceOf(ref content.Ref, mailbox string) string {
	if ref.Shared {
		return ContentNamespace
	}
	return mailbox
}

// Ensure creates whatever part of a mailbox is missing.
func Ensure(ctx context.Context, c client.Client, name string) error {
	for _, object := range objects(name) {
		err := c.Get(ctx, client.ObjectKeyFromObject(object), object)
		if err != nil && client.IgnoreNotFound(err) == nil {
			err = client.IgnoreAlreadyExists(c.Create(ctx, object))
		}
		if err != nil {
			return fmt.Errorf("creating mailbox %s: %w", name, err)
		}
	}
	return nil
}

// Delete revokes a mailbox's identities and then deletes it.
func Delete(ctx context.Context, c client.Client, name string) error {
	parts := objects(name)
	namespace := parts[0]
	// The namespace goes last, since it is how an unfinished deletion is found again.
	plan := &corev1.Secret{ObjectMeta: meta(name, name, PlanName)}
	for _, object := range append(parts[1:], joinSecret(name), plan, namespace) {
		if err := c.Delete(ctx, object); fleet.IgnoreMissingKind(err) != nil {
			return fmt.Errorf("deleting mailbox %s: %w", name, err)
		}
	}
	// The agent could write to these, and so may have left finalizers on them.
	noFinalizers := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
	for _, object := range writable(name) {
		if err := c.Patch(ctx, object, noFinalizers); fleet.IgnoreMissingKind(err) != nil {
			return fmt.Errorf("deleting mailbox %s: %w", name, err)
		}
	}
	return nil
}

// objects lists a mailbox's parts, its namespace first.
func objects(mailbox string) []client.Object {
	agent := &corev1.ServiceAccount{ObjectMeta: meta(mailbox, mailbox, AgentAccount)}
	join := joinAccount(mailbox)
	return append([]client.Object{
		&corev1.Namespace{ObjectMeta: meta(mailbox, "", mailbox)},
		join,
		agent,
		binding(meta(mailbox, mailbox, "join"), joinRole, join),
		binding(meta(mailbox, mailbox, "agent"), agentRole, agent),
		binding(meta(mailbox, ContentNamespace, mailbox), contentRole, agent),
	}, writable(mailbox)...)
}

// writable lists the parts that the agent writes. The Lease is last, since an agent begins once it has renewed that.
func writable(mailbox string) []client.Object {
	return []client.Object{
		&capstanv1.Report{ObjectMeta: meta(mailbox, mailbox, ReportName)},
		&capstanv1.Report{ObjectMeta: meta(mailbox, mailbox, HoldingsName)},
		&capstanv1.Report{ObjectMeta: meta(mailbox, mailbox, PredictionsName)},
		lease(mailbox),
	}
}

func lease(mailbox string) *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: meta(mailbox, mailbox, LeaseName)}
}

// The join identity lives outside the mailbox, where a short-lived token cannot read its Secret.
func joinAccount(mailbox string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: meta(mailbox, SystemNamespace, mailbox)}
}

func joinSecret(mailbox string) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: meta(mailbox, SystemNamespace, mailbox), Type: corev1.SecretTypeServiceAccountToken}
	secret.Annotations = map[string]string{corev1.ServiceAccountNameKey: mailbox}
	return secret
}

func binding(meta metav1.ObjectMeta, role string, account *corev1.ServiceAccount) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		ObjectMeta: meta,
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}},
	}
}

func meta(mailbox, namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{capstanv1.MailboxLabel: mailbox}}
}
