package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("A hub that is lost", sharingClusters, func() {
	withOwnClusters(ownClusters{spokes: 2})

	It("is restored on an empty cluster by the commands in docs/backup.md, and takes nothing back until that is confirmed", func() {
		alpha.join()
		beta.joinAgentless()
		alpha.label("canary")
		beta.label("production")
		p := newPipeline()
		promote := func(value string) {
			p.edit("manual: {}", deliverByAll(settingsOf(value)))
			Eventually(alpha.valuesOfAll).Should(HaveEach(value))
			p.awaitSaying("waiting for approval")
		}
		promote("one")
		hub.capstanctl("rollout approve $ID")
		p.awaitReady()
		promote("two")
		dir := GinkgoT().TempDir()
		followBackupManual("Save", dir)
		promote("three")
		canaryUnchanged, productionUnchanged := alpha.untouched(), beta.untouched()

		By("losing the hub, while the chart repository is down: a pinned stage needs none")
		lost := hub
		lost.kill()
		charts.TakeDown()
		DeferCleanup(func() {
			hub = lost
			alpha.registration().delete()
			beta.registration().delete()
			hub.start()
		})
		hub = &cluster{Cluster: succeeding(box.StartClusters(ctx, sandbox.ClusterOptions{Bare: true}, "new-hub"))[0]}
		followBackupManual("Restore", dir)
		hub.program = succeeding(box.StartProgram(ctx, hub.Cluster, sandbox.HubProgram, ownHubFlags()...)).Program
		DeferCleanup(hub.program.Kill)
		followBackupManual("Reconnect the agents", dir)

		Eventually(alpha.link).Should(beFalseFor(capstanv1.RestoreUnconfirmedReason))
		p.production.awaitReadyOn(1)
		charts.BringUp()
		canaryUnchanged()
		productionUnchanged()

		followBackupManual("Confirm", dir)
		p.canary.awaitReadyOn(1)
		Expect(alpha.valuesOfAll()).To(HaveEach("two"))
		Expect(beta.valuesOfAll()).To(HaveEach("one"))

		By("owning what it took over")
		hub.object(configv1.GroupVersion.String(), configv1.ClusterPromotionKind, "", id).delete()
		Eventually(alpha.configMaps).Should(BeEmpty())
		Eventually(beta.configMaps).Should(BeEmpty())
	})
})

// followBackupManual runs the commands of one section against the hub, with a context for alpha at hand.
func followBackupManual(section, dir string) {
	GinkgoHelper()
	root := succeeding(sandbox.RepositoryRoot())
	commands := string(succeeding(os.ReadFile(filepath.Join(root, "docs", "backup.md"))))
	for _, start := range []string{"\n## " + section + "\n", "```sh\n"} {
		var found bool
		_, commands, found = strings.Cut(commands, start)
		Expect(found).To(BeTrue(), "the manual should have %q", start)
	}
	commands, _, _ = strings.Cut(commands, "```")

	shell := exec.CommandContext(ctx, "sh", "-euc", commands)
	shell.Dir, shell.Env = dir, []string{
		"HOME=" + dir, "PATH=" + filepath.Join(root, "bin") + ":" + os.Getenv("PATH"), "KUBECONFIG=" + hub.Kubeconfig + ":" + alpha.Kubeconfig,
		"NAMESPACES=" + id, "HUB_URL=" + hub.Config.Host, "IMAGE=registry.example.com/capstan:restored",
	}
	output, err := shell.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s: %s", section, output)
}
