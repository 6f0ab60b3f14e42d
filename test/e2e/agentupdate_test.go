package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("An agent's settings", sharingClusters, func() {
	withOwnClusters(ownClusters{spokes: 2})

	image := func(tag string) string { return "registry.example.com/capstan:" + tag }
	// newPodsOf decides whether the spoke's new agent pods come up.
	newPodsOf := func(spoke *cluster, outcome sandbox.Outcome) {
		GinkgoHelper()
		Expect(spoke.SetOutcome(ctx, systemNamespace, outcome)).To(Succeed())
		DeferCleanup(func() error { return spoke.SetOutcome(ctx, systemNamespace, sandbox.Succeed) })
	}
	joinAll := func(joining ...*cluster) {
		GinkgoHelper()
		for _, spoke := range joining {
			spoke.join()
			spoke.awaitUpToDate()
		}
	}
	reasons := func() []string { return []string{alpha.upToDate().Reason, beta.upToDate().Reason} }

	It("come from the hub, for the fleet and, field by field, for one cluster", func() {
		joinAll(alpha, beta)
		putSource("Secret", "pull", "", map[string]any{
			"type": corev1.SecretTypeDockerConfigJson, "stringData": files{corev1.DockerConfigJsonKey: `{"auths": {}}`},
		})
		fleetAgentConfig().set("image: "+image("fleet"), "resources: {limits: {memory: 1Gi}}", "tolerations: [{key: dedicated, operator: Exists}]")
		alpha.agentConfig().set("image: "+image("own"), "imagePullSecrets: [{name: pull}]")

		for spoke, tag := range map[*cluster]string{alpha: "own", beta: "fleet"} {
			Eventually(spoke.agentPod).Should(And(
				HaveField("Containers", ConsistOf(And(
					HaveField("Image", image(tag)),
					HaveField("Resources.Limits", HaveKeyWithValue(corev1.ResourceMemory, resource.MustParse("1Gi"))),
				))),
				HaveField("Tolerations", ConsistOf(HaveField("Key", "dedicated"))),
			), spoke.Name)
			spoke.awaitUpToDate()
		}
		Expect(beta.agentPod().ImagePullSecrets).To(BeEmpty())
		Expect(alpha.agentPod().ImagePullSecrets).To(HaveLen(1))
		copied := alpha.object("v1", "Secret", systemNamespace, alpha.agentPod().ImagePullSecrets[0].Name)
		Expect(copied.decoded(corev1.DockerConfigJsonKey)).To(Equal(`{"auths": {}}`))
	})

	It("follow the hub's image, as many clusters at a time as maxUpdate says", func() {
		fleetAgentConfig().set("maxUpdate: 1")
		joinAll(alpha, beta)
		newPodsOf(alpha, sandbox.Hold)
		newPodsOf(beta, sandbox.Hold)
		images := func() []string { return []string{alpha.agentImage(), beta.agentImage()} }
		old := alpha.agentImage()

		hub.capstanctl("init --hub-url " + hub.Config.Host + " --image " + image(id))
		Eventually(reasons).Should(ConsistOf(capstanv1.UpdatingReason, capstanv1.WaitingForTurnReason))
		Eventually(images).Should(ConsistOf(image(id), old))
		hub.restart()
		Consistently(images).WithTimeout(3 * time.Second).Should(ConsistOf(image(id), old))

		newPodsOf(alpha, sandbox.Succeed)
		newPodsOf(beta, sandbox.Succeed)
		Eventually(reasons).Should(HaveEach(capstanv1.UpToDateReason))
		Expect(images()).To(HaveEach(image(id)))
	})

	It("are undone when no pod comes up with them, go no further, and can be corrected", func() {
		joinAll(alpha, beta)
		newPodsOf(alpha, sandbox.Hold)
		newPodsOf(beta, sandbox.Hold)
		old := alpha.agentImage()

		fleetAgentConfig().set("maxUpdate: 1", "updateTimeout: 2s", "image: "+image("absent"))
		Eventually(reasons).Should(ConsistOf(capstanv1.UpdateFailedReason, capstanv1.WaitingForTurnReason))
		Eventually(beta.upToDate).Should(HaveField("Message", mention("stopped at cluster $ID/alpha")))
		newPodsOf(alpha, sandbox.Succeed)
		newPodsOf(beta, sandbox.Succeed)
		clusterProfile("web", deliver(configv1.FeatureResources, "web", settings("web", "one"))).awaitReadyOn(2)
		Consistently(func() []string { return []string{alpha.agentImage(), beta.agentImage()} }).Should(HaveEach(old))

		fleetAgentConfig().set("maxUpdate: 1", "image: "+image("mended"))
		for _, spoke := range spokes {
			Eventually(spoke.agentImage).Should(Equal(image("mended")))
			spoke.awaitUpToDate()
		}
	})

	DescribeTable("change nothing, and say why, with",
		func(spec string, cause string) {
			joinAll(alpha)
			before := alpha.agentPod()

			alpha.agentConfig().set(spec)
			Eventually(alpha.upToDate).Should(And(HaveField("Status", metav1.ConditionFalse), HaveField("Message", mention(cause))))
			alpha.catchUp()
			Expect(alpha.agentPod()).To(Equal(before))
		},
		Entry("a pull secret that does not exist", "imagePullSecrets: [{name: absent}]", "absent"),
		Entry("resources that the cluster refuses", "resources: {requests: {memory: 2Gi}, limits: {memory: 1Gi}}", "memory"),
	)

	It("reach a new pod while the old one still works, and the two never work at once", func() {
		joinAll(alpha)
		p := provisioned("web", deliverByAll(settingsOf("one")))
		unchanged := alpha.untouched()
		Expect(alpha.agentDeployment().field("spec.strategy.rollingUpdate.maxUnavailable")).To(BeEquivalentTo(0))
		newPodsOf(alpha, sandbox.Hold)

		alpha.agentConfig().set("image: " + image("next"))
		Eventually(alpha.agentImage).Should(Equal(image("next")))
		readyFile := filepath.Join(GinkgoT().TempDir(), "ready")
		next := alpha.startPod(sandbox.Pod{Name: "next-agent", Flags: []string{"--ready-file", readyFile}})
		Eventually(alpha.ProbeAgent).WithArguments(ctx, readyFile).Should(Succeed())
		alpha.catchUp()
		Expect(next.Log.Lines()).NotTo(ContainElement(mention(`"Deployed"`)))
		Expect(alpha.upToDate()).To(be(metav1.ConditionFalse, capstanv1.UpdatingReason))

		newPodsOf(alpha, sandbox.Succeed)
		Expect(alpha.program.Stop()).To(Succeed())
		alpha.awaitUpToDate()
		alpha.catchUp()
		unchanged()
		p.delete()
		Expect(alpha.configMaps()).To(BeEmpty())
	})

	It("can change fifty times, which leaves one identity and one set of rights on the hub", func() {
		joinAll(alpha)
		identities := func() []string {
			var own []string
			for name := range strings.Lines(hub.kubectl("get serviceaccounts,rolebindings,clusterrolebindings -A --no-headers -o custom-columns=:metadata.namespace,:metadata.name,:metadata.uid")) {
				if strings.Contains(name, id) {
					own = append(own, strings.Join(strings.Fields(name), " "))
				}
			}
			return own
		}
		before := identities()
		Expect(before).NotTo(BeEmpty())

		for i := range 50 {
			alpha.agentConfig().set("image: " + image(fmt.Sprint(i)))
			if i%10 == 9 {
				Eventually(alpha.agentImage).Should(Equal(image(fmt.Sprint(i))))
				alpha.restart()
			}
		}
		alpha.awaitUpToDate()
		Expect(identities()).To(Equal(before))
	})
})
