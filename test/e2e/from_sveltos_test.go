package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

// The hub must never have had Capstan, so this spec has API servers of its own.
var _ = Describe("A fleet that Sveltos has run", SpecPriority(1), func() {
	var own *sandbox.Sandbox

	BeforeEach(func() {
		own = startSandbox(ctx)
		servers := succeeding(own.StartClusters(ctx, sandbox.ClusterOptions{Bare: true}, "hub", "alpha"))
		Expect(own.StartStatusWriter(servers[1])).To(Succeed())

		sharedHub, sharedAlpha, sharedSpokes := hub, alpha, spokes
		DeferCleanup(func() { hub, alpha, spokes, profiles = sharedHub, sharedAlpha, sharedSpokes, nil })
		hub, alpha = &cluster{Cluster: servers[0]}, &cluster{Cluster: servers[1], registeredIn: id, agentless: true}
		spokes = []*cluster{alpha}
		hub.apply(namespace("$ID"), namespace("projectsveltos"))
		alpha.apply(namespace("$ID"))

		hub.installSveltosCRD("config", "ClusterProfile", "clusterprofiles", "Cluster")
		hub.installSveltosCRD("config", "Profile", "profiles", "Namespaced")
		hub.installSveltosCRD("config", "ClusterSummary", "clustersummaries", "Namespaced")
		hub.installSveltosCRD("config", "ClusterConfiguration", "clusterconfigurations", "Namespaced")
		hub.installSveltosCRD("lib", "SveltosCluster", "sveltosclusters", "Namespaced")
		hub.installSveltosCRD("lib", "ClusterSet", "clustersets", "Cluster")
		hub.installSveltosCRD("lib", "RoleRequest", "rolerequests", "Cluster")
		hub.apply(sveltosController(1))
	})

	// leave puts an object on the hub with Sveltos's finalizer.
	leave := func(group, kind, namespace, name, finalizer, spec string) object {
		GinkgoHelper()
		left := hub.object(group+".projectsveltos.io/v1beta1", kind, namespace, name)
		left.set(spec)
		left.patch("metadata: {finalizers: [" + finalizer + ".projectsveltos.io]}")
		return left
	}
	summaryOf := func(p profile) object {
		GinkgoHelper()
		summary := leave("config", "ClusterSummary", id, p.name+"-sveltos-alpha", "clustersummaryfinalizer",
			"{clusterNamespace: $ID, clusterName: alpha, clusterType: Sveltos, clusterProfileSpec: {}}")
		summary.patch(fmt.Sprintf("metadata: {labels: {%s: %s, %s: alpha}}", configv1.ClusterProfileNameLabel, p.name, configv1.ClusterNameLabel))
		return summary
	}

	It("moves over in place", func() {
		Expect(hub.RegisterAgentless(ctx, alpha.Cluster, alpha.asRegistered())).To(Succeed())
		manifests := []string{settings("plain", "one") + "\n  dropped: later", deployment("plain", 2), widgetCRD}
		putConfigMap("plain", files{"all.yaml": documents(manifests...)})
		web := publish(chart("web", "1.0.0", settings("charted", "{{ .Values.value }}"), deployment("charted", 1)))
		p := clusterProfile("web", withDriftDetection, policyRefs(fromConfigMap("plain")), helmCharts(release("web", web, values("value: one"))))
		p.object().patch("metadata: {finalizers: [" + configv1.ClusterProfileFinalizer + "]}")
		for _, manifest := range manifests {
			alpha.deployAsSveltos(p, "plain", manifest)
		}
		alpha.helm("install web web --repo " + charts.URL() + " --namespace $ID --set value=one")
		alpha.configMap("plain").patch("data: {theirs: kept}")

		signed := clusterProfile("signed", helmCharts(release("signed", web, "signatureVerification: {provider: PublicKey, secretRef: {name: key}}")))
		leaving := clusterProfile("leaving")
		leaving.object().patch("metadata: {finalizers: [" + configv1.ClusterProfileFinalizer + "]}")
		leaving.startDeleting()
		summary, stale := summaryOf(p), summaryOf(leaving)
		stale.delete()
		set := leave("lib", "ClusterSet", "", "$ID", "clustersetfinalizer", "{}")
		request := leave("lib", "RoleRequest", "", "$ID", "rolerequestfinalizer", "{}")

		adopted := []object{alpha.configMap("plain"), alpha.deployment("plain"), alpha.widgetCRD()}
		type state struct {
			uid  types.UID
			spec any
		}
		states := func() (all []state) {
			for _, o := range append(adopted, alpha.configMap("charted"), alpha.deployment("charted"), p.object()) {
				all = append(all, state{o.uid(), o.field("spec.template")})
			}
			return all
		}
		before, theirSummary := states(), summary.uid()

		By("refusing while Sveltos runs")
		Expect(hub.Capstanctl(ctx, "init", "--hub-url", hub.Config.Host)).Error().To(MatchError(mention("Deployment projectsveltos/addon-controller")))
		Expect(summary.uid()).To(Equal(theirSummary))

		By("saying what it has found")
		hub.apply(sveltosController(0))
		Expect(hub.capstanctl("init --dry-run")).To(mention("RoleRequest", signed.name, "helmCharts[0].signatureVerification", leaving.name))

		By("taking over")
		hub.program = succeeding(own.StartHub(ctx, hub.Cluster, ownHubFlags()...)).Program
		p.awaitReadyOn(1)
		Eventually(signed.stalled).Should(be(metav1.ConditionTrue, configv1.UnsupportedReason))
		leaving.awaitGone()
		Expect(stale.isGone()).To(BeTrue())
		Expect(hub.capstanctl("init --dry-run")).To(BeEmpty())
		crd := hub.object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "clusterprofiles.config.projectsveltos.io")
		Expect(crd.field("spec.conversion.strategy")).To(Equal("None"))
		Expect(crd.read().GetAnnotations()).NotTo(HaveKey("meta.helm.sh/release-name"))
		Expect(crd.managers()).To(HaveEach("capstanctl"))

		By("having replaced and restarted nothing, and left nothing to Sveltos")
		Expect(states()).To(Equal(before))
		Expect(alpha.revisions()).To(ConsistOf("web.v1 deployed"))
		for _, o := range adopted {
			Expect(o.managers()).To(And(ContainElement("capstan"), HaveEach(BeElementOf("capstan", meddler))), o.kind)
			Expect(asJSON(o.read().Object)).NotTo(ContainSubstring("projectsveltos.io"), o.kind)
		}

		By("owning what Sveltos owned")
		putConfigMap("plain", files{"all.yaml": settings("plain", "two")})
		Eventually(alpha.configMap("plain").field).WithArguments("data").Should(Equal(map[string]any{"value": "two", "theirs": "kept"}))
		Eventually(alpha.deployments).Should(ConsistOf("charted"))

		By("holding nothing up with a finalizer")
		p.delete()
		Expect(alpha.configMap("plain").exists()).To(BeFalse())
		for _, o := range []object{set, request} {
			o.delete()
			Eventually(o.isGone).Should(BeTrue(), o.kind)
		}
		Expect(hub.program.Check()).To(Succeed())
	})
})
