package e2e

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// onHubAs returns a client that has only the rights of the token.
func onHubAs(token string) client.WithWatch {
	GinkgoHelper()
	return succeeding(client.NewWithWatch(hub.ConfigWithToken(token), client.Options{Scheme: hub.Scheme(), Mapper: hub.RESTMapper()}))
}

// mint asks for the short-lived token of a mailbox's agent.
func mint(by client.Client, mailbox string) (string, error) {
	request := &authenticationv1.TokenRequest{}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: mailbox, Name: "agent"}}
	err := by.SubResource("token").Create(ctx, account, request)
	return request.Status.Token, err
}

func readPlan(by client.Client, mailbox string) error {
	return by.Get(ctx, client.ObjectKey{Namespace: mailbox, Name: "plan"}, &corev1.Secret{})
}

// priorityOf returns the level at which the hub's API server queues a token's read, whatever its answer.
func priorityOf(token, path string) string {
	GinkgoHelper()
	config := hub.ConfigWithToken(token)
	request := succeeding(http.NewRequestWithContext(ctx, http.MethodGet, config.Host+path, nil))
	response, err := succeeding(rest.HTTPClientFor(config)).Do(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()

	var levels flowcontrolv1.PriorityLevelConfigurationList
	Expect(hub.List(ctx, &levels)).To(Succeed())
	for _, level := range levels.Items {
		if string(level.UID) == response.Header.Get(flowcontrolv1.ResponseHeaderMatchedPriorityLevelConfigurationUID) {
			return level.Name
		}
	}
	return ""
}

// beRefused allows for both answers, as the API server remembers for some seconds that a token was good.
func beRefused() gomegatypes.GomegaMatcher {
	return Or(MatchError(apierrors.IsUnauthorized, "unauthorized"), MatchError(apierrors.IsForbidden, "forbidden"))
}

func expectRevoked(joinToken, mailbox string) {
	GinkgoHelper()
	Eventually(func() error {
		_, err := mint(onHubAs(joinToken), mailbox)
		return err
	}).Should(beRefused())
}
