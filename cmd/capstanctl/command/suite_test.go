package command_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"capstan.dev/capstan/cmd/capstanctl/command"
	"capstan.dev/capstan/test/sandbox"
)

const hubURL = "https://hub.example.com:6443"

// Both are bare API servers. Capstan is never installed in spoke.
var hub, spoke *sandbox.Cluster

func TestCommands(t *testing.T) {
	log.SetLogger(logr.Discard())
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "capstanctl")
}

var _ = BeforeSuite(func(ctx SpecContext) {
	box, err := sandbox.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(box.Close)

	clusters, err := box.StartClusters(ctx, sandbox.ClusterOptions{Bare: true}, "hub", "spoke")
	Expect(err).NotTo(HaveOccurred())
	hub, spoke = clusters[0], clusters[1]
	Expect(clusterv1.AddToScheme(hub.Scheme())).To(Succeed())

	Expect(succeed(ctx, "init --hub-url "+hubURL).stderr).To(ContainSubstring("placeholder image"))
})

type result struct {
	code           int
	stdout, stderr string
}

func run(ctx context.Context, kubeconfig, line string) result {
	var stdout, stderr strings.Builder
	code := command.Run(ctx, append(strings.Fields("capstanctl "+line), "--kubeconfig", kubeconfig), &stdout, &stderr)
	return result{code, stdout.String(), stderr.String()}
}

// succeed runs a command against the hub.
func succeed(ctx context.Context, line string) result {
	GinkgoHelper()
	result := run(ctx, hub.Kubeconfig, line)
	Expect(result.code).To(BeZero(), result.stderr)
	return result
}

// refusal returns what a command that must fail has said.
func refusal(ctx context.Context, kubeconfig, line string) string {
	GinkgoHelper()
	result := run(ctx, kubeconfig, line)
	Expect(result.code).To(Equal(1))
	Expect(result.stdout).To(BeEmpty())
	return result.stderr
}

func tempFile(data []byte) string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "file")
	Expect(os.WriteFile(path, data, 0o600)).To(Succeed())
	return path
}
