package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/source"
	"capstan.dev/capstan/pkg/template"
)

const (
	defaultURLInterval = 5 * time.Minute
	defaultGitInterval = time.Minute
	minInterval        = time.Second
)

// treeReference is a Git repository, a URL or else a Flux source, and what is wanted of it.
// It has its own copy of what it points to.
type treeReference struct {
	Git       *configv1.GitRepository
	RemoteURL *configv1.RemoteURL
	Flux      reference
	Selection source.Selection

	// Chart, whose fields are expanded, is set if its dependencies are to be fetched.
	Chart *configv1.HelmChart
}

func (t treeReference) secretRef() *corev1.SecretReference {
	switch {
	case t.Git != nil:
		return t.Git.SecretRef
	case t.RemoteURL != nil:
		return t.RemoteURL.SecretRef
	}
	return nil
}

func gitFields(git *configv1.GitRepository) map[string]*string {
	if git == nil {
		return nil
	}
	return map[string]*string{"git.url": &git.URL, "git.branch": &git.Branch, "git.tag": &git.Tag, "git.commit": &git.Commit}
}

func hasActions(fields map[string]*string) bool {
	for _, text := range fields {
		if template.HasActions(*text) {
			return true
		}
	}
	return false
}

// isFixedTree reports whether every cluster gets the same files by the same credentials.
func (r *Revision) isFixedTree(ref treeReference) bool {
	if ref.Git == nil && ref.RemoteURL == nil {
		return r.isFixed(ref.Flux)
	}
	return !hasActions(gitFields(ref.Git)) && r.isFixedSecret(ref.secretRef())
}

// FrozenTree is a tree, or why there was none.
type FrozenTree struct {
	// Origin names it to a person.
	Origin string `json:"origin"`
	Tree   *Tree  `json:"tree,omitempty"`

	// Switches and Subresources are from a Flux source's annotations.
	Switches     []string `json:"switches,omitempty"`
	Subresources string   `json:"subresources,omitempty"`

	// Absent marks the failure that optional excuses.
	Absent bool `json:"absent,omitempty"`
	Failure
}

// located is a reference as it is for one cluster.
type located struct {
	treeReference
	origin source.Origin
	// object is the Flux source, or else the Secret with the credentials, if any.
	object SourceKey
}

func (l located) isFlux() bool { return isFluxKind(l.object.Kind) }

func (l located) String() string {
	if l.isFlux() {
		return l.object.String()
	}
	return l.origin.String()
}

// key leaves out what a Secret holds, so that a new password neither makes a revision nor loses what was fetched.
func (l located) key() string {
	parts := []string{content.DigestOf(l.origin), l.object.String(), content.DigestOf(l.Selection)}
	if l.Chart != nil {
		parts = append(parts, content.DigestOf(l.Chart.RegistryCredentialsConfig))
	}
	return content.DigestOf(parts)[:32]
}

func (r *reading) locate(ctx context.Context, ref treeReference) (l located, err error) {
	l.treeReference = ref
	switch git, remote := ref.Git, ref.RemoteURL; {
	case git != nil:
		named := git.Branch+git.Tag+git.Commit != ""
		if err := r.expandAll(ctx, gitFields(git)); err != nil {
			return l, err
		}
		if named && git.Branch+git.Tag+git.Commit == "" {
			return l, invalid("git: the branch, tag or commit is empty for this cluster")
		}
		l.origin = source.Origin{
			URL: git.URL, Git: &source.GitReference{Branch: git.Branch, Tag: git.Tag, Commit: git.Commit},
			Access: source.Access{InsecureSkipTLSVerify: git.InsecureSkipTLSVerify},
		}
	case remote != nil:
		l.origin = source.Origin{URL: remote.URL, Access: source.Access{InsecureSkipTLSVerify: remote.InsecureSkipTLSVerify, PlainHTTP: remote.PlainHTTP}}
	default:
		l.object, err = r.resolve(ctx, ref.Flux)
		return l, err
	}
	if secret := ref.secretRef(); secret != nil {
		l.object, err = r.resolve(ctx, secretReference(secret))
	}
	return l, err
}

// tree returns a tree as it was frozen, or else as it is.
func (r *reading) tree(ctx context.Context, ref treeReference) (FrozenTree, error) {
	l, err := r.locate(ctx, ref)
	if err != nil {
		return FrozenTree{}, err
	}
	key := l.key()
	for _, frozen := range r.revision.frozen() {
		if tree, found := frozen.Trees[key]; found {
			return tree, nil
		}
	}

	latest := FrozenTree{Origin: l.String()}
	fetched, err := r.fetchTree(ctx, l, &latest)
	if f := r.revision.freezing; f != nil {
		return f.freezeTree(ctx, r.inputs, key, latest, fetched, err)
	}
	latest, failure := latest.with(fetched, err)
	// The cluster's content is about to be frozen anew, and only that can weigh a doubtful answer.
	if r.revision.own != nil && isOutage(err) {
		latest.Absent = false
	}
	return latest, failure
}

// fetchTree also fills in how the tree is to be read. With an error, the tree has the revision that a Flux source names.
func (r *reading) fetchTree(ctx context.Context, l located, into *FrozenTree) (Tree, error) {
	request := TreeRequest{Origin: l.origin, Selection: l.Selection, Interval: defaultURLInterval}
	var err error
	switch {
	case l.isFlux():
		request.Origin, err = r.fluxArtifact(ctx, l.object, into)
	case l.Git != nil:
		request.Interval = intervalOf(l.Git.Interval, defaultGitInterval)
	default:
		request.Interval = intervalOf(l.RemoteURL.Interval, defaultURLInterval)
	}
	if err == nil && l.object.Kind == SecretKind {
		err = r.readLogin(ctx, l.object, &request.Origin.Access)
	}
	if err == nil && l.Chart != nil {
		request.Selection.Dependencies, err = r.dependenciesOf(ctx, l.Chart)
	}
	if failure, lasting := errors.AsType[*Error](err); lasting && failure.Reason == plan.ReasonSourceMissing {
		// Credentials that are gone say as little about the content as ones that are refused.
		err = &source.Error{Kind: source.Unreachable, Cause: err}
	}
	if err != nil {
		return Tree{}, err
	}
	request.Origin.Access.Tenant = r.revision.isTenant()
	tree, err := r.inputs.Tree(ctx, request)
	tree.Revision = cmp.Or(tree.Revision, request.Origin.Digest)
	return tree, err
}

func intervalOf(set *metav1.Duration, otherwise time.Duration) time.Duration {
	if set == nil {
		return otherwise
	}
	return max(cmp.Or(set.Duration, otherwise), minInterval)
}

// with adds the outcome of a fetch. It returns the error only if that may pass by itself.
func (t FrozenTree) with(fetched Tree, err error) (FrozenTree, error) {
	if err == nil {
		t.Tree = &fetched
		return t, nil
	}
	if failure, lasting := errors.AsType[*Error](err); lasting {
		t.Reason = failure.Reason
	} else if failure, lasting := errors.AsType[*source.Error](err); lasting {
		t.Absent = failure.Kind == source.Absent || failure.Kind == source.Hidden
		t.Reason = reasonOf(failure.Kind)
	} else {
		return t, err
	}
	t.Message = fmt.Sprintf("%s: %v", t.Origin, err)
	return t, nil
}

func reasonOf(kind source.ErrorKind) string {
	switch kind {
	case source.Absent, source.Hidden, source.NoSuchPath:
		return plan.ReasonSourceMissing
	case source.Unusable:
		return plan.ReasonRenderFailed
	default:
		return plan.ReasonFetchFailed
	}
}

// isOutage reports whether a failure leaves it open that the content is what it was.
func isOutage(err error) bool {
	failure, ok := errors.AsType[*source.Error](err)
	return ok && (failure.Kind == source.Unreachable || failure.Kind == source.Hidden)
}
