package e2e

import (
	"encoding/json"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/doctor"
	"capstan.dev/capstan/pkg/upgrade"
	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("Operating a hub", sharingClusters, func() {
	withOwnClusters(ownClusters{spokes: 2, withControllerManager: true})

	hubDeployment := func() object { return hub.object("apps/v1", "Deployment", systemNamespace, sandbox.HubProgram) }
	attempt := func(arguments string) (string, error) { return hub.Capstanctl(ctx, strings.Fields(arguments)...) }
	// install runs init and a new hub, since the token of the last one has gone with its ServiceAccount.
	install := func(flags ...string) {
		GinkgoHelper()
		hub.program = succeeding(box.StartHub(ctx, hub.Cluster, append(ownHubFlags(), flags...)...)).Program
	}
	// deleteHub plays the kubelet too, which stops the hub once its Deployment has gone.
	deleteHub := func(flags string, meanwhile func()) {
		GinkgoHelper()
		result := make(chan error, 1)
		go func() {
			_, err := attempt("delete --yes " + flags)
			result <- err
		}()
		meanwhile()
		Eventually(hubDeployment().isGone).Should(BeTrue())
		Expect(hub.program.Stop()).To(Succeed())
		Eventually(result).Should(Receive(Succeed()))
	}
	onBoth := func(spec ...string) profile {
		GinkgoHelper()
		p := clusterProfile("web", spec...)
		p.awaitReadyOn(2)
		return p
	}

	It("serves the metrics that are promised, and all that the alerts and the dashboard ask for", func() {
		ofHub, ofAgent := succeeding(box.NewMetricsAddress()), succeeding(box.NewMetricsAddress())
		Expect(hub.program.Stop()).To(Succeed())
		install(ofHub.Flag())
		alpha.join(ofAgent.Flag())
		beta.joinAgentless()
		git := serving(repository.StartGit(repository.Options{}))
		git.Commit("main", treeOfAll("one"))
		p := onBoth(withDriftDetection, allFromGit(git.URL()))
		Eventually(metric(ofHub, "capstan_hub_delivery_duration_seconds_count")).Should(BeEquivalentTo(2))
		Expect(metric(ofHub, "capstan_hub_summaries", "Provisioned")()).To(BeEquivalentTo(2))
		Expect(metric(ofAgent, "capstan_agent_deploy_duration_seconds_count", "Helm")()).To(BeEquivalentTo(1))
		Expect(metric(ofAgent, "capstan_agent_features", "Provisioned")()).To(BeEquivalentTo(3))
		Expect(metric(ofAgent, "capstan_agent_hub_connected")()).To(BeEquivalentTo(1))

		By("counting drift, with and without an agent")
		alpha.configMap("resources").meddle()
		beta.configMap("resources").meddle()
		Eventually(metric(ofHub, "capstan_hub_drift_total", "Repaired")).Should(BeEquivalentTo(2))
		Expect(metric(ofAgent, "capstan_agent_drift_total", "Repaired")()).To(BeEquivalentTo(1))

		By("counting each kind of trouble")
		git.TakeDown()
		Eventually(metric(ofHub, "capstan_hub_profile_sources_stale", "ClusterProfile/"+p.name)).Should(BeEquivalentTo(1))
		Expect(metric(ofHub, "capstan_hub_fetch_errors_total", "Git")()).To(BeNumerically(">", 0))
		clusterProfile("rival", deliver(configv1.FeatureResources, "rival", settings("resources", "two")))
		clusterProfile("unpublished", helmCharts(release("absent", chart("absent", "1.0.0"))))
		clusterProfile("unready", deliver(configv1.FeatureResources, "unready", amended(deployment("web", 1), "annotations: {"+sandbox.OutcomeAnnotation+": "+string(sandbox.Fail)+"}")))
		clusterProfile("watched", withDriftDetection, "driftPolicy: Report", deliver(configv1.FeatureResources, "watched", settings("watched", "one"))).awaitReadyOn(2)
		beta.configMap("watched").meddle()
		for _, reason := range []string{"Conflict", "FetchFailed"} {
			Eventually(metric(ofHub, "capstan_hub_failed_features", reason)).Should(BeEquivalentTo(2), reason)
		}
		for trouble, clusters := range map[string]int{"Failed": 4, "Unhealthy": 2, "Drifted": 1} {
			Eventually(metric(ofHub, "capstan_hub_profile_troubled_clusters", trouble)).Should(BeEquivalentTo(clusters), trouble)
		}
		Expect(metric(ofHub, "capstan_hub_fetch_errors_total", "Chart")()).To(BeNumerically(">", 0))
		Expect(metric(ofAgent, "capstan_agent_failures_total", "Conflict")()).To(BeNumerically(">", 0))
		served := scrape(ofAgent)
		alpha.kill()
		Eventually(metric(ofHub, "capstan_hub_cluster_not_ready", id+"/alpha", "Silent")).Should(BeEquivalentTo(1))

		served = append(served, scrape(ofHub)...)
		var names []string
		for _, s := range served {
			names = append(names, s.name)
		}
		slices.Sort(names)
		Expect(slices.Compact(names)).To(ConsistOf(promisedMetrics()))
		for query, texts := range shippedQueries() {
			Expect(unservedIn(query, texts, served)).To(BeEmpty(), query)
		}
		Expect(unservedIn(`sum by (mode) (capstan_hub_clusters{state="Silent|Quiet"}) / capstan_hub_cluster`, []string{"{{state}}"}, served)).To(ContainElements(
			"capstan_hub_clusters mode", "capstan_hub_clusters state=Quiet", "capstan_hub_cluster", "the result's state"))
	})

	It("records one Event for a failure, however often it is retried", func() {
		beta.joinAgentless()
		audit := beta.Audit().FromNow()
		beta.registration().patch("spec: {tokenRequestRenewalOption: {renewTokenRequestInterval: 1h, saNamespace: $ID, saName: absent}}")
		Eventually(func() int { return len(succeeding(audit.Requests()).Where(inOwnNamespace)) }).Should(BeNumerically(">=", 4))
		events := func() []eventsv1.Event {
			var list eventsv1.EventList
			Expect(hub.List(ctx, &list, client.InNamespace(id))).To(Succeed())
			return list.Items
		}
		Eventually(events).ShouldNot(BeEmpty())
		Consistently(events).Should(ConsistOf(And(HaveField("Reason", "TokenRenewalFailed"), HaveField("Note", mention("absent")), HaveField("Series", BeNil()))))
	})

	It("finds what is wrong with doctor, whose commands mend it", func() {
		alpha.join()
		beta.joinAgentless()
		alpha.awaitUpToDate()
		var exit error
		findings := func() map[string]doctor.Finding {
			var printed string
			var report doctor.Report
			printed, exit = attempt("doctor --stuck-after 0s -o json")
			Expect(json.Unmarshal([]byte(printed), &report)).To(Succeed(), "%v", exit)
			byReason := map[string]doctor.Finding{}
			for _, check := range report.Checks {
				for _, finding := range check.Findings {
					byReason[finding.Reason] = finding
				}
			}
			// These are true of any sandbox, and the last spec's mailboxes may still be on their way out.
			Expect(byReason).To(And(HaveKey("PlaceholderImage"), HaveKey("URLLocal")))
			for _, reason := range []string{"PlaceholderImage", "URLLocal", "MailboxStuck"} {
				delete(byReason, reason)
			}
			return byReason
		}
		Expect(findings()).To(BeEmpty())
		Expect(exit).To(Succeed())
		Expect(exitOf("doctor --strict")).To(MatchError(mention("exit status 3")))

		p := onBoth(deliver(configv1.FeatureResources, "web", settings("web", "one")))
		beta.configMap("web").patch("metadata: {finalizers: [example.com/hold]}")
		alpha.kill()
		p.startDeleting()
		hub.kubectl("delete clusterrolebinding capstan-local")
		alpha.awaitSilent()
		Eventually(p.clusters).Should(ConsistOf("beta"))
		found := findings()
		Expect(exit).To(MatchError(mention("exit status 3")))
		Expect(found).To(And(
			HaveLen(4),
			HaveKeyWithValue("Silent", HaveField("Affected", ConsistOf(mention("$ID/alpha")))),
			HaveKeyWithValue("RemovalStuck", HaveField("Affected", ConsistOf(mention(p.name, "$ID/beta", "example.com/hold")))),
			HaveKeyWithValue("ObjectMissing", HaveField("Affected", ConsistOf("ClusterRoleBinding capstan-local"))),
			HaveKeyWithValue("RightsMissing", HaveField("Affected", ContainElement("capstan-local: create configmaps"))),
		))
		printed, _ := attempt("doctor --stuck-after 0s")
		Expect(printed).To(mention("✓ crds", "✗ agents", found["RemovalStuck"].Command))
		GinkgoWriter.Println(printed)

		hub.kubectl(strings.TrimPrefix(found["RemovalStuck"].Command, "kubectl "))
		hub.capstanctl(strings.TrimPrefix(found["RightsMissing"].Command, "capstanctl "))
		alpha.start()
		Eventually(findings).Should(BeEmpty())

		Expect(hub.program.Stop()).To(Succeed())
		Expect(findings()).To(HaveKey("HubDown"))
		hub.start()
	})

	It("upgrades the agents only once the hub works, and redeploys nothing", func() {
		const oldImage, newImage = "registry.example.com/capstan:old", "registry.example.com/capstan:new"
		hub.capstanctl("init --hub-url " + hub.Config.Host + " --image " + oldImage)
		alpha.join()
		provisioned("web", deliverByAll(settingsOf("one")))
		untouched := alpha.untouched()
		planned := func(flags string) (plan upgrade.Plan) {
			Expect(json.Unmarshal([]byte(hub.capstanctl("upgrade plan -o json "+flags)), &plan)).To(Succeed())
			return plan
		}
		Expect(planned("").UpToDate).To(BeTrue())
		Expect(planned("--image " + newImage)).To(And(
			HaveField("Update", ConsistOf("Deployment capstan-system/capstan-hub")), HaveField("Create", BeEmpty()), HaveField("Agents", upgrade.Agents{Updated: 1})))
		GinkgoWriter.Println(hub.capstanctl("upgrade plan --image " + newImage))
		Expect(asJSON(hubDeployment().field("spec"))).To(mention(oldImage))

		Expect(hub.SetOutcome(ctx, systemNamespace, sandbox.Hold)).To(Succeed())
		Expect(exitOf("upgrade apply --timeout 4s --image " + newImage)).To(MatchError(mention("0 of 1 pods are available", "agents have not been touched")))
		Expect(alpha.agentImage()).To(Equal(oldImage))

		By("taking it up where it stopped, with no need to name the image again")
		Expect(hub.SetOutcome(ctx, systemNamespace, sandbox.Succeed)).To(Succeed())
		hub.capstanctl("upgrade apply")
		Eventually(alpha.agentImage).Should(Equal(newImage))
		Expect(planned("")).To(And(HaveField("UpToDate", true), HaveField("From.Image", newImage)))
		untouched()
	})

	It("deletes the hub only once it has stopped, and init takes the add-ons up again", func() {
		alpha.join()
		beta.joinAgentless()
		p := onBoth(withDriftDetection, deliverByAll(settingsOf("one")))
		dropped := clusterProfile("dropped", deliver(configv1.FeatureResources, "dropped", settings("dropped", "one")))
		dropped.awaitReadyOn(2)
		untouched := []func(){alpha.untouched(), beta.untouched()}

		hub.kubectl(`patch deployment capstan-hub -n capstan-system --type=json -p [{"op":"add","path":"/spec/template/spec/containers/0/args/-","value":"--content-grace=11m"}]`)
		Expect(exitOf("delete cluster alpha --yes")).To(MatchError(mention("deregister cluster")))
		Expect(alpha.Capstanctl(ctx, "delete", "--include-namespace", "--yes")).Error().To(MatchError(mention("not installed")))
		Expect(hub.capstanctl("delete --include-crd")).To(mention("Deployment capstan-system/capstan-hub", "every profile (2)"))
		Expect(hubDeployment().exists()).To(BeTrue())
		Eventually(exitOf).WithArguments("delete --include-crd --yes --timeout 3s").Should(MatchError(mention("the hub to stop", "Only its Deployment")))
		Expect(p.object().read().GetFinalizers()).NotTo(BeEmpty())
		// This is what a --withdraw that was interrupted leaves, here on a hub that no longer acts on it.
		Expect(hub.program.Stop()).To(Succeed())
		alpha.registration().patch("metadata: {annotations: {" + capstanv1.WithdrawAllAnnotation + ": capstanctl-delete}}")
		hub.capstanctl("delete --yes")
		Expect(hub.object("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "", sandbox.HubProgram).isGone()).To(BeTrue())

		By("hanging on no finalizer, while the agent goes on repairing")
		dropped.delete()
		Eventually(dropped.summaries).Should(BeEmpty())
		alpha.configMap("resources").meddle()
		Eventually(alpha.configMap("resources").value).Should(Equal("one"))

		install()
		Expect(asJSON(hubDeployment().field("spec"))).To(mention("--content-grace=11m"))
		for _, spoke := range spokes {
			Eventually(spoke.agent).Should(HaveField("Unclaimed", ConsistOf("ClusterProfile/"+dropped.name)))
			Eventually(func() []string { return p.summary(spoke).Finalizers }).ShouldNot(BeEmpty())
		}
		p.awaitReadyOn(2)
		for _, check := range untouched {
			check()
		}
	})

	It("withdraws the add-ons first if told to, and if every cluster can answer", func() {
		alpha.join()
		p := provisioned("web", "removal: {protected: true}", deliverByAll(settingsOf("one")))
		p.unguardAfterwards()
		alpha.registration().patch("spec: {paused: true}")
		Eventually(alpha.agent).Should(HaveField("Paused", Not(BeEmpty())))
		Expect(exitOf("delete --withdraw --yes")).To(MatchError(mention("nothing was changed", "$ID/alpha is paused")))
		alpha.registration().patch("spec: {paused: false}")
		Eventually(alpha.agent).Should(HaveField("Paused", BeEmpty()))
		hub.capstanctl("pause profile " + p.name + " --cluster $ID/alpha")
		Expect(exitOf("delete --withdraw --yes")).To(MatchError(mention("nothing was changed", p.name, "is paused")))
		hub.capstanctl("resume profile " + p.name + " --cluster $ID/alpha")

		deleteHub("--withdraw", func() {
			Eventually(p.ready).Should(be(metav1.ConditionFalse, configv1.RemovalHeldReason))
			Expect(alpha.valuesOfAll()).To(HaveEach("one"))
			p.confirm()
		})
		Expect(alpha.configMaps()).To(BeEmpty())
		Expect(alpha.registration().read().GetAnnotations()).NotTo(HaveKey(capstanv1.WithdrawAllAnnotation))
		install()
		Eventually(alpha.valuesOfAll).Should(HaveEach("one"))
	})

	It("leaves nothing on the hub if told to, but what is another's, and the add-ons keep running", func() {
		alpha.join()
		beta.joinAgentless()
		p := onBoth(deliverByAll(settingsOf("one")))
		untouched, mailbox := []func(){alpha.untouched(), beta.untouched()}, alpha.agent().Mailbox
		p.object().patch("metadata: {finalizers: [example.com/hold, " + configv1.ClusterProfileFinalizer + "]}")
		hub.apply(amended(deployment("lodger", 1), "namespace: capstan-local"))
		GinkgoWriter.Println(hub.capstanctl("delete --include-crd --include-namespace"))

		deleteHub("", func() {})
		Eventually(exitOf).WithArguments("delete --include-crd --yes --timeout 4s").Should(MatchError(mention(p.name, "example.com/hold")))
		p.object().patch("metadata: {finalizers: null}")
		Expect(hub.capstanctl("delete --include-crd --include-namespace --yes")).To(mention("capstan-local, because it holds Deployment lodger"))
		Expect(hub.kubectl("get crds,clusterroles,clusterrolebindings,flowschemas,prioritylevelconfigurations -l app.kubernetes.io/part-of=capstan -o name")).To(BeEmpty())
		for _, name := range []string{mailbox, systemNamespace, "capstan-content"} {
			Eventually(hub.namespace(name).isGone).Should(BeTrue(), name)
		}
		Expect(hub.namespace("capstan-local").exists()).To(BeTrue())
		for _, check := range untouched {
			check()
		}
		Expect(alpha.program.Check()).To(Succeed())
		install()
	})
})
