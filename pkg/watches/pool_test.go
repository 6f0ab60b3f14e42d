package watches

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"capstan.dev/capstan/test/sandbox"
)

var server *sandbox.Cluster

func TestWatches(t *testing.T) {
	log.SetLogger(logr.Discard())
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(20 * time.Second)
	RunSpecs(t, "Watches on an API server")
}

var _ = BeforeSuite(func(ctx SpecContext) {
	box, err := sandbox.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(box.Close)
	servers, err := box.StartClusters(ctx, sandbox.ClusterOptions{Bare: true}, "spoke")
	Expect(err).NotTo(HaveOccurred())
	server = servers[0]
})

// wire is the way to the server, with faults to switch on.
type wire struct {
	http.RoundTripper

	// down fails every request, and deaf has watches hear nothing.
	down, deaf atomic.Bool
	watching   atomic.Int32
}

func (w *wire) RoundTrip(request *http.Request) (*http.Response, error) {
	if w.down.Load() {
		return nil, errors.New("no route")
	}
	if query := request.URL.Query(); query.Has("watch") {
		w.watching.Add(1)
		context.AfterFunc(request.Context(), func() { w.watching.Add(-1) })
		if w.deaf.Load() {
			query.Set("labelSelector", "nothing")
			request = request.Clone(request.Context())
			request.URL.RawQuery = query.Encode()
		}
	}
	return w.RoundTripper.RoundTrip(request)
}

var _ = Describe("A Pool", func() {
	var pool *Pool[string]
	var query Query
	var way *wire

	BeforeEach(func(ctx SpecContext) {
		way, pool = &wire{}, NewPool((*unstructured.Unstructured).GetName)
		config := rest.CopyConfig(server.Config)
		config.Wrap(func(base http.RoundTripper) http.RoundTripper {
			way.RoundTripper = base
			return way
		})
		query = Query{
			Client: dynamic.NewForConfigOrDie(config), Resource: corev1.SchemeGroupVersion.WithResource("configmaps"),
			Namespace: "s" + strings.ToLower(rand.Text()),
		}
		Expect(server.EnsureNamespace(ctx, query.Namespace)).To(Succeed())
	})

	configMap := func(name string) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: query.Namespace, Name: name}}
	}
	open := func() *View[string] {
		view := pool.Open(query, NewBell())
		DeferCleanup(view.Close)
		return view
	}
	firstAnswer := func(view *View[string]) (map[cache.ObjectName]string, error) {
		GinkgoHelper()
		Eventually(view.bell).Should(Receive())
		Eventually(func() bool {
			_, err := view.Objects()
			return errors.Is(err, ErrPending)
		}).Should(BeFalse())
		return view.Objects()
	}

	It("serves all who ask the same from one watch, which ends with the last", func(ctx SpecContext) {
		first, second := pool.Open(query, NewBell()), pool.Open(query, NewBell())
		Expect(firstAnswer(second)).To(BeEmpty())
		Expect(pool.watches).To(HaveLen(1))
		Expect(server.Create(ctx, configMap("one"))).To(Succeed())
		Eventually(first.Objects).Should(ConsistOf("one"))

		first.Close()
		Expect(server.Delete(ctx, configMap("one"))).To(Succeed())
		Eventually(second.Objects).Should(BeEmpty())
		second.Close()
		Eventually(way.watching.Load).Should(BeZero())
	})

	It("shows a newcomer nothing older than its arrival, however far the watch lags", func(ctx SpecContext) {
		way.deaf.Store(true)
		Expect(firstAnswer(open())).To(BeEmpty())
		Expect(server.Create(ctx, configMap("one"))).To(Succeed())
		Expect(firstAnswer(open())).To(ConsistOf("one"))
	})

	It("keeps what was seen through an outage, and catches up after it", func(ctx SpecContext) {
		Expect(server.Create(ctx, configMap("one"))).To(Succeed())
		earlier := open()
		Expect(firstAnswer(earlier)).To(ConsistOf("one"))

		way.down.Store(true)
		later := open()
		Expect(firstAnswer(later)).Error().To(MatchError(ContainSubstring("no route")))
		Expect(server.Create(ctx, configMap("two"))).To(Succeed())
		Expect(earlier.Objects()).To(ConsistOf("one"))

		way.down.Store(false)
		Eventually(later.Objects).Should(ConsistOf("one", "two"))
	})

	It("holds nothing while a query selects too much, and looks again for a newcomer", func(ctx SpecContext) {
		pool = NewBoundedPool((*unstructured.Unstructured).GetName, func(name string) int { return len(name) }, 6)
		Expect(server.Create(ctx, configMap("one"))).To(Succeed())
		view := open()
		Expect(firstAnswer(view)).To(ConsistOf("one"))
		Expect(server.Create(ctx, configMap("three"))).To(Succeed())
		Eventually(func() error {
			_, err := view.Objects()
			return err
		}).Should(MatchError(ContainSubstring("first 2 objects take 8 bytes of memory, over the limit of 6")))

		Expect(server.Delete(ctx, configMap("one"))).To(Succeed())
		Expect(firstAnswer(open())).To(ConsistOf("three"))
		Expect(view.Objects()).To(ConsistOf("three"))
	})

	It("answers with a refusal", func() {
		config := rest.CopyConfig(server.Config)
		config.Impersonate.UserName = "nobody"
		query.Client = dynamic.NewForConfigOrDie(config)
		Expect(firstAnswer(open())).Error().To(MatchError(apierrors.IsForbidden, "IsForbidden"))
	})
})
