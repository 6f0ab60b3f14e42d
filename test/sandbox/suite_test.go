package sandbox_test

import (
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"capstan.dev/capstan/test/sandbox"
)

var (
	box        *sandbox.Sandbox
	full, bare *sandbox.Cluster
)

func TestSandbox(t *testing.T) {
	log.SetLogger(logr.Discard())
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "Sandbox")
}

var _ = BeforeSuite(func(ctx SpecContext) {
	var err error
	box, err = sandbox.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() {
		Expect(box.Close()).To(Succeed())
		Expect(box.Dir).NotTo(BeADirectory())
	})

	start := func(name string, options sandbox.ClusterOptions) *sandbox.Cluster {
		clusters, err := box.StartClusters(ctx, options, name)
		Expect(err).NotTo(HaveOccurred())
		return clusters[0]
	}
	full = start("full", sandbox.ClusterOptions{})
	bare = start("bare", sandbox.ClusterOptions{Bare: true})
})
