package e2e

import (
	"encoding/json"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// The spec's tenant is a ServiceAccount in its namespace.

const (
	deployerAccount = "{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: $ID, name: deployer}}"
	deployerUser    = "system:serviceaccount:$ID:deployer"

	allVerbs = "get, list, watch, create, update, patch, delete"
)

// deployerRole allows verbs on ConfigMaps and Secrets in the spec's namespace.
func deployerRole(verbs string) string {
	return `
		apiVersion: rbac.authorization.k8s.io/v1
		kind: Role
		metadata: {namespace: $ID, name: deployer}
		rules: [{apiGroups: [""], resources: [configmaps, secrets], verbs: [` + verbs + `]}]`
}

const deployerBinding = `
	apiVersion: rbac.authorization.k8s.io/v1
	kind: RoleBinding
	metadata: {namespace: $ID, name: deployer}
	roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: deployer}
	subjects: [{kind: ServiceAccount, namespace: $ID, name: deployer}]`

// admitDeployer makes the account, with all rights that deployerRole can give.
func (c *cluster) admitDeployer() {
	GinkgoHelper()
	c.apply(deployerAccount, deployerRole(allVerbs), deployerBinding)
	c.awaitDeployerMay("delete", true)
}

// awaitDeployerMay waits until the authorizer has seen a change to the role.
func (c *cluster) awaitDeployerMay(verb string, allowed bool) {
	GinkgoHelper()
	Eventually(func() error {
		_, err := c.Kubectl(ctx, "auth", "can-i", verb, "configmaps", "-n", id, "--as", text(deployerUser))
		return err
	}).Should(WithTransform(func(err error) bool { return err == nil }, Equal(allowed)))
}

// deployerProfile creates a ClusterProfile that runs as the account from its first moment.
func deployerProfile(name string, spec ...string) profile {
	GinkgoHelper()
	p := track(configv1.ClusterProfileKind, "", name)
	p.edit(selecting("nobody"))
	p.object().patch(fmt.Sprintf("metadata: {labels: {%s: $ID, %s: deployer}}", configv1.ServiceAccountNamespaceLabel, configv1.ServiceAccountNameLabel))
	p.edit(spec...)
	return p
}

// ownRequestsFromNow returns a function that lists what Capstan has since asked, with
// its own rights and not the account's, about ConfigMaps and Secrets in the spec's namespace.
func (c *cluster) ownRequestsFromNow() func() []string {
	audit := c.Log("audit").FromNow()
	return func() (requests []string) {
		GinkgoHelper()
		for _, line := range succeeding(audit.Lines()) {
			var event struct {
				Verb, RequestURI string
				ImpersonatedUser struct{ Username string }
				ObjectRef        struct{ Resource, Namespace string }
			}
			Expect(json.Unmarshal([]byte(line), &event)).To(Succeed())
			about := event.ObjectRef
			if about.Namespace == id && (about.Resource == "configmaps" || about.Resource == "secrets") && event.ImpersonatedUser.Username != text(deployerUser) {
				requests = append(requests, event.Verb+" "+event.RequestURI)
			}
		}
		return requests
	}
}
