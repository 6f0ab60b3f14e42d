package render

import (
	"encoding/base64"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/source"
)

func (h *memoryHub) release(fields string) plan.Release {
	return contentOf[plan.Release](h, h.render("helmCharts: [{"+web+", "+fields+"}]", nil).Parts[0])
}

func TestValuesPrecedence(t *testing.T) {
	h := newMemoryHub(t)
	h.putConfigMap("fleet/templated", data{"values": "set:\n  b: {{ .ClusterName }}\n  c: templated"}, configv1.TemplateAnnotation)
	h.putConfigMap("fleet/plain", data{
		"1.yaml": "{set: {c: first, d: first}, list: [3], dropped: null}",
		"2.yaml": "{set: {c: second}, text: '{{ left }}'}",
	})
	h.putSecret("fleet/private", configv1.ContentSecretType, data{"values": "set: {d: hunter2}"})

	release := h.release(`values: "{set: {a: inline, b: inline}, list: [1, 2], dropped: {a: 1}, big: 9007199254740993}", valuesFrom: [
		{kind: ConfigMap, name: templated}, {kind: ConfigMap, name: plain}, {kind: Secret, name: absent, optional: true}, {kind: Secret, name: private}]`)
	h.Expect(string(release.Values)).To(Equal(
		`{"big":9007199254740993,"dropped":null,"list":[3],"set":{"a":"inline","b":"edge","c":"second","d":"hunter2"},"text":"{{ left }}"}`))
	h.Expect(release.Confidential).To(ConsistOf("hunter2"))
}

func TestClusterValuesAreMergedAndNeverExpanded(t *testing.T) {
	h := newMemoryHub(t)
	h.cluster.Annotations = data{capstanv1.TemplateValuesAnnotation: "site: {zone: annotated, note: '{{ .ClusterName }}'}"}
	h.cluster.Spec.TemplateValues = &runtime.RawExtension{Raw: []byte(`{"site": {"zone": "north"}}`)}

	h.Expect(h.release(`values: "{{ toJson .ClusterValues.site }}"`).Values).To(MatchJSON(`{"zone": "north", "note": "{{ .ClusterName }}"}`))
}

func TestOptionDefaults(t *testing.T) {
	h := newMemoryHub(t)
	h.Expect(h.release("").Options).To(Equal(plan.ReleaseOptions{Timeout: 5 * time.Minute, CreateNamespace: true, MaxHistory: 2}))
}

func TestEveryOptionReachesTheRelease(t *testing.T) {
	h := newMemoryHub(t)
	h.Expect(h.release(`options: {wait: true, waitForJobs: true, atomic: true, timeout: 1m, skipCRDs: true, skipSchemaValidation: true, runTests: true,
		labels: {site: "{{ .ClusterName }}"}, description: "for {{ .ClusterName }}", postRenderStrategy: nohooks,
		installOptions: {createNamespace: false, replace: false, takeOwnership: true, recoverAfterConsecutiveFailures: 0, disableHooks: true},
		upgradeOptions: {maxHistory: 0, takeOwnership: true, upgradeCRDs: true, force: true, reuseValues: true, resetThenReuseValues: true, cleanupOnFail: true, subNotes: true},
		uninstallOptions: {keepHistory: true, deletionPropagation: orphan, disableHooks: true}}`).Options).To(Equal(plan.ReleaseOptions{
		Wait: true, WaitForJobs: true, Atomic: true, Timeout: time.Minute, SkipCRDs: true, SkipSchemaValidation: true, RunTests: true,
		Labels: data{"site": "edge"}, Description: "for edge", PostRenderStrategy: "nohooks",
		NoReplace: true, TakeOwnershipOnInstall: true, RecoverAfter: new(int32(0)), NoInstallHooks: true,
		TakeOwnershipOnUpgrade: true, UpgradeCRDs: true, Force: true, ReuseValues: true, ResetThenReuseValues: true, CleanupOnFail: true, SubNotes: true,
		KeepHistory: true, DeletionPropagation: "orphan", NoUninstallHooks: true,
	}))
}

func TestOptionsWithoutEffectChangeNoHash(t *testing.T) {
	h := newMemoryHub(t)
	h.Expect(h.release(`helmChartAction: Install, options: {postRenderStrategy: combined, disableOpenAPIValidation: true,
		installOptions: {replace: true, recoverAfterConsecutiveFailures: 5}, uninstallOptions: {deletionPropagation: background},
		upgradeOptions: {recreate: true, resetValues: true, reuseValues: true, resetThenReuseValues: true}}`)).To(Equal(h.release("")))
}

func TestUninstallNeedsNoChartOrValues(t *testing.T) {
	h := newMemoryHub(t)
	part := h.render("helmCharts: [{"+web+", helmChartAction: Uninstall, valuesFrom: [{kind: Secret, name: gone}], options: {uninstallOptions: {keepHistory: true}}}]", nil).Parts[0]
	h.Expect(contentOf[plan.Release](h, part)).To(And(HaveField("Uninstall", true), HaveField("Name", "web"), HaveField("Options.KeepHistory", true)))
	h.Expect(part.Chart).To(BeNil())
	h.Expect(h.requests).To(BeEmpty())
}

func TestHelmFailures(t *testing.T) {
	for name, test := range map[string]struct{ charts, reason, cause string }{
		"a missing value":    {"{" + web + `, values: "a: {{ .ClusterValues.fqdn }}"}`, plan.ReasonValueMissing, "fqdn"},
		"a missing source":   {"{" + web + ", valuesFrom: [{kind: ConfigMap, name: late}]}", plan.ReasonSourceMissing, "ConfigMap fleet/late"},
		"values of no map":   {"{" + web + `, values: "[1]"}`, plan.ReasonRenderFailed, "release web/web: values"},
		"one release twice":  {"{" + web + "}, {" + web + "}", plan.ReasonRenderFailed, "listed twice"},
		"a name Helm denies": {"{releaseName: '{{ upper .ClusterName }}', releaseNamespace: web}", plan.ReasonRenderFailed, `helmCharts[0]: releaseName "EDGE"`},
	} {
		t.Run(name, func(t *testing.T) {
			h := newMemoryHub(t)
			h.Expect(h.try("helmCharts: [" + test.charts + "]")).Error().To(failFor(test.reason, test.cause))
		})
	}
}

func TestCredentialForms(t *testing.T) {
	const login = "credentials: {namespace: fleet, name: login}"
	docker := `{"auths": {"charts.example.com": {"auth": "` + base64.StdEncoding.EncodeToString([]byte("robot:hunter2")) + `"}}}`
	robot := source.Access{Username: "robot", Password: "hunter2"}

	for name, test := range map[string]struct {
		config  string
		secret  data
		want    source.Access
		failure string
	}{
		"username and password": {config: login, secret: data{"username": "robot", "password": "hunter2"}, want: robot},
		"a Docker config":       {config: login, secret: data{".dockerconfigjson": docker, "other": ""}, want: robot},
		"the only key":          {config: login, secret: data{"config.json": docker}, want: robot},
		"a named key":           {config: login + ", key: mine", secret: data{"username": "other", "mine": docker}, want: robot},
		"beside the cluster":    {config: "credentials: {name: login}", secret: data{"config.json": docker}, want: robot},
		"a CA":                  {config: "ca: {name: login}", secret: data{"ca.crt": "PEM"}, want: source.Access{CA: []byte("PEM")}},
		"a CA under no key":     {config: "ca: {name: login}", secret: data{"tls.crt": "PEM"}, failure: `no key "ca.crt"`},
		"no known key":          {config: login, secret: data{"user": "robot", "token": "hunter2"}, failure: "neither keys username and password"},
		"no Docker config":      {config: login, secret: data{"token": "hunter2"}, failure: `Secret fleet/login, key "token"`},
	} {
		t.Run(name, func(t *testing.T) {
			h := newMemoryHub(t)
			h.putSecret("fleet/login", corev1.SecretTypeOpaque, test.secret)
			feature, err := h.try("helmCharts: [{" + web + ", registryCredentialsConfig: {" + test.config + "}}]")
			if test.failure != "" {
				h.Expect(err).To(And(failFor(plan.ReasonRenderFailed, test.failure), Not(MatchError(ContainSubstring("hunter2")))))
				h.Expect(h.requests).To(BeEmpty())
				return
			}
			h.Expect(err).NotTo(HaveOccurred())
			h.Expect(h.requests).To(ConsistOf(source.ChartRequest{RepositoryURL: "https://charts.example.com", Name: "web", Access: test.want}))
			h.Expect(string(h.stored[feature.Parts[0].Content.Digest])).NotTo(ContainSubstring("hunter2"))
		})
	}
}

func TestRangeIsResolvedAgainOnlyWhenTheSpecChanges(t *testing.T) {
	for name, test := range map[string]struct {
		version        string
		edited, reused bool
	}{
		"a range":                  {"1.x", false, true},
		"a range, after an edit":   {"1.x", true, false},
		"a version, after an edit": {"1.0.0", true, true},
	} {
		t.Run(name, func(t *testing.T) {
			h := newMemoryHub(t)
			previous := h.freeze("helmCharts: [{" + web + ", chartVersion: " + test.version + "}]")
			if test.edited {
				h.profile.GetSpec().Tier++
			}
			h.Expect(Freeze(h.ctx, h.profile, h, previous)).Error().NotTo(HaveOccurred())
			reused := len(h.offered) > 0
			h.Expect(reused).To(Equal(test.reused))
		})
	}
}
