package compatibility

import (
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"capstan.dev/capstan/pkg/kustomize"
)

func TestMain(m *testing.M) {
	kustomize.ServeIfWorker()
	log.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

func TestGoldenClusters(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(30 * time.Second)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	EnforceDefaultTimeoutsWhenUsingContexts()
	RunSpecs(t, "Clusters that earlier releases left")
}

func must[T any](result T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return result
}
