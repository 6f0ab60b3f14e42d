package inputs_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"capstan.dev/capstan/controllers/hub/inputs"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/source"
	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/sandbox"
)

func TestInputs(t *testing.T) {
	log.SetLogger(logr.Discard())
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	RunSpecs(t, "Inputs")
}

var hub *sandbox.Cluster

var _ = BeforeSuite(func(ctx SpecContext) {
	box := succeeding(sandbox.Start(ctx))
	DeferCleanup(box.Close)
	hub = succeeding(box.StartClusters(ctx, sandbox.ClusterOptions{Bare: true}, "hub"))[0]
	Expect(hub.EnsureNamespace(ctx, mailbox.ContentNamespace)).To(Succeed())
})

func succeeding[T any](result T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return result
}

// startLive reads objects as the user "hub", who has no rights to begin with.
func startLive(ctx context.Context) (*inputs.Live, *content.Depot) {
	core, key := corev1client.NewForConfigOrDie(hub.Config), content.Key("key")
	config := rest.CopyConfig(hub.Config)
	config.Impersonate.UserName = "hub"
	depot := content.NewDepot(core, key.Name, clock.RealClock{})
	return succeeding(inputs.NewLive(ctx, succeeding(cluster.New(config)), core, depot, key)), depot
}

var _ = Describe("Trees", func() {
	var (
		live  *inputs.Live
		depot *content.Depot
		git   *repository.Git
	)
	commit := func(value string) string {
		return git.Commit("main", repository.Files{"a/x.yaml": "a" + value, "b/x.yaml": "b" + value})
	}
	request := func(path string, interval time.Duration) render.TreeRequest {
		return render.TreeRequest{
			Origin: source.Origin{URL: git.URL(), Git: &source.GitReference{}}, Interval: interval,
			Selection: source.Selection{Form: source.FormManifests, Paths: []string{path}},
		}
	}
	// await asks as a controller does: again only when it is woken.
	await := func(ctx context.Context, request render.TreeRequest) (*inputs.Reader, render.Tree) {
		GinkgoHelper()
		for {
			reader := live.NewReader(func() {})
			DeferCleanup(reader.Close)
			tree, err := reader.Tree(ctx, request)
			if !errors.Is(err, render.ErrPending) {
				return reader, succeeding(tree, err)
			}
			Eventually(reader.Stale).Should(BeTrue())
		}
	}

	BeforeEach(func() {
		lifetime, stop := context.WithCancel(context.Background())
		git = repository.StartGit(repository.Options{})
		DeferCleanup(git.Close)
		DeferCleanup(stop)
		live, depot = startLive(lifetime)
	})

	It("gives one reader one commit, and wakes it for the next", func(ctx SpecContext) {
		first := commit("1")
		await(ctx, request("b", 100*time.Millisecond))
		reader, _ := await(ctx, request("a", time.Hour))

		second := commit("2")
		Eventually(reader.Stale).Should(BeTrue(), "the shortest interval should hold")
		Expect(reader.Tree(ctx, request("b", 100*time.Millisecond))).To(HaveField("Revision", first))
		_, tree := await(ctx, request("a", time.Hour))
		Expect(tree.Revision).To(Equal(second))
		Expect(succeeding(reader.Load(ctx, tree.Archive)).Files()).To(Equal(source.Files{"a/x.yaml": []byte("a2")}))
	})

	It("polls before it answers for a path that nobody has asked for", func(ctx SpecContext) {
		commit("1")
		await(ctx, request("a", time.Hour))
		await(ctx, request("b", time.Hour))
		Expect(git.Fetches()).To(Equal(1))

		added := git.Commit("main", repository.Files{"new/x.yaml": "new"})
		_, tree := await(ctx, request("new", time.Hour))
		Expect(tree.Revision).To(Equal(added))
	})

	It("asks one host for a few things at a time, and another meanwhile", func(ctx SpecContext) {
		var requests atomic.Int32
		answering, answer := context.WithCancel(ctx)
		slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			<-answering.Done()
			_, _ = w.Write([]byte("text"))
		}))
		defer slow.Close()
		defer answer()
		reader := live.NewReader(func() {})
		DeferCleanup(reader.Close)
		for i := range 10 {
			url := fmt.Sprint(slow.URL, "/", i)
			Expect(reader.Tree(ctx, render.TreeRequest{Origin: source.Origin{URL: url}, Interval: time.Hour})).Error().To(MatchError(render.ErrPending))
			Expect(reader.Chart(ctx, source.ChartRequest{RepositoryURL: url, Name: "web"}, nil)).Error().To(MatchError(render.ErrPending))
		}
		Eventually(requests.Load).Should(BeEquivalentTo(8))
		commit("1")
		await(ctx, request("a", time.Hour))
		Expect(requests.Load()).To(BeEquivalentTo(8))

		answer()
		Eventually(requests.Load).Should(BeNumerically(">=", 20))
	})

	It("stores a tree again when its copy is deleted", func(ctx SpecContext) {
		commit("lost")
		reader, tree := await(ctx, request("a", time.Hour))
		var secrets corev1.SecretList
		Expect(hub.List(ctx, &secrets)).To(Succeed())
		for _, secret := range secrets.Items {
			Expect(hub.Delete(ctx, &secret)).To(Succeed())
			depot.Lost(&secret)
		}
		Expect(reader.Load(ctx, tree.Archive)).Error().To(MatchError(content.ErrMissing))

		_, again := await(ctx, request("a", time.Hour))
		Expect(succeeding(reader.Load(ctx, again.Archive)).Files()).To(HaveKey("a/x.yaml"))
	})
})

var _ = Describe("Objects", func() {
	It("tells a version that is gone from a kind that is", func(ctx SpecContext) {
		core, secret := corev1client.NewForConfigOrDie(hub.Config), content.Key("key")
		live := succeeding(inputs.NewLive(ctx, succeeding(cluster.New(hub.Config)), core, content.NewDepot(core, secret.Name, clock.RealClock{}), secret))
		read := func(version string) func() error {
			return func() error {
				reader := live.NewReader(func() {})
				defer reader.Close()
				kind := schema.GroupVersionKind{Group: "example.com", Version: version, Kind: "Pool"}
				_, err := reader.Object(ctx, render.ObjectKey{GroupVersionKind: kind, Name: "a"})
				return err
			}
		}
		Expect(read("v1")()).To(BeIdenticalTo(render.ErrNotServed))

		crd := &unstructured.Unstructured{}
		const served = "served: true, schema: {openAPIV3Schema: {type: object}}"
		Expect(yaml.Unmarshal([]byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pools.example.com},
  spec: {group: example.com, scope: Cluster, names: {kind: Pool, plural: pools},
  versions: [{name: v1, storage: false, `+served+`}, {name: v2, storage: true, `+served+`}]}}`), crd)).To(Succeed())
		Expect(hub.Create(ctx, crd)).To(Succeed())
		Eventually(read("v1")).Should(Succeed())
		Expect(read("v1beta1")()).To(MatchError(render.ErrOtherVersion))

		Expect(hub.Patch(ctx, crd, client.RawPatch(types.JSONPatchType, []byte(`[{"op": "remove", "path": "/spec/versions/0"}]`)))).To(Succeed())
		Eventually(read("v1")).Should(MatchError(render.ErrOtherVersion))
		Expect(hub.Delete(ctx, crd)).To(Succeed())
		Eventually(read("v1")).Should(BeIdenticalTo(render.ErrNotServed))
	})

	It("names a right that the hub lacks, notices it granted, and then follows the object", func(ctx SpecContext) {
		live, _ := startLive(ctx)
		key := render.ObjectKey{GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Namespace"), Namespace: "ignored", Name: "followed"}
		reader := live.NewReader(func() {})
		Expect(reader.Object(ctx, key)).Error().To(MatchError(ContainSubstring("the hub may not get namespaces: grant get, list and watch")))

		named := metav1.ObjectMeta{Name: "namespaces"}
		Expect(hub.Create(ctx, &rbacv1.ClusterRole{ObjectMeta: named, Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"namespaces"}, Verbs: []string{"get", "list", "watch"}},
		}})).To(Succeed())
		Expect(hub.Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: named, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: named.Name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "hub"}},
		})).To(Succeed())
		Eventually(reader.Stale).Should(BeTrue())

		reader = live.NewReader(func() {})
		Expect(reader.Object(ctx, key)).To(BeNil())
		Eventually(reader.Stale).Should(BeTrue(), "the start of a watch should have its kind read again")
		reader = live.NewReader(func() {})
		Expect(reader.Object(ctx, key)).To(BeNil())
		Consistently(reader.Stale).Should(BeFalse())
		Expect(hub.EnsureNamespace(ctx, key.Name)).To(Succeed())
		Eventually(reader.Stale).Should(BeTrue())
		Expect(reader.Object(ctx, key)).NotTo(BeNil())

		key.Tenant = true
		Expect(reader.Object(ctx, key)).Error().To(MatchError(ContainSubstring("is cluster-scoped")))
	})
})
