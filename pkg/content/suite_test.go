package content

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"capstan.dev/capstan/test/sandbox"
)

var (
	server *sandbox.Cluster
	core   corev1client.CoreV1Interface

	// Each spec has a namespace of its own.
	namespace string
	secrets   corev1client.SecretInterface
)

func TestStorage(t *testing.T) {
	log.SetLogger(logr.Discard())
	RegisterFailHandler(Fail)
	RunSpecs(t, "Content on an API server")
}

var _ = BeforeSuite(func(ctx SpecContext) {
	box, err := sandbox.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(box.Close)
	server = must(box.StartClusters(ctx, sandbox.ClusterOptions{Bare: true}, "hub"))[0]
	core = must(corev1client.NewForConfig(server.Config))
})

var _ = BeforeEach(func(ctx SpecContext) {
	namespace = "s" + strings.ToLower(rand.Text())
	Expect(server.EnsureNamespace(ctx, namespace)).To(Succeed())
	secrets = core.Secrets(namespace)
})

func must[T any](result T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return result
}

// noise does not compress.
func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data) // It never fails.
	return data
}

// versions maps each stored Secret to its resource version.
func versions(ctx context.Context) map[string]string {
	GinkgoHelper()
	found := map[string]string{}
	for _, secret := range must(secrets.List(ctx, metav1.ListOptions{})).Items {
		found[secret.Name] = secret.ResourceVersion
	}
	return found
}

func secretNamed(ctx context.Context, name string) *corev1.Secret {
	GinkgoHelper()
	return must(secrets.Get(ctx, name, metav1.GetOptions{}))
}

func remove(ctx context.Context, name string) {
	GinkgoHelper()
	Expect(secrets.Delete(ctx, name, metav1.DeleteOptions{})).To(Succeed())
}

// replace swaps a Secret, which may be immutable, for one with other data.
func replace(ctx context.Context, name string, data []byte) {
	GinkgoHelper()
	remove(ctx, name)
	must(secrets.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string][]byte{dataKey: data}}, metav1.CreateOptions{}))
}
