package e2e

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("One deployment, one log line", func() {
	// idleWindow spans two heartbeats, and a program's whole start.
	const idleWindow = 7 * time.Second

	// restless is a profile whose every rendering comes out differently.
	restless := func(revision string) []string {
		const random = "{{ randAlphaNum 16 }} {{ now.UnixNano }}"
		putTemplate("random", files{"all.yaml": settings("templated", random)})
		generator := publish(chart("generator", "1.0.0",
			settings("stamped", random+" {{ .Values.nonce }} {{ .Values.revision }}"),
			`{{ $kept := lookup "v1" "ConfigMap" "$ID" "password" }}`+
				settings("password", "{{ if $kept }}{{ $kept.data.value }}{{ else }}{{ randAlphaNum 16 }}{{ end }}"),
			deployment("web", 1),
		))
		return []string{
			withDriftDetection,
			policyRefs(fromConfigMap("random")),
			helmCharts(release("web", generator, values("nonce: x{{ randAlphaNum 16 }}\nrevision: "+revision), "options: {wait: true}")),
			deliver(configv1.FeatureKustomize, "built", settings("built", "one")),
		}
	}

	It("logs Deployed once for each real deployment, with profile, feature, revision and duration", func() {
		chart := deliver(configv1.FeatureHelm, "helm", settings("helm", "one"))
		p := provisioned("web", chart, deliver(configv1.FeatureResources, "raw", settings("raw", "one")))
		p.update(chart, deliver(configv1.FeatureResources, "raw", settings("raw", "two")))
		alpha.catchUp()

		Expect(alpha.logged("Deployed", p)).To(And(
			HaveEach(And(HaveKeyWithValue("profile", mention(p.name)), HaveKeyWithValue("revision", Not(BeEmpty())), HaveKey("duration"))),
			ConsistOf(HaveKeyWithValue("feature", "Helm"), HaveKeyWithValue("feature", "Resources"), HaveKeyWithValue("feature", "Resources")),
		))
	})

	It("logs a lasting error when it changes, not on each retry", func() {
		choose(alpha)
		writes := alpha.writesFromNow()
		p := clusterProfile("web", deliver(configv1.FeatureResources, "web", deployment("refused", -1)))
		Eventually(func() int { return len(writes().Where(inOwnNamespace)) }).Should(BeNumerically(">=", 3), "the agent should retry")
		Expect(alpha.logged("Failed", p)).To(HaveLen(1))

		p.edit(deliver(configv1.FeatureResources, "web", deployment("also-refused", -1)))
		Eventually(p.feature(alpha, configv1.FeatureResources)).Should(failWith("also-refused"))
		Eventually(alpha.logged).WithArguments("Failed", p).Should(HaveLen(2))
	})

	It("does not deploy again for a change to the cluster that no template reads", func() {
		p := provisioned("web", restless("one")...)
		writes := alpha.writesFromNow()

		alpha.registration().patch("metadata: {labels: {$IDother: set}}")
		alpha.registration().patch("metadata: {labels: {$IDother: null}}")
		alpha.catchUp()
		Expect(writes().Where(inOwnNamespace)).To(BeEmpty())
		Expect(alpha.logged("Deployed", p)).To(HaveLen(3))
	})

	It("logs nothing, polls nothing and writes nothing but heartbeats at rest", Serial, func() {
		renewWatches(hub, alpha, beta)
		choose(spokes...)
		clusterProfile("web", restless("one")...).awaitReadyOn(3)
		awaitRest()

		members := everyCluster()
		var logs []sandbox.Log
		var audits []sandbox.Audit
		for _, member := range members {
			logs, audits = append(logs, member.log().FromNow()), append(audits, member.Audit().FromNow())
		}
		indexDownloads := charts.IndexDownloads()
		Consistently(allWritesFromNow()).WithTimeout(idleWindow).Should(BeEmpty())

		for i, member := range members {
			Expect(logs[i].Lines()).To(BeEmpty(), "the log of %s", member.Name)
			Expect(succeeding(audits[i].Requests()).Where(func(request sandbox.Request) bool {
				return slices.Contains([]string{"get", "list"}, request.Verb) && !slices.Contains([]string{"", "leases"}, request.Resource)
			})).To(BeEmpty(), "the reads from %s", member.Name)
		}
		Expect(charts.IndexDownloads()).To(Equal(indexDownloads))
		Expect(succeeding(audits[0].Requests()).Counts()).To(HaveKey("patch leases"))
	})

	It("deploys nothing after hub and agent are killed, even with random values and the time", Serial, func() {
		p := provisioned("web", restless("one")...)
		password := alpha.configMap("password").value()
		awaitRest()

		writes := allWritesFromNow()
		for _, member := range []*cluster{hub, alpha} {
			member.kill()
			member.start()
		}
		Consistently(writes).WithTimeout(idleWindow).Should(BeEmpty())
		alpha.catchUp()
		Expect(writes().Where(inOwnNamespace)).To(BeEmpty())
		Expect(alpha.revisions()).To(ConsistOf("web.v1 deployed"))
		Expect(alpha.logged("Deployed", p)).To(HaveLen(3))

		By("repairing drift to the stored release, not to a new rendering")
		stamp := alpha.configMap("stamped").value()
		alpha.configMap("stamped").meddle()
		Eventually(alpha.configMap("stamped").value).Should(Equal(stamp))

		By("upgrading, which keeps the password that the chart looks up")
		p.update(restless("two")...)
		Expect(alpha.configMap("stamped").value()).To(HaveSuffix("two"))
		Expect(alpha.configMap("password").value()).To(Equal(password))
	})
})
