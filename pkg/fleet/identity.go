package fleet

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
)

// IdentityOf returns the ServiceAccount that a profile's labels name, or the zero Identity if they name none.
// Half an identity is an error, lest a slip give a profile the agent's own rights.
func IdentityOf(profile metav1.Object) (plan.Identity, error) {
	name, hasName := profile.GetLabels()[configv1.ServiceAccountNameLabel]
	namespace, hasNamespace := profile.GetLabels()[configv1.ServiceAccountNamespaceLabel]
	if !hasName && !hasNamespace {
		return plan.Identity{}, nil
	}
	own := profile.GetNamespace()
	identity := plan.Identity{Namespace: cmp.Or(namespace, own), Name: name}
	switch {
	case identity.Name == "" || identity.Namespace == "":
		return identity, fmt.Errorf("labels %s and %s must both be set", configv1.ServiceAccountNameLabel, configv1.ServiceAccountNamespaceLabel)
	case own != "" && identity.Namespace != own:
		return identity, fmt.Errorf("label %s: a Profile can name only a ServiceAccount of its own namespace, %s", configv1.ServiceAccountNamespaceLabel, own)
	}
	if problems := append(validation.IsDNS1123Label(identity.Namespace), validation.IsDNS1123Subdomain(identity.Name)...); len(problems) > 0 {
		return identity, fmt.Errorf("no ServiceAccount can be named %s/%s: %s", identity.Namespace, identity.Name, strings.Join(problems, "; "))
	}
	return identity, nil
}
