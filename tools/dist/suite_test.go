package main

import (
	"cmp"
	"context"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"capstan.dev/capstan/test/sandbox"
)

const (
	root            = "../.."
	systemNamespace = "capstan-system"
)

func TestPackages(t *testing.T) {
	log.SetLogger(logr.Discard())
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	suite, reporter := GinkgoConfiguration()
	suite.LabelFilter = cmp.Or(suite.LabelFilter, "!dist")
	RunSpecs(t, "Packages", suite, reporter)
}

func succeeding[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func startClusters(ctx context.Context, names ...string) (*sandbox.Sandbox, []*sandbox.Cluster) {
	GinkgoHelper()
	box := succeeding(sandbox.Start(ctx))
	DeferCleanup(box.Close)
	return box, succeeding(box.StartClusters(ctx, sandbox.ClusterOptions{Bare: true}, names...))
}
