package e2e

import (
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("Succession", sharingClusters, func() {
	withOwnClusters(ownClusters{spokes: 2})

	holderOf := func(c *cluster, program string) func() any {
		return func() any {
			return c.object("coordination.k8s.io/v1", "Lease", systemNamespace, program).field("spec.holderIdentity")
		}
	}
	// addOns has all three features and a Local item, under drift detection: an engine with an old Plan would put the old value back.
	addOns := func(value string) []string {
		putConfigMap("remote-"+value, files{"all.yaml": settings("resources", value)})
		putTemplate("local-"+value, files{"all.yaml": settings("local-{{ .ClusterName }}", value)})
		return []string{
			withDriftDetection, deliverByAll(settingsOf(value)),
			policyRefs(fromConfigMap("remote-"+value), fromConfigMap("local-"+value, "deploymentType: Local")),
		}
	}
	// quietFromNow returns a check that no add-on, on the hub or in a spoke, has been written since.
	quietFromNow := func() func() {
		var writes []func() sandbox.Requests
		for _, c := range everyCluster() {
			writes = append(writes, c.writesFromNow())
		}
		return func() {
			GinkgoHelper()
			for _, written := range writes {
				Expect(written().Where(inOwnNamespace)).NotTo(ContainElement(HaveField("Resource", BeElementOf("configmaps", "secrets"))))
			}
		}
	}

	Context("of the hub's replicas", func() {
		var p profile
		var leader, standby *sandbox.Process
		replica := func(name string) *sandbox.Process {
			started := succeeding(box.StartPod(ctx, hub.Cluster, sandbox.Pod{Program: sandbox.HubProgram, Name: name, Flags: []string{"--silence-timeout=15s"}})).Program
			DeferCleanup(started.Kill)
			return started
		}
		BeforeEach(func() {
			hub.kill()
			hub.object("coordination.k8s.io/v1", "Lease", systemNamespace, sandbox.HubProgram).delete()
			DeferCleanup(hub.start)
			leader = replica("first-replica")
			alpha.join()
			beta.joinAgentless()
			standby = replica("second-replica")
			p = clusterProfile("web", addOns("one")...)
			p.awaitReadyOn(2)
		})

		It("takes at most 20 s after a crash or SIGTERM, and redeploys nothing", func() {
			expectQuiet := quietFromNow()
			expectSuccessor := func(name string, end func()) {
				GinkgoHelper()
				ended := time.Now()
				end()
				Eventually(clusterProfile(name).clusters).Should(HaveLen(2))
				AddReportEntry("At work after "+name, time.Since(ended))
				Expect(time.Since(ended)).To(BeNumerically("<", 20*time.Second))
				alpha.catchUp()
				beta.catchUp()
				p.awaitReadyOn(2)
			}
			expectSuccessor("crash", leader.Kill)
			Expect(leader.Start()).To(Succeed())
			expectSuccessor("sigterm", func() { Expect(standby.Stop()).To(Succeed()) })
			expectQuiet()

			p.update(addOns("two")...)
			Expect(hub.configMap("local-beta").value()).To(Equal("two"))
			Expect(beta.valuesOfAll()).To(HaveEach("two"))
		})

		DescribeTable("is not needed when the API server is away for longer than the Lease lasts, and no cluster is blamed for that",
			func(interrupt func(*sandbox.Process) (resume func())) {
				standby.Kill()
				awaitRest()
				expectQuiet, onHub := quietFromNow(), hub.writesFromNow()
				resume := sync.OnceFunc(interrupt(hub.Server))
				DeferCleanup(resume)
				Consistently(leader.Check).WithTimeout(17 * time.Second).Should(Succeed())
				resume()

				Eventually(clusterProfile("later").clusters).Should(HaveLen(2))
				alpha.catchUp()
				beta.catchUp()
				p.awaitReadyOn(2)
				expectQuiet()
				Expect(onHub()).NotTo(ContainElement(HaveField("Resource", HavePrefix("sveltosclusters"))))
				Expect(leader.Check()).To(Succeed())
			},
			Entry("in a stall", func(server *sandbox.Process) func() {
				server.Freeze()
				return server.Thaw
			}),
			Entry("in a restart", Label("long"), func(server *sandbox.Process) func() {
				server.Kill()
				return func() {
					Expect(server.Start()).To(Succeed())
					Expect(hub.AwaitServer(ctx)).To(Succeed())
				}
			}),
		)

		It("leaves a leader that wakes up deposed no write, to the hub or to a cluster without an agent", Label("long"), func() {
			leader.Freeze()
			p.update(addOns("two")...)
			// With the Lease free again, only its own memory can tell the old leader that it has been replaced.
			Expect(standby.Stop()).To(Succeed())

			onHub, onBeta := hub.writesFromNow(), beta.writesFromNow()
			leader.Thaw()
			Eventually(leader.Check).Should(MatchError(mention("another replica has been the leader since")))
			Expect(onHub().Where(func(request sandbox.Request) bool { return request.Resource != "reports" })).To(BeEmpty())
			Expect(onBeta()).To(BeEmpty())
			Expect(hub.configMap("local-beta").value()).To(Equal("two"))
			Expect(beta.valuesOfAll()).To(HaveEach("two"))
		})
	})

	It("leaves an agent that wakes up replaced no write until it has read what its successor did", Label("long"), func() {
		alpha.join()
		p := provisioned("web", addOns("one")...)
		next := alpha.startPod(sandbox.Pod{Name: "next-agent"})
		alpha.program.Freeze()
		Eventually(holderOf(alpha, sandbox.AgentProgram)).Should(Equal("next-agent"))
		p.update(addOns("two")...)
		later := provisioned("later", deliver(configv1.FeatureResources, "later", settings("later", "one")))
		Expect(next.Stop()).To(Succeed())

		writes := alpha.writesFromNow()
		alpha.program.Thaw()
		Eventually(alpha.program.Log.Lines).Should(ContainElement(mention("Lost the lock")))
		alpha.catchUp()
		Expect(writes().Where(inOwnNamespace)).To(BeEmpty())

		later.delete()
		Expect(alpha.configMaps()).To(ConsistOf(featureNames()))
	})

	DescribeTable("after SIGTERM in the middle of a wait is clean, undoes nothing, and finishes the release",
		func(serve func() *cluster) {
			host := serve()
			alpha.hold()
			p := clusterProfile("web", helmCharts(release("web", publish(chart("web", "1.0.0", deployment("web", 1))), "options: {atomic: true, timeout: 20m}")))
			Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(beAwaiting("web"))
			uid, log := alpha.deployment("web").uid(), host.log().FromNow()

			Expect(host.program.Stop()).To(Succeed())
			Expect(log.Lines()).NotTo(ContainElement(mention(`"level":"error"`)))
			Expect(holderOf(alpha, sandbox.AgentProgram)()).To(BeNil(), "the lock should be free")
			Expect(alpha.revisions()).To(ConsistOf("web.v1 failed"))

			host.start()
			alpha.setOutcome(sandbox.Succeed)
			p.awaitReady()
			Expect(alpha.deployment("web").uid()).To(Equal(uid))
		},
		Entry("to the agent", func() *cluster { alpha.join(); return alpha }),
		Entry("to a hub that serves the cluster", func() *cluster { alpha.joinAgentless(); return hub }),
	)
})
