package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("Nothing is lost", sharingClusters, func() {
	withOwnClusters(ownClusters{spokes: 1})

	Context("when the agent ends in the middle of a Helm action", func() {
		// Helm never deletes such a hook before it has succeeded, and cannot create it a second time.
		migration := func(event string) string {
			return amended(job("migrate"), "annotations: {helm.sh/hook: "+event+", helm.sh/hook-delete-policy: hook-succeeded}")
		}
		atomic := func(version string, templates ...string) string {
			templates = append([]string{settings("web", version)}, templates...)
			return helmCharts(release("web", publish(chart("web", version, templates...)), "options: {atomic: true, timeout: 20m}"))
		}
		install := func() profile {
			alpha.hold()
			return clusterProfile("web", atomic("1.0.0", migration("post-install")))
		}
		upgradeTo := func(templates ...string) profile {
			p := provisioned("web", atomic("1.0.0", migration("post-rollback")))
			alpha.hold()
			p.edit(atomic("2.0.0", templates...))
			return p
		}
		upgrade := func() profile { return upgradeTo(migration("post-upgrade")) }
		rollback := func() profile { return upgradeTo(deployment("refused", -1)) }
		crash := func() { alpha.kill() }
		terminate := func() { Expect(alpha.program.Stop()).To(Succeed()) }

		DescribeTable("the next one closes the pending revision, gets past the hook that was left, and uninstalls nothing",
			func(begin func() profile, pending string, end func(), settlesAt string) {
				alpha.join()
				p := begin()
				Eventually(alpha.job("migrate").exists).Should(BeTrue())
				Expect(alpha.revisions()).To(ContainElement(HaveSuffix(pending)))
				web, interrupted := alpha.configMap("web").uid(), alpha.job("migrate").uid()

				end()
				alpha.start()
				Eventually(alpha.job("migrate").field).WithArguments("metadata.uid").ShouldNot(Or(BeNil(), BeEquivalentTo(interrupted)))
				Expect(p.ready()).NotTo(HaveField("Status", metav1.ConditionTrue))

				alpha.setOutcome(sandbox.Succeed)
				Eventually(func() []string { return append(alpha.revisions(), alpha.configMap("web").value()) }).
					Should(And(ContainElements(HaveSuffix("deployed"), settlesAt), Not(ContainElement(mention("pending")))))
				p.update(atomic("3.0.0"))
				Expect(alpha.configMap("web").uid()).To(Equal(web))
			},
			Entry("a crash in an install", install, "pending-install", crash, "1.0.0"),
			Entry("a crash in an upgrade", upgrade, "pending-upgrade", crash, "2.0.0"),
			Entry("a crash in a rollback", rollback, "pending-rollback", crash, "1.0.0"),
			Entry("SIGTERM in an install", install, "pending-install", terminate, "1.0.0"),
		)
	})

	It("when hub and agent come back naming and hashing everything differently", func() {
		alpha.join()
		p := provisioned("web", deliverByAll(func(name string) string {
			workload := deployment(name, 1)
			if name == "helm" {
				workload += "\n  minReadySeconds: {{ randInt 1 500 }}"
			}
			return documents(settings(name, "one"), workload)
		}))
		unchanged := alpha.untouched()
		hub.kill()
		alpha.kill()

		hub.object("v1", "Secret", systemNamespace, content.KeySecret).delete()
		stored := alpha.storedInventory()
		earlier := succeeding(inventory.Decode(*succeeding(stored.Load(ctx))))
		Expect(earlier.Records).To(HaveLen(3))
		for _, record := range earlier.Records {
			record.Feature.Hash = "of an earlier release"
			for _, item := range record.Items {
				item.Digest = "of an earlier release"
			}
		}
		Expect(stored.Save(ctx, new(json.RawMessage(asJSON(earlier))))).To(Succeed())

		hub.start()
		alpha.start()
		Eventually(alpha.inventory).Should(HaveField("Records", HaveEach(And(HaveField("Complete", true), HaveField("Feature.Hash", Not(mention("earlier")))))))
		alpha.catchUp()
		p.awaitReady()
		unchanged()
		for _, name := range featureNames() {
			Expect(alpha.deployment(name).read().GetGeneration()).To(BeEquivalentTo(1), "the pods of %s should not restart", name)
		}
	})

	It("when the content of a new revision cannot be found", func() {
		alpha.join()
		p := provisioned("web", deliverByAll(settingsOf("one")))
		unchanged := alpha.untouched()
		published := content.NewDocument[plan.Plan](hub.secretsIn(alpha.agent().Mailbox), mailbox.PlanName, plan.Format)
		hashes := func() (hashes []string) {
			for _, feature := range succeeding(published.Load(ctx)).Entries[0].Features {
				hashes = append(hashes, feature.Hash)
			}
			return hashes
		}
		before := hashes()
		alpha.kill()
		p.edit(deliverByAll(settingsOf("two")))
		Eventually(hashes).ShouldNot(ContainElement(BeElementOf(before)))
		hub.kill()
		Expect(hub.DeleteAllOf(ctx, &corev1.Secret{}, client.InNamespace(mailbox.ContentNamespace))).To(Succeed())

		alpha.start()
		for _, feature := range allFeatures() {
			Eventually(alpha.logged).WithArguments("Failed", p).Should(ContainElement(And(
				HaveKeyWithValue("feature", string(feature)), HaveKeyWithValue("reason", plan.ReasonDeliveryFailed))))
		}
		unchanged()

		hub.start()
		p.awaitReady()
		Expect(alpha.valuesOfAll()).To(HaveEach("two"))
	})

	It("when the hub restarts while a Cluster API cluster is silent, which keeps its credential unless that is spoilt", func() {
		Expect(hub.InstallClusterAPI(ctx)).To(Succeed())
		onboarded("web", deliver(configv1.FeatureResources, "web", settings("web", "one")))
		token := func() string { return alpha.credential().decoded("token") }
		issued := token()
		alpha.kill()
		alpha.awaitSilent()

		hub.kill()
		log := hub.log().FromNow()
		hub.start()
		Eventually(log.Lines).Should(ContainElement(mention("Agent installed")))
		Expect(token()).To(Equal(issued))

		alpha.credential().encode("token", "spoilt")
		hub.restart()
		Eventually(token).ShouldNot(Equal("spoilt"))
		alpha.start()
		alpha.awaitConnected()
	})

	// This comes last, since the hub has no controller to finish deleting a hundred mailboxes.
	It("when the hub cannot list its hundred clusters, while it runs or as it starts", func() {
		alpha.join()
		for i := range 99 {
			Expect(hub.Create(ctx, &libv1.SveltosCluster{
				ObjectMeta: metav1.ObjectMeta{Namespace: id, Name: fmt.Sprint("absent-", i), Labels: map[string]string{id: "chosen"}},
				Spec:       libv1.SveltosClusterSpec{PullMode: true},
			})).To(Succeed())
		}
		p := clusterProfile("web", deliver(configv1.FeatureResources, "web", settings("web", "one")))
		Eventually(p.counts).Should(And(HaveField("Matched", int32(100)), HaveField("Ready", int32(1))))
		Eventually(p.summaries).Should(HaveLen(100))
		unchanged, audit := alpha.untouched(), hub.Audit().FromNow()
		awaitRetries := func(since sandbox.Audit) {
			GinkgoHelper()
			Eventually(func() int {
				return len(succeeding(since.Requests()).Where(func(request sandbox.Request) bool {
					return request.Verb == "list" && request.Resource == "sveltosclusters" && request.Code == http.StatusForbidden
				}))
			}).Should(BeNumerically(">=", 2))
		}

		allow := forbidListingClusters()
		running := hub.Audit().FromNow()
		stray := hub.namespace("$ID-stray")
		hub.apply(amended(namespace(stray.name), "labels: {"+capstanv1.MailboxLabel+": $ID-stray}"))
		awaitRetries(running)
		hub.kill()
		restarted := hub.Audit().FromNow()
		hub.start()
		awaitRetries(restarted)
		Expect(stray.exists()).To(BeTrue(), "a mailbox is not known to have no cluster")

		allow()
		Eventually(stray.exists).Should(BeFalse())
		Expect(succeeding(audit.Requests()).Counts()).NotTo(HaveKey("delete clustersummaries"))
		Expect(p.summaries()).To(HaveLen(100))
		unchanged()
	})
})

// forbidListingClusters takes that right from the hub, and returns a function that gives it back.
func forbidListingClusters() (allow func()) {
	GinkgoHelper()
	role := &rbacv1.ClusterRole{}
	Expect(hub.Get(ctx, client.ObjectKey{Name: sandbox.HubProgram}, role)).To(Succeed())
	granted := role.DeepCopy().Rules
	for i, rule := range granted {
		if slices.Contains(rule.Resources, "sveltosclusters") {
			role.Rules[i].Verbs = slices.DeleteFunc(role.Rules[i].Verbs, func(verb string) bool { return verb == "list" || verb == "watch" })
		}
	}
	Expect(hub.Update(ctx, role)).To(Succeed())
	allow = func() {
		role.Rules = granted
		Expect(hub.Update(ctx, role)).To(Succeed())
	}
	DeferCleanup(allow)
	asHub := onHubAs(succeeding(hub.Token(ctx, systemNamespace, sandbox.HubProgram)))
	Eventually(func() error { return asHub.List(ctx, &libv1.SveltosClusterList{}, client.Limit(1)) }).Should(beRefused())
	return allow
}
