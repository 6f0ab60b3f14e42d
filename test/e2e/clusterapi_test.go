package e2e

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

// onboarded provisions alpha through Cluster API, with a profile, and waits until that is ready.
func onboarded(name string, spec ...string) profile {
	GinkgoHelper()
	p := clusterProfile(name, spec...)
	alpha.provision()
	alpha.startAgent()
	p.awaitReadyOn(1)
	return p
}

var _ = Describe("Cluster API", sharingClusters, func() {
	withOwnClusters(ownClusters{spokes: 1, withControllerManager: true})

	It("is named as too old while it lacks v1beta2, and used once upgraded, with no restart", func() {
		log := hub.log().FromNow()
		complaints := func() []string {
			return slices.DeleteFunc(succeeding(log.Lines()), func(line string) bool { return !strings.Contains(line, "v1beta2") })
		}
		Expect(hub.InstallOlderClusterAPI(ctx)).To(Succeed())

		Eventually(complaints).Should(HaveLen(1))
		Eventually(func() []eventsv1.Event {
			var events eventsv1.EventList
			Expect(hub.List(ctx, &events)).To(Succeed())
			return events.Items
		}).Should(ContainElement(And(
			HaveField("Type", corev1.EventTypeWarning), HaveField("Regarding.Name", "clusters.cluster.x-k8s.io"), HaveField("Note", mention("v1beta2")),
		)))
		Consistently(complaints).Should(HaveLen(1))

		Expect(hub.InstallClusterAPI(ctx)).To(Succeed())
		onboarded("web", deliver(configv1.FeatureResources, "web", settings("web", "one")))
		Expect(alpha.configMaps()).To(ConsistOf("web"))
	})

	Context("when installed", func() {
		BeforeAll(func() { Expect(hub.InstallClusterAPI(ctx)).To(Succeed()) })
		simple := func() string { return deliver(configv1.FeatureResources, "web", settings("web", "one")) }

		It("gives a labelled cluster its add-ons once its control plane is initialised, and not before", func() {
			p := clusterProfile("web", deliverByAll(settingsOf("one")))
			alpha.createCluster()
			alpha.putKubeconfig(alpha.Config.BearerToken)
			Eventually(p.counts).Should(HaveField("Matched", int32(1)))
			Eventually(p.ready).Should(HaveField("Reason", configv1.ClustersNotReadyReason))
			Consistently(alpha.agentDeployment().exists).Should(BeFalse())
			Expect(p.ready()).To(HaveField("Reason", configv1.ClustersNotReadyReason))

			alpha.initialize()
			alpha.startAgent()
			p.awaitReadyOn(1)
			Expect(alpha.configMaps()).To(ConsistOf(featureNames()))
			Expect(p.summary(alpha)).To(And(HaveField("Name", p.name+"-capi-alpha"), HaveField("Spec.ClusterType", configv1.ClusterTypeCapi)))
			Expect(p.status().MatchingClusters).To(ConsistOf(And(HaveField("Kind", "Cluster"), HaveField("APIVersion", sandbox.ClusterAPIVersion))))
			Expect(alpha.agent()).To(And(HaveField("Mode", capstanv1.ModePull), HaveField("KubernetesVersion", alpha.kubernetesVersion())))
			Expect(hub.capstanctl("describe cluster alpha -n $ID")).To(mention(p.name, "Provisioned"))

			By("handing the kubeconfig on to nobody")
			for _, place := range []string{
				secretsIn(hub, alpha.agent().Mailbox), secretsIn(hub, systemNamespace), secretsIn(alpha, systemNamespace), p.everythingSaid(),
			} {
				expectNoTrace(alpha.Config.BearerToken, place)
			}

			By("pulling from then on, with no need of it")
			hub.secret("alpha-kubeconfig").delete()
			hub.restart()
			p.update(deliverByAll(settingsOf("two")))
			Expect(alpha.configMap("helm").value()).To(Equal("two"))
			alpha.awaitConnected()
		})

		It("leaves alone a cluster that no profile selects, until one names it", func() {
			alpha.provision()
			p := clusterProfile("web", selecting("nobody"), simple())
			Eventually(p.ready).Should(HaveField("Reason", configv1.NoMatchingClustersReason))
			Consistently(alpha.clusterAgent().exists).Should(BeFalse())
			Expect(alpha.agentDeployment().exists()).To(BeFalse())
			Expect(alpha.credential().exists()).To(BeFalse())
			Expect(alpha.registration().read().GetFinalizers()).To(BeEmpty())
			Expect(hub.kubectl("get namespaces -o name")).NotTo(mention("capstan-$ID"))

			p.edit(selecting("nobody"), alpha.byName(), simple())
			alpha.startAgent()
			p.awaitReadyOn(1)

			By("withdrawing when it is no longer selected")
			p.edit(selecting("nobody"), simple())
			Eventually(alpha.configMaps).Should(BeEmpty())
			Eventually(p.summaries).Should(BeEmpty())
		})

		It("installs an agent that needs no CNI, DNS, kube-proxy, ready node or host port", func() {
			clusterProfile("web", simple())
			alpha.provision()
			Eventually(alpha.agentDeployment().exists).Should(BeTrue())
			pod := alpha.agentPod()
			agent := pod.Containers[0]

			Expect(pod.HostNetwork).To(BeTrue())
			Expect(pod.DNSPolicy).NotTo(Equal(corev1.DNSClusterFirstWithHostNet))
			Expect(pod.PriorityClassName).To(HavePrefix("system-"))
			for _, taint := range []string{corev1.TaintNodeNotReady, "node.cloudprovider.kubernetes.io/uninitialized", "node-role.kubernetes.io/control-plane"} {
				Expect(pod.Tolerations).To(ContainElement(corev1.Toleration{Key: taint, Operator: corev1.TolerationOpExists}))
			}
			host, port, _ := strings.Cut(strings.TrimPrefix(alpha.Config.Host, "https://"), ":")
			Expect(agent.Env).To(ContainElements(
				corev1.EnvVar{Name: "KUBERNETES_SERVICE_HOST", Value: host}, corev1.EnvVar{Name: "KUBERNETES_SERVICE_PORT", Value: port}))
			Expect(agent.Ports).To(BeEmpty())
			Expect(agent.Args).To(ContainElements("--metrics-bind-address=0", "--health-probe-bind-address=0"))

			By("having its pod admitted")
			Expect(alpha.namespace(systemNamespace).read().GetLabels()).To(HaveKeyWithValue("pod-security.kubernetes.io/enforce", "privileged"))
			admitted := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: "agent"}, Spec: pod}
			Expect(alpha.Create(ctx, admitted, client.DryRunAll)).To(Succeed())
		})

		It("names a kubeconfig that is missing or refused, and uses the one that replaces it", func() {
			p := clusterProfile("web", simple())
			alpha.createCluster()
			alpha.initialize()
			Eventually(alpha.link).Should(beFalseFor(capstanv1.JoinFailedReason, "$ID/alpha-kubeconfig", "does not exist"))

			expired := noise(20)
			alpha.putKubeconfig(expired)
			Eventually(alpha.link).Should(And(
				beFalseFor(capstanv1.JoinFailedReason, "alpha-kubeconfig"), HaveField("Message", MatchRegexp(`(?i)unauthorized|refuse|credentials`))))
			expectNoTrace(expired, asJSON(alpha.agent())+strings.Join(succeeding(hub.log().Lines()), "\n"))

			alpha.putKubeconfig(alpha.Config.BearerToken)
			alpha.startAgent()
			p.awaitReadyOn(1)
			alpha.awaitConnected()
		})

		It("gives templates the Cluster and its providers' objects, names the right it lacks, and follows their changes", func() {
			const group = "providers.$ID.example.com"
			provider := func(kind, spec string) object {
				Expect(hub.InstallProvider(ctx, schema.GroupKind{Group: text(group), Kind: kind})).To(Succeed())
				made := hub.object(group+"/"+sandbox.ProviderVersion, kind, id, "alpha")
				made.set(spec)
				return made
			}
			infrastructure := provider("SandboxCluster", "region: north")
			provider("SandboxControlPlane", "replicas: 3")
			unrelated := onboarded("unrelated", deliver(configv1.FeatureResources, "unrelated", settings("unrelated", "one")))
			alpha.registration().patch(`
				spec:
				  clusterNetwork: {pods: {cidrBlocks: [127.65.0.0/16]}}
				  infrastructureRef: {apiGroup: ` + group + `, kind: SandboxCluster, name: alpha}
				  controlPlaneRef: {apiGroup: ` + group + `, kind: SandboxControlPlane, name: alpha}`)

			putTemplate("cni", files{"all.yaml": settings("cni", "{{ index .Cluster.spec.clusterNetwork.pods.cidrBlocks 0 }} "+
				"{{ .InfrastructureProvider.spec.region }} {{ .KubeadmControlPlane.spec.replicas }} {{ base .InfrastructureProvider.apiVersion }}")})
			p := clusterProfile("cni", policyRefs(fromConfigMap("cni")))
			Eventually(p.feature(alpha, configv1.FeatureResources)).Should(failWith("sandbox", group, "capstan.dev/aggregate-to-hub"))
			unrelated.awaitReadyOn(1)

			hub.apply(`
				apiVersion: rbac.authorization.k8s.io/v1
				kind: ClusterRole
				metadata: {name: $ID, labels: {capstan.dev/aggregate-to-hub: "true"}}
				rules: [{apiGroups: [` + group + `], resources: ["*"], verbs: [get, list, watch]}]`)
			Eventually(alpha.configMap("cni").value).Should(Equal("127.65.0.0/16 north 3 " + sandbox.ProviderVersion))

			infrastructure.set("region: south")
			Eventually(alpha.configMap("cni").value).Should(mention("south"))
		})

		It("reads the kinds of the usual providers with no further grant", func() {
			for _, resource := range []string{"dockerclusters.infrastructure.cluster.x-k8s.io", "kubeadmcontrolplanes.controlplane.cluster.x-k8s.io"} {
				name, group, _ := strings.Cut(resource, ".")
				Expect(hub.InstallProvider(ctx, schema.GroupKind{Group: group, Kind: strings.ToUpper(name[:1]) + name[1:len(name)-1]})).To(Succeed())
				Eventually(hub.Kubectl).WithContext(ctx).
					WithArguments("auth", "can-i", "watch", resource, "--as=system:serviceaccount:capstan-system:capstan-hub").Should(HavePrefix("yes"))
			}
		})

		It("selects by the topology's version before the cluster has joined, and by the real one after", func() {
			version := alpha.kubernetesVersion()
			p := clusterProfile("web", "clusterSelector: {matchLabels: {$ID: chosen, "+versionLabel+": "+version+"}}", simple())
			alpha.provision()
			alpha.registration().patch("spec: {topology: {classRef: {name: example}, version: " + version + "}}")
			alpha.startAgent()
			p.awaitReadyOn(1)
			Eventually(alpha.labels).Should(HaveKeyWithValue(versionLabel, version))

			alpha.registration().patch("spec: {topology: {version: v1.99.0}}")
			alpha.catchUp()
			p.awaitReadyOn(1)
		})

		DescribeTable("installs, deploys and removes nothing while a cluster is paused",
			func(pause, resume string) {
				kept := clusterProfile("kept", simple())
				alpha.createCluster()
				alpha.registration().patch(pause)
				alpha.putKubeconfig(alpha.Config.BearerToken)
				alpha.initialize()
				Eventually(kept.counts).Should(HaveField("Matched", int32(1)))
				Consistently(alpha.agentDeployment().exists).Should(BeFalse())

				alpha.registration().patch(resume)
				alpha.startAgent()
				kept.awaitReadyOn(1)
				expectPauseToFreeze(kept, pause, resume)
			},
			Entry("by its spec", "spec: {paused: true}", "spec: {paused: false}"),
			Entry("by its annotation", `metadata: {annotations: {cluster.x-k8s.io/paused: ""}}`, "metadata: {annotations: {cluster.x-k8s.io/paused: null}}"),
		)

		It("lets go of a deleting cluster at once, though Cluster API still holds it and its agent is gone", func() {
			p := onboarded("web", simple())
			finalizers := append(alpha.registration().read().GetFinalizers(), "cluster.cluster.x-k8s.io")
			alpha.registration().patch("metadata: {finalizers: " + asJSON(finalizers) + "}")
			DeferCleanup(alpha.registration().patch, "metadata: {finalizers: null}")
			alpha.kill()

			alpha.registration().delete()
			Eventually(p.summaries).Should(BeEmpty())
			Eventually(func() []string { return alpha.registration().read().GetFinalizers() }).Should(ConsistOf("cluster.cluster.x-k8s.io"))
			p.delete()
		})

		It("clears every record of a destroyed cluster when its namespace is deleted", func() {
			p := onboarded("web", simple())
			mailbox := alpha.agent().Mailbox
			alpha.kill()

			hub.namespace(id).delete()
			Eventually(hub.namespace(id).isGone).Should(BeTrue())
			Eventually(hub.namespace(mailbox).isGone).Should(BeTrue())
			Expect(p.summaries()).To(BeEmpty())
			Expect(hub.kubectl("get serviceaccounts,secrets,rolebindings -A -o name")).NotTo(mention(mailbox))
		})

		It("takes a new cluster under an old name for a new one", func() {
			p := onboarded("web", simple())
			pending := clusterProfile("pending", deliver(configv1.FeatureHelm, "pending", settings("pending", "one")))
			pending.awaitReadyOn(1)
			oldMailbox, oldToken := alpha.agent().Mailbox, alpha.credential().decoded("token")
			alpha.kill()
			pending.startDeleting()

			hub.kill()
			alpha.registration().erase()
			alpha.makeNew()
			alpha.configMap("web").delete()
			alpha.provision()
			hub.start()
			Eventually(alpha.agent).Should(HaveField("ClusterUID", alpha.registration().uid()))
			Expect(alpha.link().Status).NotTo(Equal(metav1.ConditionTrue))
			Eventually(p.counts).Should(And(HaveField("Matched", int32(1)), HaveField("Ready", BeZero())))
			pending.awaitGone()

			alpha.startAgent()
			p.awaitReadyOn(1)
			Expect(alpha.configMap("web").value()).To(Equal("one"))
			Expect(alpha.revisions()).To(ConsistOf("pending.v1 deployed"), "the old cluster's withdrawal should not reach the new one")
			Expect(alpha.agent().Mailbox).NotTo(Equal(oldMailbox))
			expectRevoked(oldToken, oldMailbox)
		})
	})
})
