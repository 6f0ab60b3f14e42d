package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/presence"
	"capstan.dev/capstan/test/sandbox"
)

const (
	systemNamespace  = "capstan-system"
	contentNamespace = "capstan-content"
)

var _ = Describe("An agent's credential", func() {
	var own, other string
	var joiner client.Client
	beForbidden := MatchError(apierrors.IsForbidden, "forbidden")

	BeforeEach(func() {
		provisioned("web", deliver(configv1.FeatureHelm, "web", settings("web", "one")))
		own, other = alpha.status().Mailbox, beta.status().Mailbox
		var credential corev1.Secret
		Expect(alpha.Get(ctx, client.ObjectKey{Namespace: systemNamespace, Name: "capstan-hub"}, &credential)).To(Succeed())
		joiner = onHubAs(string(credential.Data["token"]))
	})

	It("can do nothing but mint the token of its own agent", func() {
		Expect(mint(joiner, own)).NotTo(BeEmpty())
		Expect(mint(joiner, other)).Error().To(beForbidden)
		Expect(readPlan(joiner, own)).To(beForbidden)
	})

	It("queues for the API server apart from the hub and from other clients", func() {
		agent, program := succeeding(mint(joiner, own)), succeeding(hub.Token(ctx, systemNamespace, sandbox.HubProgram))
		plan, election := "/api/v1/namespaces/"+own+"/secrets/plan", "/apis/coordination.k8s.io/v1/namespaces/capstan-system/leases/"+presence.ElectionLeaseName

		Eventually(priorityOf).WithArguments(agent, plan).Should(Equal("capstan-agents"))
		Expect(priorityOf(agent, "/api/v1/namespaces/"+contentNamespace+"/secrets/absent")).To(Equal("capstan-agents"))
		Expect(priorityOf(program, plan)).To(Equal("workload-low"))
		Expect(priorityOf(program, election)).To(Equal("leader-election"))
		Expect(priorityOf(agent, "/api/v1/namespaces/"+fleetNamespace+"/secrets/absent")).To(Equal("workload-low"), "like any ServiceAccount elsewhere")
	})

	It("reaches its own mailbox and nothing else", func() {
		agent := onHubAs(succeeding(mint(joiner, own)))
		Expect(readPlan(agent, own)).To(Succeed())

		Expect(readPlan(agent, other)).To(beForbidden)
		Expect(mint(agent, other)).Error().To(beForbidden)
		for _, namespace := range []string{other, contentNamespace, systemNamespace, fleetNamespace} {
			Expect(agent.List(ctx, &corev1.SecretList{}, client.InNamespace(namespace))).To(beForbidden, namespace)
		}
		Expect(agent.List(ctx, &configv1.ClusterProfileList{})).To(beForbidden)
		Expect(agent.List(ctx, &configv1.ClusterSummaryList{}, client.InNamespace(fleetNamespace))).To(beForbidden)
		Expect(agent.List(ctx, &configv1.ProfileList{}, client.InNamespace(fleetNamespace))).To(beForbidden)
		Expect(agent.Watch(ctx, &corev1.SecretList{}, client.InNamespace(contentNamespace))).Error().To(beForbidden)
		Expect(mint(agent, own)).Error().To(beForbidden, "a stolen token should not renew itself")

		putSecret("private", files{"all.yaml": settings("web", "one")})
		for _, secret := range []client.ObjectKey{
			{Namespace: id, Name: "private"},
			{Namespace: tenantNamespace, Name: "gamma-sveltos-kubeconfig"},
			{Namespace: systemNamespace, Name: own},
		} {
			Expect(agent.Get(ctx, secret, &corev1.Secret{})).To(beForbidden, secret.String())
		}
		for _, namespace := range []string{own, contentNamespace} {
			Expect(agent.Create(ctx, hub.object("v1", "Secret", namespace, id).reference())).To(beForbidden, namespace)
		}
		Expect(agent.Create(ctx, hub.object("capstan.dev/v1alpha1", "Report", own, id).reference())).To(beForbidden)
		Expect(agent.Delete(ctx, hub.object("v1", "Secret", own, "plan").reference(), client.DryRunAll)).To(beForbidden)
		for _, target := range []object{
			alpha.registration(),
			alpha.clusterAgent(),
			alpha.agentConfig(),
			hub.namespace(own),
			hub.object("coordination.k8s.io/v1", "Lease", other, "heartbeat"),
			hub.object("v1", "Secret", own, "plan"),
			hub.object("capstan.dev/v1alpha1", "Report", other, "report"),
		} {
			Expect(agent.Patch(ctx, target.reference(), client.RawPatch(types.MergePatchType, []byte("{}")))).To(beForbidden, target.kind)
		}
	})
})

var _ = Describe("The hub", func() {
	It("holds no credential for a spoke that pulls, and never calls one", func() {
		provisioned("web", deliverByAll(settingsOf("one")))

		expectNoTrace(alpha.Config.BearerToken, secretsIn(hub, metav1.NamespaceAll))
		Expect(succeeding(alpha.Audit().Requests())).To(HaveEach(HaveField("User", "system:serviceaccount:capstan-system:capstan-agent")))
	})

	It("keeps what came from a Secret out of shared content and other clusters' mailboxes", func() {
		password := noise(20)
		putSecret("private", files{"all.yaml": settings("web", password)})
		provisioned("web", policyRefs(fromSecret("private")))

		Expect(strings.Contains(secretsIn(hub, alpha.status().Mailbox), password)).To(BeTrue(), "alpha's own mailbox should have it")
		expectNoTrace(password, secretsIn(hub, contentNamespace))
		expectNoTrace(password, secretsIn(hub, beta.status().Mailbox))
	})
})

var _ = Describe("A Profile", func() {
	// ownSource puts manifests in the tenant's namespace.
	ownSource := func(manifest string) string {
		putSource("ConfigMap", "$ID", "namespace: "+tenantNamespace, map[string]any{"data": expanded(files{"all.yaml": manifest})})
		return "policyRefs: [{kind: ConfigMap, name: $ID}]"
	}

	It("selects only the clusters of its own namespace", func() {
		choose(spokes...)
		p := tenantProfile("web", ownSource(settings("web", "one")))

		p.awaitReadyOn(1)
		Expect(p.summary(gamma).Name).To(Equal("p--" + p.name + "-sveltos-gamma"))
		Expect(gamma.configMaps()).To(ConsistOf("web"))

		p.delete()
		Expect(gamma.configMaps()).To(BeEmpty())
	})

	It("cannot name a cluster of another namespace", func() {
		p := tenantProfile("web", ownSource(settings("web", "one")),
			"clusterRefs: [{apiVersion: lib.projectsveltos.io/v1beta1, kind: SveltosCluster, namespace: fleet, name: alpha}]")

		Eventually(p.status).Should(HaveField("Conditions", Not(BeEmpty())))
		alpha.catchUp()
		Expect(p.summaries()).To(BeEmpty())
		Expect(alpha.configMaps()).To(BeEmpty())
	})

	DescribeTable("cannot read another namespace",
		func(spec func() string) {
			choose(gamma)
			p := tenantProfile("web", spec())

			Eventually(p.ready).Should(HaveField("Reason", BeElementOf(configv1.FailedReason, configv1.InvalidSpecReason)))
			gamma.catchUp()
			Expect(gamma.configMaps()).To(BeEmpty())
		},
		Entry("for manifests", func() string { return deliver(configv1.FeatureResources, "web", settings("web", "one")) }),
		Entry("for a kustomization", func() string { return deliver(configv1.FeatureKustomize, "web", settings("web", "one")) }),
		Entry("for Helm values", func() string {
			putSecret("foreign", files{"values.yaml": "value: foreign"})
			return helmCharts(release("web", publish(echoChart("1.0.0")), valuesFrom(fromSecret("foreign"))))
		}),
	)

	It("never displaces a ClusterProfile, whatever its tier", func() {
		choose(gamma)
		platform := clusterProfile("platform", deliver(configv1.FeatureResources, "web", settings("web", "platform")))
		platform.awaitReadyOn(1)

		tenant := tenantProfile("tenant", ownSource(settings("web", "tenant")), "tier: 1")
		Eventually(tenant.feature(gamma, configv1.FeatureResources)).Should(failWith(platform.name))
		Expect(gamma.configMap("web").value()).To(Equal("platform"))
	})
})

// secretsIn returns all that the Secrets of a namespace hold, unzipped where it is zipped.
func secretsIn(c *cluster, namespace string) string {
	GinkgoHelper()
	var secrets corev1.SecretList
	Expect(c.List(ctx, &secrets, client.InNamespace(namespace))).To(Succeed())
	var all strings.Builder
	for _, secret := range secrets.Items {
		for _, data := range secret.Data {
			all.Write(data)
			if unzipped, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
				// One piece of split content ends early, and what it gives still counts.
				_, _ = io.Copy(&all, io.LimitReader(unzipped, 64<<20))
			}
		}
	}
	return all.String()
}

// expectNoTrace shows only the place where a secret was found, as the whole may be megabytes.
func expectNoTrace(secret, whole string) {
	GinkgoHelper()
	for _, form := range []string{secret, base64.StdEncoding.EncodeToString([]byte(secret))} {
		if at := strings.Index(whole, form); at >= 0 {
			Fail("a secret shows in: " + whole[max(0, at-200):at+len(form)])
		}
	}
}
