package engine

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

// refusedError means that a profile has no right to what it asks for.
type refusedError struct{ error }

func (e *refusedError) Unwrap() error { return e.error }

// isRefusal reports whether an error is a lack of rights, whether the engine or the API server found it.
func isRefusal(err error) bool { return is[*refusedError](err) || apierrors.IsForbidden(err) }

// permit answers, for one attempt, which objects and releases a profile may have.
//
// The API server refuses a tenant's requests by itself. But claims, conflicts and
// handovers are settled before any request, and a tenant must gain nothing by them either.
type permit struct {
	*Engine
	profile  plan.Profile
	identity plan.Identity

	checkedAccount bool
	accountErr     error
	answers        map[authorizationv1.ResourceAttributes]bool
}

func (e *Engine) newPermit(profile plan.Profile, identity plan.Identity) *permit {
	return &permit{Engine: e, profile: profile, identity: identity, answers: map[authorizationv1.ResourceAttributes]bool{}}
}

// check returns a *refusedError if the profile may not write an object or a
// release, and a *discovery.UnavailableError if that depends on a kind that is not served.
func (p *permit) check(ctx context.Context, id inventory.ID) error {
	if id.IsRelease() {
		return p.checkVerbs(ctx, id, "create")
	}
	return p.checkVerbs(ctx, id, "patch")
}

// checkVerbs is check for given verbs: on an object, or on the Secrets that record a release.
func (p *permit) checkVerbs(ctx context.Context, id inventory.ID, verbs ...string) error {
	if err := p.confined(p.profile, id); err != nil || p.identity.IsZero() {
		return err
	}
	if !p.checkedAccount {
		p.checkedAccount, p.accountErr = true, p.checkAccount(ctx, p.identity)
	}
	if p.accountErr != nil {
		return p.accountErr
	}

	right, err := p.rightFor(id)
	for i := 0; err == nil && i < len(verbs); i++ {
		right.Verb = verbs[i]
		err = p.checkRight(ctx, id, right)
	}
	return err
}

func (p *permit) checkRight(ctx context.Context, id inventory.ID, asked authorizationv1.ResourceAttributes) error {
	// One answer usually covers a whole kind in a namespace.
	allowed, err := p.ask(ctx, asked)
	if err == nil && !allowed && !id.IsRelease() {
		asked.Name = id.Name
		allowed, err = p.ask(ctx, asked)
	}
	if err != nil || allowed {
		return err
	}
	where := "at the cluster scope"
	if id.Namespace != "" {
		where = "in namespace " + id.Namespace
	}
	return &refusedError{fmt.Errorf("forbidden: %s cannot %s %s %s",
		p.identity.User(), asked.Verb, schema.GroupResource{Group: asked.Group, Resource: asked.Resource}, where)}
}

// rightFor returns what to ask about for an item, less the verb.
func (p *permit) rightFor(id inventory.ID) (authorizationv1.ResourceAttributes, error) {
	if id.IsRelease() {
		return authorizationv1.ResourceAttributes{Resource: "secrets", Namespace: id.Namespace}, nil
	}
	apis, err := p.view.Current()
	if err != nil {
		return authorizationv1.ResourceAttributes{}, err
	}
	resource, served := apis.Preferred(id.GroupKind())
	if !served {
		return authorizationv1.ResourceAttributes{}, &discovery.UnavailableError{Kind: id.GroupKind().WithVersion("")}
	}
	right := authorizationv1.ResourceAttributes{Group: id.Group, Resource: resource.Resource}
	if resource.Namespaced {
		right.Namespace = id.Namespace
	} else if id.IsNamespace() {
		right.Namespace = id.Name // The API server counts a namespace as inside itself.
	}
	return right, nil
}

func (p *permit) ask(ctx context.Context, right authorizationv1.ResourceAttributes) (bool, error) {
	if allowed, known := p.answers[right]; known {
		return allowed, nil
	}
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right}}
	review, err := p.as(p.identity).typed.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
	if err != nil {
		return false, fmt.Errorf("asking about the rights of %s: %w", p.identity.User(), err)
	}
	p.answers[right] = review.Status.Allowed
	return review.Status.Allowed, nil
}

// confined returns a *refusedError if the engine's host keeps a profile away from an object.
func (e *Engine) confined(profile plan.Profile, id inventory.ID) error {
	if e.confine == nil {
		return nil
	}
	if err := e.confine(profile, id); err != nil {
		return &refusedError{err}
	}
	return nil
}

// checkAccount returns a *refusedError if an identity's ServiceAccount does not exist.
// The API server lets any name be impersonated, so deleting an account would otherwise revoke nothing.
func (e *Engine) checkAccount(ctx context.Context, identity plan.Identity) error {
	if identity.IsZero() {
		return nil
	}
	_, err := e.as(plan.Identity{}).typed.CoreV1().ServiceAccounts(identity.Namespace).Get(ctx, identity.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return &refusedError{fmt.Errorf("the profile runs as ServiceAccount %s/%s, which does not exist in this cluster", identity.Namespace, identity.Name)}
	case err != nil:
		return fmt.Errorf("looking for ServiceAccount %s/%s: %w", identity.Namespace, identity.Name, err)
	}
	return nil
}
