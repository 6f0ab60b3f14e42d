package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/mailbox"
)

const concurrentReviews = 16

// right is one verb on one resource.
type right struct {
	verb     string
	resource schema.GroupResource
	name     string
}

func (r right) String() string {
	return strings.TrimSpace(r.verb + " " + r.resource.String() + " " + r.name)
}

func rightsIn(rules []rbacv1.PolicyRule) sets.Set[right] {
	rights := sets.New[right]()
	for _, rule := range rules {
		names := rule.ResourceNames
		if len(names) == 0 {
			names = []string{""}
		}
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				for _, verb := range rule.Verbs {
					for _, name := range names {
						rights.Insert(right{verb, schema.GroupResource{Group: group, Resource: resource}, name})
					}
				}
			}
		}
	}
	return rights
}

// grant is a right that a ServiceAccount should have.
type grant struct {
	account rbacv1.Subject
	right   right
}

// grantsOf returns what the installation's bindings give, and the roles that mailboxes bind.
func grantsOf(parts []install.Part) (grants []grant, agentRoles map[string]sets.Set[right], err error) {
	roles := map[string]sets.Set[right]{}
	var bindings []rbacv1.ClusterRoleBinding
	for _, part := range parts {
		switch part.Wanted.GetKind() {
		case "ClusterRole":
			var role rbacv1.ClusterRole
			err = runtime.DefaultUnstructuredConverter.FromUnstructured(part.Wanted.Object, &role)
			roles[role.Name] = rightsIn(role.Rules)
		case "ClusterRoleBinding":
			var binding rbacv1.ClusterRoleBinding
			err = runtime.DefaultUnstructuredConverter.FromUnstructured(part.Wanted.Object, &binding)
			bindings = append(bindings, binding)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("embedded %s: %w", part, err)
		}
	}
	for _, binding := range bindings {
		for _, account := range binding.Subjects {
			for r := range roles[binding.RoleRef.Name] {
				grants = append(grants, grant{account, r})
			}
		}
	}
	maps.DeleteFunc(roles, func(name string, _ sets.Set[right]) bool { return !mailbox.IsRole(name) })
	return grants, roles, nil
}

// checkRights asks the API server's authoriser, so it is not misled by a role that is bound wrongly, or by one of another name.
func (e *examination) checkRights(ctx context.Context) (Check, error) {
	parts, err := e.parts()
	if err != nil {
		return Check{}, err
	}
	grants, agentRoles, err := grantsOf(parts)
	if err != nil {
		return Check{}, err
	}
	denied, err := e.denied(ctx, grants)
	if err != nil {
		return Check{}, err
	}
	check := Check{Summary: fmt.Sprintf("the hub has %d of the %d rights that it needs", len(grants)-len(denied), len(grants))}
	if len(denied) > 0 {
		check.add(Finding{Status: Failed, Reason: "RightsMissing", Message: "The hub lacks rights.", Advice: "Apply its roles again.", Command: mendCommand}, denied...)
	}

	for _, name := range slices.Sorted(maps.Keys(agentRoles)) {
		var role rbacv1.ClusterRole
		if err := e.client.Get(ctx, client.ObjectKey{Name: name}, &role); client.IgnoreNotFound(err) != nil {
			return Check{}, fmt.Errorf("reading ClusterRole %s: %w", name, err)
		}
		judgeAgentRole(&check, name, agentRoles[name], rightsIn(role.Rules))
	}
	return check, nil
}

func (e *examination) denied(ctx context.Context, grants []grant) ([]string, error) {
	denied := make([]string, len(grants))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentReviews)
	for i, g := range grants {
		group.Go(func() error {
			resource, subresource, _ := strings.Cut(g.right.resource.Resource, "/")
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User: serviceaccount.MakeUsername(g.account.Namespace, g.account.Name), Groups: serviceaccount.MakeGroupNames(g.account.Namespace),
				ResourceAttributes: &authorizationv1.ResourceAttributes{
					Verb: g.right.verb, Group: g.right.resource.Group, Resource: resource, Subresource: subresource, Name: g.right.name,
				},
			}}
			if err := e.client.Create(ctx, review); err != nil {
				return fmt.Errorf("asking for the hub's rights: %w", err)
			}
			if !review.Status.Allowed {
				denied[i] = g.account.Name + ": " + g.right.String()
			}
			return nil
		})
	}
	err := group.Wait()
	return sets.List(sets.New(denied...).Delete("")), err
}

func judgeAgentRole(check *Check, role string, wanted, given sets.Set[right]) {
	list := func(rights sets.Set[right]) (names []string) {
		for r := range rights {
			names = append(names, role+": "+r.String())
		}
		slices.Sort(names)
		return names
	}
	if missing := list(wanted.Difference(given)); len(missing) > 0 {
		check.add(Finding{
			Status: Failed, Reason: "AgentRightsMissing", Message: "The roles of agents lack rules.", Advice: "Apply them again.", Command: mendCommand,
		}, missing...)
	}
	if extra := list(given.Difference(wanted)); len(extra) > 0 {
		check.add(Finding{
			Status: Warning, Reason: "AgentRightsWidened", Message: "The roles of agents have rules that this release does not give, so one cluster may reach another's data.",
			Advice: "Unless the hub is newer than capstanctl, apply them again.", Command: mendCommand,
		}, extra...)
	}
}
