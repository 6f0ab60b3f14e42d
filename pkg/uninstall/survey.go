// Package uninstall takes Capstan off a hub.
//
// Deleting a profile under a working hub uninstalls its add-ons, and deleting one under no hub
// hangs on its finalizer. So the hub is stopped, and seen to have stopped, before anything else is touched.
package uninstall

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/selfupdate"
)

// Options say how much goes beyond the hub's program and its rights.
type Options struct {
	// Withdraw has the add-ons withdrawn first.
	Withdraw bool
	// CRDs deletes Capstan's kinds, and so every profile and registered cluster.
	CRDs bool
	// Namespaces deletes all that the hub has stored.
	Namespaces bool
}

// Revokes reports whether the mailboxes go. They are of no use without their clusters, or without the agents' identities.
func (o Options) Revokes() bool { return o.CRDs || o.Namespaces }

// Plan is what would be deleted, stage by stage. It holds only objects that Capstan has installed.
type Plan struct {
	Options

	// Program is the hub's Deployment, and Rights are its ServiceAccounts, roles, bindings and priorities with the API server.
	Program, Rights []install.Part
	Mailboxes       []string
	Kinds, Spaces   []install.Part

	// Spared has the namespaces that were asked for, but hold what is not the hub's, each with why.
	Spared []string

	Profiles, Clusters int
	// Removing counts the withdrawals that were ordered before, which agents may still carry out.
	Removing int

	// finalized are the kinds on which the hub puts finalizers, as far as their CRDs are Capstan's.
	finalized []schema.GroupVersionKind
}

// NewPlan changes nothing. It returns install.ErrNotInstalled if the cluster has no trace of a hub.
func NewPlan(ctx context.Context, c client.Reader, options Options) (*Plan, error) {
	parts, err := install.ReadParts(ctx, c)
	if err != nil {
		return nil, err
	}
	var foreign []string
	for _, part := range parts {
		if options.Namespaces && part.Wanted.GetKind() == "Namespace" && part.Live != nil && !install.IsInstalled(part.Live) {
			foreign = append(foreign, part.String()+", because Capstan did not create it")
		}
	}
	parts = slices.DeleteFunc(parts, func(part install.Part) bool { return part.Live == nil || !install.IsInstalled(part.Live) })
	// A spoke has that one namespace too.
	if !slices.ContainsFunc(parts, func(part install.Part) bool { return part.Live.Name != mailbox.SystemNamespace }) {
		if _, err := install.ReadSettings(ctx, c); err != nil {
			return nil, err
		}
	}
	plan := sortParts(parts, options)
	plan.Spared = foreign
	if err := plan.spareNamespaces(ctx, c); err != nil {
		return nil, err
	}
	if err := plan.findMailboxes(ctx, c); err != nil {
		return nil, err
	}
	return plan, plan.countFleet(ctx, c)
}

func sortParts(parts []install.Part, options Options) *Plan {
	plan := &Plan{Options: options}
	for _, part := range parts {
		name := part.Wanted.GetName()
		switch part.Wanted.GetKind() {
		case "Deployment":
			plan.Program = append(plan.Program, part)
		case "Namespace":
			if options.Namespaces {
				plan.Spaces = append(plan.Spaces, part)
			}
		case "CustomResourceDefinition":
			if kind, found := finalizedKinds[name]; found {
				plan.finalized = append(plan.finalized, configv1.GroupVersion.WithKind(kind))
			}
			if options.CRDs {
				plan.Kinds = append(plan.Kinds, part)
			}
		default:
			if options.Revokes() || !mailbox.IsRole(name) {
				plan.Rights = append(plan.Rights, part)
			}
		}
	}
	return plan
}

func (p *Plan) spareNamespaces(ctx context.Context, c client.Reader) error {
	asked := p.Spaces
	p.Spaces = nil
	for _, namespace := range asked {
		tenant, err := p.otherTenantOf(ctx, c, namespace.Live.Name)
		if err != nil {
			return fmt.Errorf("looking into %s: %w", namespace, err)
		}
		if tenant == "" {
			p.Spaces = append(p.Spaces, namespace)
		} else {
			p.Spared = append(p.Spared, fmt.Sprintf("%s, because it holds %s", namespace, tenant))
		}
	}
	return nil
}

// otherTenantOf names something in a namespace that must not go with the hub, if there is any.
func (p *Plan) otherTenantOf(ctx context.Context, c client.Reader, namespace string) (string, error) {
	for _, tenant := range []struct {
		kind   schema.GroupVersionKind
		stays  bool
		format string
	}{
		{clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind), true, "the Cluster API cluster %s, which would be destroyed"},
		{libv1.GroupVersion.WithKind(libv1.SveltosClusterKind), !p.CRDs, "the registration of cluster %s"},
		{configv1.GroupVersion.WithKind(configv1.ProfileKind), !p.CRDs, "Profile %s"},
	} {
		found := fleet.MetadataList(tenant.kind)
		if err := c.List(ctx, found, client.InNamespace(namespace), client.Limit(1)); fleet.IgnoreMissingKind(err) != nil {
			return "", err
		}
		if tenant.stays && len(found.Items) > 0 {
			return fmt.Sprintf(tenant.format, found.Items[0].Name), nil
		}
	}
	for _, kind := range []string{"Deployment", "DaemonSet", "StatefulSet"} {
		workloads := fleet.MetadataList(appsv1.SchemeGroupVersion.WithKind(kind))
		if err := c.List(ctx, workloads, client.InNamespace(namespace)); err != nil {
			return "", err
		}
		for _, workload := range workloads.Items {
			switch {
			case workload.Name == selfupdate.DeploymentName:
				return "an agent, which keeps this cluster's own add-ons in repair", nil
			case !install.IsInstalled(&workload):
				return kind + " " + workload.Name + ", which is not part of the hub", nil
			}
		}
	}
	return "", nil
}

func (p *Plan) findMailboxes(ctx context.Context, c client.Reader) error {
	if !p.Revokes() {
		return nil
	}
	var namespaces corev1.NamespaceList
	if err := c.List(ctx, &namespaces, client.HasLabels{capstanv1.MailboxLabel}); err != nil {
		return fmt.Errorf("listing the mailboxes: %w", err)
	}
	p.Mailboxes = nil
	for _, namespace := range namespaces.Items {
		if namespace.Labels[capstanv1.MailboxLabel] == namespace.Name {
			p.Mailboxes = append(p.Mailboxes, namespace.Name)
		}
	}
	return nil
}

func (p *Plan) countFleet(ctx context.Context, c client.Reader) error {
	profiles, err := fleet.ListProfiles(ctx, c, "")
	if fleet.IgnoreMissingKind(err) != nil {
		return fmt.Errorf("listing the profiles: %w", err)
	}
	for _, profile := range profiles {
		p.Removing += int(profile.GetStatus().Clusters.Removing)
	}
	agents := fleet.MetadataList(capstanv1.GroupVersion.WithKind("ClusterAgent"))
	if err := c.List(ctx, agents); fleet.IgnoreMissingKind(err) != nil {
		return fmt.Errorf("listing the clusters: %w", err)
	}
	p.Profiles, p.Clusters = len(profiles), len(agents.Items)
	return nil
}
