package sandbox_test

import (
	"net/http"
	"net/url"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("A front", func() {
	var authority *sandbox.Authority
	var front *sandbox.Front
	var config *rest.Config

	call := func(ctx SpecContext) error {
		return kubernetes.NewForConfigOrDie(config).CoreV1().RESTClient().Get().Resource("namespaces").MaxRetries(0).Do(ctx).Error()
	}

	BeforeEach(func() {
		var err error
		authority, err = sandbox.NewAuthority()
		Expect(err).NotTo(HaveOccurred())
		certificate, err := authority.Issue(time.Now().Add(-time.Minute))
		Expect(err).NotTo(HaveOccurred())
		front, err = box.StartFront(bare, certificate)
		Expect(err).NotTo(HaveOccurred())
		config = &rest.Config{Host: front.URL, BearerToken: bare.Config.BearerToken, TLSClientConfig: rest.TLSClientConfig{CAData: authority.PEM}}
	})

	It("adds no rights to the caller's", func(ctx SpecContext) {
		Expect(call(ctx)).To(Succeed())
		config.BearerToken = "unknown"
		Expect(call(ctx)).To(MatchError(apierrors.IsUnauthorized, "unauthorized"))
		Expect(front.Tokens()).To(ContainElement("unknown"))
	})

	It("ends watches when it is cut, and comes back with another certificate", func(ctx SpecContext) {
		pods, err := kubernetes.NewForConfigOrDie(config).CoreV1().Pods("none").Watch(ctx, metav1.ListOptions{})
		Expect(err).NotTo(HaveOccurred())
		defer pods.Stop()

		front.Cut()
		Eventually(pods.ResultChan()).Should(BeClosed())
		Expect(call(ctx)).NotTo(Succeed())

		early, err := authority.Issue(time.Now().Add(time.Hour))
		Expect(err).NotTo(HaveOccurred())
		front.Serve(early)
		Expect(call(ctx)).To(MatchError(ContainSubstring("not yet valid")))
	})

	It("can be reached through a proxy, at an address that leads nowhere", func(ctx SpecContext) {
		var err error
		config.Host, err = box.DeadURL()
		Expect(err).NotTo(HaveOccurred())
		Expect(call(ctx)).To(MatchError(ContainSubstring("refused")))

		proxy, err := url.Parse(box.StartProxy(front))
		Expect(err).NotTo(HaveOccurred())
		config.Proxy = http.ProxyURL(proxy)
		Expect(call(ctx)).To(Succeed())
	})
})
