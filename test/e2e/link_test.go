package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("An agent's link to its hub", sharingClusters, func() {
	withOwnClusters(ownClusters{spokes: 1})

	// Agents dial the front, and trust the authority.
	var front *sandbox.Front
	var authority *sandbox.Authority

	justNow := func() time.Time { return time.Now().Add(-time.Minute) }
	serveAs := func(issuer *sandbox.Authority) { front.Serve(succeeding(issuer.Issue(justNow()))) }
	trust := func(bundle []byte) {
		GinkgoHelper()
		path := filepath.Join(box.Dir, "front-ca.crt")
		Expect(os.WriteFile(path, bundle, 0o600)).To(Succeed())
		hub.capstanctl("init --hub-url " + front.URL + " --hub-ca-file " + path)
	}
	simple := func(value string) string { return deliver(configv1.FeatureResources, "web", settings("web", value)) }

	BeforeEach(func() {
		if front == nil {
			authority = succeeding(sandbox.NewAuthority())
			front = succeeding(box.StartFront(hub.Cluster, succeeding(authority.Issue(justNow()))))
			trust(authority.PEM)
		}
		serveAs(authority)
	})

	DescribeTable("says in one line why it cannot be made, and is made once that is mended",
		func(breakIt func(), cause ...string) {
			readyFile := filepath.Join(GinkgoT().TempDir(), "ready")
			alpha.enrol()
			breakIt()
			alpha.startAgent("--ready-file", readyFile)

			Eventually(advice(alpha.program)).Should(ConsistOf(mention(cause...)))
			Consistently(advice(alpha.program)).WithTimeout(2 * time.Second).Should(HaveLen(1))
			Expect(alpha.link()).To(be(metav1.ConditionFalse, capstanv1.NeverConnectedReason))
			Expect(alpha.ProbeAgent(ctx, readyFile)).To(MatchError(mention("exit status 1")))

			serveAs(authority)
			alpha.enrol()
			alpha.awaitConnected()
			Eventually(alpha.ProbeAgent).WithArguments(ctx, readyFile).Should(Succeed())
		},
		Entry("a wrong URL", func() { alpha.credential().encode("url", succeeding(box.DeadURL())) }, "route"),
		Entry("an untrusted authority", func() { serveAs(succeeding(sandbox.NewAuthority())) }, "not trusted"),
		Entry("a clock that is behind", func() { front.Serve(succeeding(authority.Issue(time.Now().Add(time.Hour)))) }, "clock"),
		Entry("a clock that is ahead", func() { front.Serve(succeeding(authority.Issue(time.Now().Add(-48 * time.Hour)))) }, "clock"),
		Entry("a credential that the hub does not know", func() { alpha.credential().encode("token", noise(20)) }, "revoked", "register"),
	)

	It("can be cut: the cluster turns unknown, stays selected, keeps and repairs its add-ons, and does not storm the hub", func() {
		alpha.join()
		version := alpha.kubernetesVersion()
		p := provisioned("web", withDriftDetection, deliverByAll(settingsOf("one")),
			"clusterSelector: {matchLabels: {$ID: chosen, "+versionLabel+": "+version+"}}")
		unchanged := alpha.untouched()

		cutAt, dials := time.Now(), front.Dials()
		front.Cut()
		alpha.awaitSilent()
		Eventually(p.counts).Should(Equal(configv1.ClusterCounts{Matched: 1, Silent: 1}))
		Expect(alpha.agent().LastContact).To(HaveField("Time", BeTemporally("~", cutAt, patience)))
		Expect(alpha.labels()).To(HaveKeyWithValue(versionLabel, version))
		alpha.configMap("helm").meddle()
		Eventually(alpha.configMap("helm").value).Should(Equal("one"))
		Expect(front.Dials()-dials).To(BeNumerically("<", 20+3*time.Since(cutAt).Seconds()), "the agent should back off")

		By("keeping all that across a restart of the hub")
		contact := alpha.agent().LastContact
		hub.restart()
		Consistently(alpha.agent).WithTimeout(2 * time.Second).Should(HaveField("LastContact", contact))
		Expect(alpha.link().Reason).To(Equal(capstanv1.SilentReason))
		Expect(p.counts()).To(Equal(configv1.ClusterCounts{Matched: 1, Silent: 1}))

		serveAs(authority)
		p.awaitReadyOn(1)
		unchanged()
	})

	It("uses short-lived tokens, gets another when one ends, and holds a credential that outlasts months without power", func() {
		alpha.join("--token-life=10m")
		p := provisioned("web", simple("one"))
		mailbox := alpha.agent().Mailbox
		minted := func() []claims {
			var all []claims
			for _, token := range front.Tokens() {
				if strings.Count(token, ".") == 2 && claimsOf(token).Subject == "system:serviceaccount:"+mailbox+":agent" {
					all = append(all, claimsOf(token))
				}
			}
			return all
		}
		before := minted()
		Expect(before).To(HaveEach(HaveField("Life()", 10*time.Minute)))
		Expect(claimsOf(alpha.credential().decoded("token")).Life()).To(BeNumerically(">", 2*365*24*time.Hour))

		// No token can be made to expire in less than ten minutes, but all end with their ServiceAccount.
		account := hub.object("v1", "ServiceAccount", mailbox, "agent")
		account.delete()
		Expect(hub.tryApply(account.reference().Object)).To(Succeed())
		Eventually(func() int { return len(minted()) }).Should(BeNumerically(">", len(before)))
		p.update(simple("two"))
		Expect(alpha.agent().Mailbox).To(Equal(mailbox))
	})

	It("follows a rotation of the hub's authority, with no visit to the spoke", func() {
		alpha.join()
		p := provisioned("web", simple("one"))
		next := succeeding(sandbox.NewAuthority())

		trust(slices.Concat(authority.PEM, next.PEM))
		Eventually(alpha.credential().decoded).WithArguments("ca.crt").Should(ContainSubstring(string(next.PEM)))
		alpha.awaitUpToDate()

		authority = next
		serveAs(next)
		trust(next.PEM)
		Eventually(alpha.credential().decoded).WithArguments("ca.crt").Should(Equal(string(next.PEM)))
		alpha.restart()
		p.update(simple("two"))
		alpha.awaitUpToDate()
	})

	It("keeps its authority when given one that the hub does not use", func() {
		alpha.join()
		alpha.awaitUpToDate()

		DeferCleanup(func() { trust(authority.PEM) })
		trust(succeeding(sandbox.NewAuthority()).PEM)
		Eventually(alpha.upToDate).Should(beFalseFor(capstanv1.UpdateFailedReason, "certificate"))
		Expect(alpha.credential().decoded("ca.crt")).To(Equal(string(authority.PEM)))
		alpha.restart()
		alpha.catchUp()
	})

	It("moves to a new URL only once it has reached the hub there", func() {
		alpha.join()
		alpha.awaitUpToDate()

		dead := succeeding(box.DeadURL())
		alpha.agentConfig().set("hubURL: " + dead)
		Eventually(alpha.upToDate).Should(beFalseFor(capstanv1.UpdateFailedReason, dead))
		Expect(alpha.credential().decoded("url")).To(Equal(front.URL))
		alpha.catchUp()

		other := succeeding(box.StartFront(hub.Cluster, succeeding(authority.Issue(justNow()))))
		alpha.agentConfig().set("hubURL: " + other.URL)
		alpha.awaitUpToDate()
		Expect(alpha.credential().decoded("url")).To(Equal(other.URL))
		front.Cut()
		alpha.catchUp()
	})

	It("goes through the proxy that the hub has set, which the way to the cluster's own API server does not", func() {
		proxy := box.StartProxy(front)
		alpha.agentConfig().set("hubURL: "+succeeding(box.DeadURL()), "proxy: {url: '"+proxy+"'}")
		alpha.enrol()

		var env []string
		for _, variable := range alpha.agentPod().Containers[0].Env {
			if variable.Value == proxy {
				env = append(env, variable.Name+"="+variable.Value)
			}
		}
		alpha.startPod(sandbox.Pod{Name: sandbox.AgentProgram, Env: env})
		provisioned("web", simple("one"))
		Expect(alpha.configMaps()).To(ConsistOf("web"))
	})
})
