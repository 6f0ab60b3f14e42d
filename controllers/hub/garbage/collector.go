// Package garbage deletes the content and revisions that nothing names any more.
package garbage

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/controllers/hub/delivery"
	"capstan.dev/capstan/controllers/hub/directory"
	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/controllers/hub/revisions"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/mailbox"
)

// Collector marks what is unused, waits a round, and deletes what has stayed so.
type Collector struct {
	Cache     client.Reader
	Clusters  *directory.Directory
	Profiles  *reconciling.Profiles
	Summaries *reconciling.Summaries
	Office    *delivery.Office
	Revisions *revisions.Library
	Depot     *content.Depot

	// Interval is the time between rounds, and so the least that unused content is kept.
	Interval time.Duration

	// marked holds the Secrets that were unused in the last round, which began at markedAt.
	marked   sets.Set[types.UID]
	markedAt time.Time

	// frozen is the last round's. What it lists never changes, so a history is read only once.
	frozen map[string][]content.Ref
}

// Start implements manager.Runnable.
func (c *Collector) Start(ctx context.Context) error {
	var lastErr string
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		err := c.collect(ctx)
		if err == nil {
			lastErr = ""
		} else if err.Error() != lastErr && ctx.Err() == nil {
			lastErr = err.Error()
			log.FromContext(ctx).Error(err, "Could not collect unused content")
		}
	}, c.Interval)
	return nil
}

func (c *Collector) collect(ctx context.Context) error {
	marked, markedAt := c.marked, c.markedAt
	c.marked, c.markedAt = sets.New[types.UID](), time.Now()
	used, namespaces, err := c.inUse(ctx)
	if err != nil {
		return err
	}

	secrets := fleet.MetadataList(corev1.SchemeGroupVersion.WithKind("Secret"))
	if err := c.Cache.List(ctx, secrets, client.MatchingLabels{capstanv1.ContentLabel: content.Loose}); err != nil {
		return err
	}
	var errs []error
	for i := range secrets.Items {
		secret := &secrets.Items[i]
		name, depot := content.NameOf(secret.Name), c.Depot
		if secret.Namespace == mailbox.SystemNamespace {
			depot = c.Revisions.Depot
		}
		if !namespaces.Has(secret.Namespace) || used.Has(types.NamespacedName{Namespace: secret.Namespace, Name: name}) {
			continue
		}
		if c.marked.Insert(secret.UID); marked.Has(secret.UID) {
			errs = append(errs, depot.Collect(ctx, secret, markedAt))
		}
	}
	return errors.Join(errs...)
}

// inUse returns all content that is named, and the namespaces for which that is known. Any doubt is an error.
func (c *Collector) inUse(ctx context.Context) (sets.Set[types.NamespacedName], sets.Set[string], error) {
	used, namespaces := sets.New[types.NamespacedName](), sets.New(mailbox.SystemNamespace, mailbox.ContentNamespace)
	for _, cluster := range c.Clusters.List("") {
		box, err := c.Office.Open(ctx, cluster)
		if err != nil {
			return nil, nil, err
		}
		name := mailbox.Name(cluster.Object)
		namespaces.Insert(name)
		for _, ref := range box.Refs() {
			used.Insert(types.NamespacedName{Namespace: mailbox.NamespaceOf(ref, name), Name: ref.Name})
		}
	}

	frozen, err := c.frozenInUse(ctx)
	if err != nil {
		return nil, nil, err
	}
	for name, refs := range frozen {
		used.Insert(types.NamespacedName{Namespace: mailbox.SystemNamespace, Name: name})
		for _, ref := range refs {
			used.Insert(types.NamespacedName{Namespace: mailbox.ContentNamespace, Name: ref.Name})
		}
	}
	return used, namespaces, nil
}
