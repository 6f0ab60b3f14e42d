package e2e

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/sandbox"
)

var _ = Describe("Nothing is lost to a bad change", func() {
	const helm = configv1.FeatureHelm

	inEveryFeature("that makes one object invalid and drops another", func(feature configv1.FeatureID) {
		p := provisioned("web", deliver(feature, "web", settings("first", "one"), deployment("second", 1), settings("third", "one")))
		uid := alpha.deployment("second").uid()

		p.edit(deliver(feature, "web", settings("first", "two"), deployment("second", -1)))
		Eventually(p.feature(alpha, feature)).Should(failWith("second", "spec.replicas"))
		Expect(alpha.configMaps()).To(ConsistOf("first", "third"))
		Expect(alpha.deployment("second").uid()).To(Equal(uid))
	})

	Context("that leaves an annotation unquoted", func() {
		annotated := func(feature configv1.FeatureID, value string) string {
			return deliver(feature, "web", "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $ID, name: flagged, annotations: {team: network, enabled: "+value+"}}}")
		}
		expectAnnotations := func(enabled string) {
			GinkgoHelper()
			Expect(alpha.configMap("flagged").read().GetAnnotations()).To(And(HaveKeyWithValue("team", "network"), HaveKeyWithValue("enabled", enabled)))
		}
		DescribeTable("which is refused by object and key", func(feature configv1.FeatureID) {
			p := provisioned("web", annotated(feature, `"false"`))
			p.edit(annotated(feature, "true"))
			Eventually(p.feature(alpha, feature)).Should(failWith("flagged", `metadata.annotations["enabled"]`, "quote it"))
			expectAnnotations("false")
		}, Entry("in a manifest", configv1.FeatureResources), Entry("in a chart", helm))

		It("which Kustomize makes a string, as its own command does", func() {
			provisioned("web", annotated(configv1.FeatureKustomize, "true"))
			expectAnnotations("true")
		})
	})

	DescribeTable("that an admission policy refuses one object of", func(options string) {
		at := func(version, first, second string) string {
			return helmCharts(release("cni", publish(chart("cni", version, first, settings("second", second), deployment("cni", 1))), options))
		}
		p := provisioned("cni", at("1.0.0", settings("first", "one")+"\n  legacy: banned", "one"))
		uid, audit := alpha.deployment("cni").uid(), alpha.Audit().FromNow()
		banValue("banned")

		p.edit(at("2.0.0", settings("first", "two"), "banned"))
		Eventually(p.feature(alpha, helm)).Should(failWith("ConfigMap $ID/second", "denied request"))
		Expect(alpha.configMap("first").value()).To(Equal("one"))
		Eventually(alpha.revisions).Should(ContainElement(HaveSuffix("deployed")))

		p.update(at("3.0.0", settings("first", "three"), "three"))
		Expect(alpha.configMap("first").field("data")).To(Equal(map[string]any{"value": "three"}))
		Expect(alpha.deployment("cni").uid()).To(Equal(uid))
		Expect(succeeding(audit.Requests()).Where(inOwnNamespace).Counts()).NotTo(HaveKey("delete configmaps"))
	}, Entry("by default", "options: {}"), Entry("under atomic", "options: {atomic: true}"))

	It("that moves a host between two Ingresses, under a webhook that allows it only once", func() {
		spoke := alpha
		registered := webhook("networking.k8s.io", "ingresses", func(ctx context.Context, request *admissionv1.AdmissionRequest) (allowed bool, _ error) {
			var next networkingv1.Ingress
			var live networkingv1.IngressList
			err := errors.Join(json.Unmarshal(request.Object.Raw, &next), spoke.List(ctx, &live, client.InNamespace(request.Namespace)))
			return !slices.ContainsFunc(live.Items, func(other networkingv1.Ingress) bool {
				return other.Name != next.Name && other.Spec.Rules[0].Host == next.Spec.Rules[0].Host
			}), err
		})
		ingress := func(name, host string) string {
			return "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: " + name + ", namespace: $ID}, spec: {rules: [{host: " + host + "}]}}"
		}
		p := provisioned("web", deliver(helm, "web", ingress("a", "shop.example.com"), ingress("b", "old.example.com")))
		alpha.apply(registered + "\n  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $ID}}")
		DeferCleanup(alpha.object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", id).delete)
		Eventually(func() error {
			return alpha.KubectlApply(ctx, text(ingress("probe", "shop.example.com")), "--dry-run=server")
		}).Should(MatchError(mention("denied the request")))

		p.update(deliver(helm, "web", ingress("a", "new.example.com"), ingress("b", "shop.example.com")))
	})

	It("that fails under atomic after someone has deleted Helm's records", func() {
		atomic := func(version string, templates ...string) string {
			return helmCharts(release("cni", publish(chart("cni", version, templates...)), "options: {atomic: true}"))
		}
		p := provisioned("cni", atomic("1.0.0", settings("cni", "one")))
		uid := alpha.configMap("cni").uid()
		Expect(alpha.DeleteAllOf(ctx, &corev1.Secret{}, client.InNamespace(id))).To(Succeed())

		p.edit(atomic("2.0.0", settings("cni", "one"), deployment("refused", -1)))
		Eventually(p.feature(alpha, helm)).Should(failWith("refused"))
		Expect(alpha.configMap("cni").uid()).To(Equal(uid))
	})

	It("that moves a CRD to the crds folder, even one that may be deleted with its release", func() {
		deletable := amended(widgetCRD, "annotations: {capstan.dev/deletion-policy: Delete}")
		p := provisioned("web", deliver(helm, "web", deletable, settings("web", "one")))
		Eventually(alpha.tryApply).WithArguments(merged(widget("mine"))).Should(Succeed())

		moved := chart("web", "2.0.0", settings("web", "two"))
		moved.Files["crds/widgets.yaml"] = deletable
		p.update(helmCharts(release("web", publish(moved))))
		Expect(alpha.widget("mine").exists()).To(BeTrue())

		p.delete()
		Expect(alpha.widgetCRD().exists()).To(BeFalse())
	})

	inEveryFeature("that withdraws a namespace which another profile declares and works in", func(feature configv1.FeatureID) {
		in := func(feature configv1.FeatureID, name string) profile {
			return provisioned(name, deliver(feature, name, namespace("$ID-shared"), amended(deployment(name, 1), "namespace: $ID-shared")))
		}
		workload := func(name string) object { return alpha.object("apps/v1", "Deployment", "$ID-shared", name) }
		first := in(feature, "first")
		in(configv1.FeatureResources, "second")

		first.delete()
		Expect(alpha.namespace("$ID-shared").exists()).To(BeTrue())
		Expect(workload("second").exists()).To(BeTrue())
		Expect(workload("first").exists()).To(BeFalse())
	})

	It("that relabels a cluster into a stage which no change has reached", func() {
		p := newPipeline()
		alpha.label("canary")
		beta.label("canary")
		p.edit("manual: {}", deliver(configv1.FeatureResources, "web", settings("web", "one")))
		p.awaitSaying("waiting for approval")
		p.canary.awaitReadyOn(2)
		uid := alpha.configMap("web").uid()

		alpha.label("production")
		beta.label("production")
		Consistently(p.canary.summaries).WithTimeout(3 * time.Second).Should(HaveExactElements(
			HaveField("DeletionTimestamp", BeNil()), HaveField("DeletionTimestamp", BeNil())))

		By("withdrawing from one that goes on to no stage at all")
		beta.unlabel()
		Eventually(beta.configMaps).Should(BeEmpty())

		p.awaitSaying("waiting for approval")
		hub.capstanctl("rollout approve $ID")
		Eventually(p.canary.clusters).Should(BeEmpty())
		p.production.awaitReadyOn(1)
		Expect(alpha.configMap("web").uid()).To(Equal(uid))
	})
})

var _ = Describe("A release is never stuck", func() {
	const helm = configv1.FeatureHelm

	It("when its images cannot be pulled for several attempts", func() {
		at := func(replicas int) string {
			return helmCharts(release("web", publish(chart("web", fmt.Sprint(replicas, ".0.0"), deployment("web", replicas))), "options: {wait: true, timeout: 1s}"))
		}
		p := provisioned("web", helmCharts(release("web", publish(chart("web", "1.0.0", deployment("web", 1))))))
		uid := alpha.deployment("web").uid()

		alpha.hold()
		p.edit(at(2))
		Eventually(alpha.revisions).Should(ConsistOf("web.v1 deployed", "web.v4 failed"))
		alpha.setOutcome(sandbox.Succeed)
		p.awaitReady()
		Expect(alpha.deployment("web").uid()).To(Equal(uid))
	})

	It("when only its values ConfigMap is mended, which needs no retry to come round", func() {
		scaled := publish(chart("web", "1.0.0", deploymentWithoutReplicas("web")+"\n  replicas: {{ .Values.replicas }}"))
		putConfigMap("values", files{"values.yaml": "replicas: -1"})
		choose(alpha)
		p := clusterProfile("web", "maxConsecutiveFailures: 1", helmCharts(release("web", scaled, valuesFrom(fromConfigMap("values")))))
		Eventually(p.feature(alpha, helm)).Should(failWith("spec.replicas", "no more attempts"))

		putConfigMap("values", files{"values.yaml": "replicas: 2"})
		p.awaitReady()
		Expect(alpha.revisions()).To(ContainElement("web.v2 deployed"))
	})

	It("when its record names a version that is no longer served, and a kind that is gone", func() {
		asGadget := strings.NewReplacer("Widget", "Gadget", "widget", "gadget").Replace
		inBeta := strings.NewReplacer("/v1", "/v1beta1").Replace
		withBeta := func(served bool) string {
			return widgetCRD + fmt.Sprintf("\n  - {name: v1beta1, served: %t, storage: false, schema: {openAPIV3Schema: {type: object}}}", served)
		}
		alpha.apply(withBeta(true), asGadget(widgetCRD))
		old := publish(chart("web", "1.0.0",
			inBeta(widget("'{{ .Release.Name }}'")), asGadget(widget("'{{ .Release.Name }}'")),
			inBeta(widget("farewell, annotations: {helm.sh/hook: pre-delete}")),
		))
		p := provisioned("web", helmCharts(release("upgraded", old), release("removed", old)))
		uid := alpha.widget("upgraded").uid()

		gadgets := alpha.object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "gadgets.$ID.example.com")
		alpha.apply(withBeta(false))
		gadgets.delete()
		Eventually(gadgets.isGone).Should(BeTrue())
		Eventually(alpha.object("$ID.example.com/v1beta1", "Widget", id, "upgraded").isGone).Should(BeTrue())

		p.update(helmCharts(release("upgraded", publish(chart("web", "2.0.0", widget("upgraded")+"\nspec: {size: 2}")))))
		Expect(alpha.widget("upgraded").uid()).To(Equal(uid))
		Expect(alpha.widget("upgraded").field("spec.size")).To(BeEquivalentTo(2))
		Expect(alpha.names(id+".example.com/v1", "Widget")).To(ConsistOf("upgraded", "farewell"))
		Expect(alpha.revisions()).To(ConsistOf("upgraded.v1 superseded", "upgraded.v2 deployed"))
	})

	Context("when Helm's record of it would not fit in a Secret", func() {
		tooLarge := And(failWith("the limit is 1040384"), HaveField("FailureMessage", MatchRegexp(`would take \d{7} bytes`)))

		It("it is refused before its namespace or CRDs are made", func() {
			heavy := chart("heavy", "1.0.0", settings("web", "one"))
			heavy.Files["ballast"], heavy.Files["crds/widgets.yaml"] = noise(1400<<10), text(widgetCRD)
			choose(alpha)
			p := clusterProfile("web", helmCharts(release("web", publish(heavy), "releaseNamespace: $ID-own")))
			Eventually(p.feature(alpha, helm)).Should(tooLarge)
			Expect(alpha.namespace("$ID-own").exists()).To(BeFalse())
			Expect(alpha.widgetCRD().exists()).To(BeFalse())
		})

		It("the last revision runs on, also if a small chart renders that much", func() {
			p := provisioned("web", deliver(helm, "web", settings("web", "one")))
			unchanged := alpha.untouched()
			p.edit(deliver(helm, "web", settings("web", "{{ randBytes 450000 }}"), settings("more", "{{ randBytes 450000 }}")))
			Eventually(p.feature(alpha, helm)).Should(tooLarge)
			unchanged()
		})
	})
})

var _ = DescribeTable("A bundle that lists a custom resource before its CRD, its namespace and its webhook converges unaided",
	func(feature configv1.FeatureID) {
		var started atomic.Bool
		registered := webhook("$ID.example.com", "widgets", func(context.Context, *admissionv1.AdmissionRequest) (bool, error) {
			if !started.Load() {
				return false, errors.New("starting")
			}
			return true, nil
		})
		own := func(manifest string) string { return amended(manifest, "namespace: $ID-own") }
		bundle := func(widgets ...string) string {
			return deliver(feature, "web", append(widgets, widgetCRD, namespace("$ID-own"), registered, own(deployment("webhook", 1)))...)
		}
		choose(alpha)
		p := clusterProfile("web", bundle(own(widget("first"))))
		Eventually(alpha.object("apps/v1", "Deployment", "$ID-own", "webhook").exists).Should(BeTrue())
		started.Store(true)
		p.awaitReadyOn(1)
		Expect(alpha.object("$ID.example.com/v1", "Widget", "$ID-own", "first").exists()).To(BeTrue())

		By("retrying a later change for as long as the webhook is starting")
		started.Store(false)
		Eventually(func() error { return alpha.tryApply(merged(widget(strings.ToLower(noise(1))))) }).Should(MatchError(mention("widgets.example.com")))
		p.edit(bundle(own(widget("first")), own(widget("second"))))
		Eventually(p.feature(alpha, feature)).Should(failWith("failed calling webhook"))
		started.Store(true)
		p.awaitReady()
		Expect(alpha.object("$ID.example.com/v1", "Widget", "$ID-own", "second").exists()).To(BeTrue())
	},
	Entry("as manifests", configv1.FeatureResources),
	Entry("as a kustomization", configv1.FeatureKustomize),
)

// webhook serves an admission webhook for one resource until the spec ends, and returns the manifest that registers it.
func webhook(group, resource string, judge func(context.Context, *admissionv1.AdmissionRequest) (allowed bool, _ error)) string {
	server := serving(httptest.NewTLSServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		var review admissionv1.AdmissionReview
		err := json.NewDecoder(request.Body).Decode(&review)
		if err == nil {
			review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID}
			review.Response.Allowed, err = judge(request.Context(), review.Request)
		}
		if err != nil {
			http.Error(response, err.Error(), http.StatusServiceUnavailable)
			return
		}
		response.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(response).Encode(review)
	})))
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	return text(`
		apiVersion: admissionregistration.k8s.io/v1
		kind: ValidatingWebhookConfiguration
		metadata: {name: $ID}
		webhooks:
		- name: ` + resource + `.example.com
		  admissionReviewVersions: [v1]
		  sideEffects: None
		  clientConfig: {url: '` + server.URL + `', caBundle: '` + authority + `'}
		  rules: [{apiGroups: [` + group + `], apiVersions: [v1], resources: [` + resource + `], operations: [CREATE, UPDATE]}]`)
}

// banValue has an admission policy on alpha refuse the spec's ConfigMaps that hold a value.
func banValue(value string) {
	GinkgoHelper()
	alpha.apply(`
		apiVersion: admissionregistration.k8s.io/v1
		kind: ValidatingAdmissionPolicy
		metadata: {name: $ID}
		spec:
		  matchConstraints:
		    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $ID}}
		    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE, UPDATE]}]
		  validations:
		  - expression: "!has(object.data) || object.data.all(key, object.data[key] != '`+value+`')"`, `
		apiVersion: admissionregistration.k8s.io/v1
		kind: ValidatingAdmissionPolicyBinding
		metadata: {name: $ID}
		spec: {policyName: $ID, validationActions: [Deny]}`)
	for _, kind := range []string{"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"} {
		DeferCleanup(alpha.object("admissionregistration.k8s.io/v1", kind, "", id).delete)
	}
	Eventually(func() error {
		probe := &corev1.ConfigMap{Data: map[string]string{"value": value}}
		probe.Namespace, probe.Name = id, "probe"
		return alpha.Create(ctx, probe, client.DryRunAll)
	}).Should(MatchError(mention("denied request")))
}
