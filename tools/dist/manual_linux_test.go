package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"capstan.dev/capstan/test/sandbox"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

var _ = It("Every command of Getting started works as it is written", func(ctx context.Context) {
	page := succeeding(os.ReadFile(filepath.Join(root, "docs", "getting-started.md")))
	blocks := shellBlock.FindAllSubmatch(page, -1)
	Expect(len(blocks)).To(BeNumerically(">", 1))

	box, clusters := startClusters(ctx, "hub", "edge-1")
	hub, spoke := clusters[0], clusters[1]
	Expect(box.StartStatusWriter(hub)).To(Succeed())
	bin := succeeding(filepath.Abs(filepath.Join(root, "bin")))
	prelude := fmt.Sprintf("export PATH='%s':$PATH HOME='%s' KUBECONFIG='%s:%s' IMAGE=registry.example.com/capstan:v1\n",
		bin, GinkgoT().TempDir(), hub.Kubeconfig, spoke.Kubeconfig)

	for i, block := range blocks {
		By(string(block[1]))
		GinkgoWriter.Println(shell(ctx, root, prelude+string(block[1])))
		if i == 0 {
			// The hub is installed, and no kubelet is there to start the pods.
			asProcess(bin)(ctx, hub, sandbox.HubProgram)
			asProcess(bin)(ctx, spoke, sandbox.AgentProgram)
		}
	}
})
