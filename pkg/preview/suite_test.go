package preview_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/kustomize"
	"capstan.dev/capstan/pkg/lint"
	"capstan.dev/capstan/pkg/preview"
	"capstan.dev/capstan/pkg/preview/report"
	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/sandbox"
)

var (
	// hub has Capstan's kinds and no controller.
	hub     *sandbox.Cluster
	charts  *repository.Helm
	builder *kustomize.Builder
)

func TestMain(m *testing.M) {
	kustomize.ServeIfWorker()
	os.Exit(m.Run())
}

func TestPreview(t *testing.T) {
	log.SetLogger(logr.Discard())
	RegisterFailHandler(Fail)
	RunSpecs(t, "Preview")
}

var _ = BeforeSuite(func(ctx SpecContext) {
	box, err := sandbox.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(box.Close)
	clusters, err := box.StartClusters(ctx, sandbox.ClusterOptions{Bare: true}, "hub")
	Expect(err).NotTo(HaveOccurred())
	hub = clusters[0]
	Expect(install.Hub(ctx, hub, install.Settings{HubURL: hub.Config.Host})).Error().NotTo(HaveOccurred())
	Expect(hub.EnsureNamespace(ctx, "fleet")).To(Succeed())

	builder = kustomize.NewBuilder()
	DeferCleanup(builder.Close)
	charts = repository.StartHelm(repository.Options{})
	DeferCleanup(charts.Close)
	for _, version := range []string{"1.0.0", "1.1.0"} {
		charts.Add(repository.Chart{Name: "web", Version: version, Files: repository.Files{
			"values.yaml":        "{replicas: 1, host: none, password: none}",
			"crds/widgets.yaml":  "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}}",
			"templates/all.yaml": text(webTemplates),
		}})
	}
	charts.Add(repository.Chart{Name: "curious", Version: "1.0.0", Files: repository.Files{"templates/all.yaml": text(`
		apiVersion: v1
		kind: ConfigMap
		metadata: {name: curious}
		data:
		  found: {{ lookup "v1" "Namespace" "" "default" | empty | quote }}
		  token: {{ randAlphaNum 20 | quote }}
		  value: {{ required "a value is needed" .Values.value | quote }}
		  kubernetes: {{ .Capabilities.KubeVersion.Version }}`)}})
})

const webTemplates = `
	apiVersion: apps/v1
	kind: Deployment
	metadata:
	  name: {{ .Release.Name }}
	spec:
	  replicas: {{ .Values.replicas }}
	  template:
	    spec:
	      containers:
	      - name: main
	        image: registry.example.com/web:{{ .Chart.Version }}
	        args: [--host={{ .Values.host }}]
	---
	apiVersion: v1
	kind: Secret
	metadata:
	  name: {{ .Release.Name }}
	stringData:
	  password: {{ .Values.password }}`

var indentation = regexp.MustCompile(`(?m)^\t+`)

func text(written string) string {
	return indentation.ReplaceAllString(strings.TrimPrefix(written, "\n"), "")
}

func parse(documents ...string) []*unstructured.Unstructured {
	GinkgoHelper()
	result, err := lint.Check([]lint.File{{Data: []byte(strings.Join(documents, "\n---\n")), Named: true}}, "fleet")
	Expect(err).NotTo(HaveOccurred())
	Expect(result.Errors()).To(BeEmpty())
	return result.Objects
}

// onHub creates objects for the length of a spec.
func onHub(ctx context.Context, documents ...string) {
	GinkgoHelper()
	for _, object := range parse(documents...) {
		Expect(hub.Create(ctx, object)).To(Succeed())
		DeferCleanup(func(ctx SpecContext) { Expect(client.IgnoreNotFound(hub.Delete(ctx, object))).To(Succeed()) })
	}
}

func request(documents ...string) preview.Request {
	GinkgoHelper()
	return preview.Request{Hub: hub, Namespace: "fleet", Objects: parse(documents...), Kustomize: builder}
}

func planOf(ctx context.Context, request preview.Request) *preview.Plan {
	GinkgoHelper()
	plan, err := preview.NewPlan(ctx, request)
	Expect(err).NotTo(HaveOccurred())
	GinkgoWriter.Print(shown(plan))
	return plan
}

func plan(ctx context.Context, documents ...string) *preview.Plan {
	GinkgoHelper()
	return planOf(ctx, request(documents...))
}

func planDeletion(ctx context.Context, argument string) *preview.Plan {
	GinkgoHelper()
	key, err := preview.FindKey(ctx, hub, argument, "fleet")
	Expect(err).NotTo(HaveOccurred())
	deletion := request()
	deletion.Deleted = []preview.Key{key}
	return planOf(ctx, deletion)
}

func shown(plan *preview.Plan) string {
	GinkgoHelper()
	var out strings.Builder
	Expect(report.Text(&out, plan, report.Options{Full: true})).To(Succeed())
	return out.String()
}

func cluster(name, labels string) string {
	return fmt.Sprintf("{apiVersion: lib.projectsveltos.io/v1beta1, kind: SveltosCluster, spec: {pullMode: true}, "+
		"metadata: {name: %s, labels: {projectsveltos.io/k8s-version: v1.33.2, %s}}}", name, labels)
}

// clusters are edge-1 and so on.
func clusters(count int, labels string) string {
	documents := make([]string, count)
	for i := range documents {
		documents[i] = cluster(fmt.Sprint("edge-", i+1), labels)
	}
	return strings.Join(documents, "\n---\n")
}

// profile selects env=prod unless its fields have a selector.
func profile(name string, fields ...string) string {
	spec := strings.Join(fields, ", ")
	if !strings.Contains(spec, "clusterSelector") {
		spec = "clusterSelector: env=prod, " + spec
	}
	return fmt.Sprintf("{apiVersion: config.projectsveltos.io/v1beta1, kind: ClusterProfile, metadata: {name: %s}, spec: {%s}}", name, spec)
}

func deploys(source string) string {
	return fmt.Sprintf("policyRefs: [{kind: ConfigMap, namespace: fleet, name: %q}]", source)
}

func installs(chart, version, values string, more ...string) string {
	return fmt.Sprintf("helmCharts: [{repositoryURL: %q, repositoryName: example, chartName: %s, chartVersion: %q, releaseName: web, releaseNamespace: web, values: %q, %s}]",
		charts.URL(), chart, version, values, strings.Join(more, ", "))
}

// source is a ConfigMap of templates.
func source(name string, manifests ...string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, annotations: {projectsveltos.io/template: ''}}, data: {all.yaml: %q}}",
		name, strings.Join(manifests, "\n---\n"))
}

func secret(name, content string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, type: addons.projectsveltos.io/cluster-profile, stringData: {all.yaml: %q}}", name, content)
}

func settings(name, value string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata:\n  value: %s", name, value)
}
