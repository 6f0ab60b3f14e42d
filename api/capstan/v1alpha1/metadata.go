package v1alpha1

// Annotations that users set.
const (
	// TemplateValuesAnnotation, on a cluster, holds YAML that templates see as .ClusterValues.
	TemplateValuesAnnotation = "capstan.dev/template-values"

	// HoldRepairAnnotation, on a deployed object, suspends drift repair until an RFC 3339 time.
	HoldRepairAnnotation = "capstan.dev/hold-repair-until"

	// DeletionPolicyAnnotation, on a deployed object, says what happens when it
	// is no longer wanted: DeletionPolicyDelete or DeletionPolicyKeep.
	DeletionPolicyAnnotation = "capstan.dev/deletion-policy"

	// AbandonRemovalAnnotation, on a profile or a ClusterSummary, ends a
	// withdrawal and leaves in the cluster whatever has not been removed yet.
	AbandonRemovalAnnotation = "capstan.dev/abandon-removal"

	// WithdrawAllAnnotation, on a cluster, makes it match no profile, so that its add-ons are withdrawn.
	WithdrawAllAnnotation = "capstan.dev/withdraw-all"

	// PausedAnnotation, on a cluster, pauses it for Capstan alone. Its value, which may be empty, says why.
	PausedAnnotation = "capstan.dev/paused"

	// RemoveUnclaimedAnnotation, on a ClusterAgent, lists unclaimed profiles to
	// withdraw, as Kind/name with commas between. The hub takes it off once it has given the order.
	RemoveUnclaimedAnnotation = "capstan.dev/remove-unclaimed"

	// ConfirmRemovalAnnotation, on a profile, lists ids from its status.heldRemovals, with commas between.
	ConfirmRemovalAnnotation = "capstan.dev/confirm-removal"

	// RetryAnnotation, on a profile, ends the rollback whose id it holds.
	RetryAnnotation = "capstan.dev/retry"

	// UndoAnnotation, on a profile, reads REVISION.NUMBER:EARLIER. While that
	// revision, under that number, is the last in its history, the earlier one runs instead.
	UndoAnnotation = "capstan.dev/undo"

	// PinnedRevisionAnnotation has a ClusterProfile run the content of a stored revision instead of its own spec's.
	PinnedRevisionAnnotation = "capstan.dev/pinned-revision"

	// PromotedAnnotation, on a pinned ClusterProfile, lets per-cluster content through each time its value changes.
	PromotedAnnotation = "capstan.dev/promoted"

	// KeepClustersAnnotation, on a profile, lists label selectors with semicolons between. A cluster that
	// has the profile keeps it while it matches one. A promotion lists the stages that no change has reached.
	KeepClustersAnnotation = "capstan.dev/keep-clusters"
)

// Values of DeletionPolicyAnnotation.
const (
	// DeletionPolicyDelete deletes an object that would otherwise be kept: a
	// CRD, a volume or its claim, a namespace in use, or an adopted object.
	DeletionPolicyDelete = "Delete"

	// DeletionPolicyKeep leaves the object in the cluster.
	DeletionPolicyKeep = "Keep"
)

// Labels that Capstan sets.
const (
	// KubernetesVersionLabel holds a cluster's version, such as v1.32.6, for selectors. The name is Sveltos's.
	KubernetesVersionLabel = "projectsveltos.io/k8s-version"

	// ManagedLabel marks the objects of the Resources and Kustomize features, so
	// that they can be watched. Ownership is recorded apart, in the inventory.
	ManagedLabel = "capstan.dev/managed"

	// MailboxLabel marks the hub objects that belong to one cluster's mailbox, and names it.
	MailboxLabel = "capstan.dev/mailbox"

	// ContentLabel marks the Secrets that hold content, and names their group,
	// such as the document that they are pages of.
	ContentLabel = "capstan.dev/content"
)
