package render

import (
	"maps"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/source"
	"capstan.dev/capstan/test/repository"
)

func TestGitFields(t *testing.T) {
	w := newWorld(t)
	w.cluster.Labels = data{"env": "dev", "none": ""}
	first := w.git.Commit("main", manifestsAt("first"))
	w.git.Run("tag", "v1")
	files := manifestsAt("base/a", "base/b", "extra", "clusters/edge/own", "clusters/other/own")
	files["templates/a.yaml"] = manifestNamed("for-{{ .ClusterName }}")
	w.git.Commit("main", files)
	w.git.Commit("dev", manifestsAt("dev"))

	for ref, want := range map[string]string{
		"git: {url: $GIT, tag: v1}":                                                "first",
		"git: {url: $GIT, commit: '" + first + "'}":                                "first",
		"git: {url: $GIT, branch: '{{ .Cluster.metadata.labels.env }}'}":           "dev",
		"git: {url: $GIT}, path: base":                                             "base-a base-b",
		"git: {url: $GIT, paths: [extra.yaml, base/b.yaml]}, path: clusters/other": "base-b clusters-other-own extra",
		"git: {url: $GIT, paths: [base, 'clusters/{{ .ClusterName }}']}":           "base-a base-b clusters-edge-own",
		"git: {url: $GIT, paths: [base, '{{ .Cluster.metadata.labels.none }}']}":   "base-a base-b",
		"git: {url: $GIT, template: true}, path: templates":                        "for-edge",
		"git: {url: $GIT, branch: gone}, optional: true":                           "",
	} {
		names, err := w.deploy("policyRefs: [{" + ref + "}]")
		w.Expect(strings.Join(names, " "), err).To(Equal(want), ref)
	}
	for ref, failure := range map[string][2]string{
		"git: {url: $GIT, branch: gone}":                                     {plan.ReasonSourceMissing, `fleet.git, branch "gone": the repository has no such branch`},
		"git: {url: $GIT}, path: bas, optional: true":                        {plan.ReasonSourceMissing, `path "bas" does not exist`},
		"git: {url: $GIT}, path: 'base/{{ .ClusterName }}', optional: true":  {plan.ReasonSourceMissing, `path "base/edge" does not exist`},
		"git: {url: $GIT, branch: '{{ .Cluster.metadata.labels.none }}'}":    {plan.ReasonRenderFailed, "is empty for this cluster"},
		"git: {url: $GIT, paths: ['{{ .Cluster.metadata.labels.none }}']}":   {plan.ReasonRenderFailed, "every path is empty"},
		"git: {url: $GIT, secretRef: {namespace: a, name: b}}, optional: on": {plan.ReasonSourceMissing, "Secret a/b does not exist"},
		"git: {url: 'file:///srv/git'}":                                      {plan.ReasonRenderFailed, "must start with https://"},
	} {
		w.Expect(w.deploy("policyRefs: [{"+ref+"}]")).Error().To(failFor(failure[0], failure[1]), ref)
	}
}

func TestWhatABuildSeesOfARepository(t *testing.T) {
	w := newWorld(t)
	w.git.Commit("main", data{"base/a": "", "overlay/b": "", "other/c": ""})
	seenBy := func(ref string) (source.Files, error) {
		revision := w.frozen("kustomizationRefs: [{path: overlay, "+ref+"}]", nil)
		found, err := w.reading(revision, nil).files(w.ctx, kustomizeFiles(&revision.Spec.KustomizationRefs[0]))
		if err != nil {
			return nil, err
		}
		tarball, err := found.tarball(w.ctx, w)
		w.Expect(err).NotTo(HaveOccurred())
		return source.NewArchive(tarball).Files()
	}
	w.Expect(seenBy("git: {url: $GIT}")).To(HaveLen(3))
	w.Expect(seenBy("git: {url: $GIT, paths: [base]}")).To(And(HaveLen(2), HaveKey("base/a"), HaveKey("overlay/b")))
	w.Expect(seenBy("git: {url: $GIT, template: true}")).Error().To(failFor(plan.ReasonRenderFailed, "template is for policyRefs only"))
}

func TestRemoteURLFields(t *testing.T) {
	w := newWorld(t)
	w.web.Overwrite("/a", []byte(manifestNamed("for-{{ .ClusterName }}")))
	w.Expect(w.deploy("policyRefs: [{remoteURL: {url: $WEB/a, template: true}}]")).To(ConsistOf("for-edge"))
	w.Expect(w.deploy("policyRefs: [{remoteURL: {url: $WEB/absent}, optional: true}]")).To(BeEmpty())
	w.web.Overwrite("/page", []byte("<html>"))
	w.Expect(w.deploy("policyRefs: [{remoteURL: {url: $WEB/page}}]")).Error().To(failFor(plan.ReasonRenderFailed, `/page, file "page"`))
	w.web.TakeDown()
	w.Expect(w.deploy("policyRefs: [{remoteURL: {url: $WEB/a}, optional: true}]")).Error().To(failFor(plan.ReasonFetchFailed, "closed the connection"))
}

func TestHowATreeIsAskedFor(t *testing.T) {
	const login = "secretRef: {namespace: fleet, name: login}"
	for ref, test := range map[string]struct {
		secret   data
		access   source.Access
		interval time.Duration
	}{
		"remoteURL: {url: $WEB, plainHTTP: true, insecureSkipTLSVerify: true}": {access: source.Access{PlainHTTP: true, InsecureSkipTLSVerify: true}, interval: 5 * time.Minute},
		"remoteURL: {url: $WEB, interval: 1ms, " + login + "}":                 {data{"token": "t\n", "caFile": "PEM"}, source.Access{Token: "t", CA: []byte("PEM")}, time.Second},
		"remoteURL: {url: $WEB, interval: 1h, " + login + "}":                  {data{"username": "u", "password": "p"}, source.Access{Username: "u", Password: "p"}, time.Hour},
		"git: {url: $GIT, insecureSkipTLSVerify: true, interval: 0s}":          {access: source.Access{InsecureSkipTLSVerify: true}, interval: time.Minute},
		"git: {url: $GIT, interval: 9s, " + login + "}":                        {data{"bearerToken": "t", "ca.crt": "PEM"}, source.Access{Token: "t", CA: []byte("PEM")}, 9 * time.Second},
		"git: {url: $GIT, " + login + "}":                                      {data{"identity": "k", "known_hosts": "h"}, source.Access{SSHKey: []byte("k"), KnownHosts: []byte("h")}, time.Minute},
	} {
		w := newWorld(t)
		w.fetching = true
		w.putSecret("fleet/login", corev1.SecretTypeOpaque, test.secret)
		w.Expect(w.tryFreeze("policyRefs: [{"+ref+"}]", nil)).Error().To(MatchError(ErrPending))
		w.Expect(w.trees).To(ConsistOf(And(HaveField("Origin.Access", test.access), HaveField("Interval", test.interval))), ref)
	}
}

func TestFluxSources(t *testing.T) {
	for kind, version := range map[string]string{"GitRepository": "v1", "OCIRepository": "v1beta2", "Bucket": "v1"} {
		w := newWorld(t)
		w.fluxVersion = version
		files := data{"apps/any.tpl": manifestNamed("for-{{ .ClusterName }}")}
		maps.Copy(files, chartAt("charts/web", "1.2.3"))
		w.putFlux(kind, files, configv1.TemplateAnnotation+": ok")
		w.Expect(w.deploy("policyRefs: [{kind: " + kind + ", name: flux, path: ./apps}]\n" +
			releaseOf("repositoryURL: '"+kind+"://fleet/flux/charts/web'"))).To(HaveExactElements("for-edge", "web 1.2.3"))
	}
}

func TestFluxSourcesThatGiveNothing(t *testing.T) {
	const (
		start    = "{apiVersion: source.toolkit.fluxcd.io/v1, kind: Bucket, metadata: {namespace: fleet, name: flux}"
		needed   = "policyRefs: [{kind: Bucket, namespace: fleet, name: flux}]"
		optional = "policyRefs: [{kind: Bucket, namespace: fleet, name: flux, optional: true}]"
	)
	w := newWorld(t)
	w.Expect(w.deploy(needed)).Error().To(failFor(plan.ReasonSourceMissing, "Bucket fleet/flux: it does not exist"))
	w.Expect(w.deploy(optional)).To(BeEmpty())
	w.Expect(w.deploy(releaseOf("repositoryURL: bucket://fleet/flux"))).Error().To(failFor(plan.ReasonRenderFailed, "bucket://NAMESPACE/NAME/PATH"))

	w.putObject(start + "}")
	w.Expect(w.deploy(optional)).Error().To(failFor(plan.ReasonFetchFailed, "it has no artifact"))
	w.putObject(start + ", status: {artifact: {url: $WEB/index.yaml}}}")
	w.Expect(w.deploy(optional)).Error().To(failFor(plan.ReasonRenderFailed, "has no digest"))
	w.putObject(start + ", status: {artifact: {url: $WEB/index.yaml, digest: '" + repository.Digest(nil) + "'}}}")
	w.Expect(w.deploy(optional)).Error().To(failFor(plan.ReasonFetchFailed, "does not match its digest"))

	w.putFlux("Bucket", manifestsAt("a"), "")
	working := w.frozen(optional, nil)
	w.fluxVersion = "none"
	w.Expect(w.deploy(needed)).Error().To(failFor(plan.ReasonSourceMissing, "install Flux"))
	w.Expect(w.deploy(optional)).To(BeEmpty())
	w.Expect(w.deployed(w.frozen(optional, working), nil)).To(ConsistOf("a"), "a kind that is not served proves no object gone")
}

func TestChartFetchingFields(t *testing.T) {
	w, signer := newWorld(t), repository.NewSigner()
	needy := repository.Chart{Name: "web", Version: "1.0.0", Files: data{
		"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: db, repository: '" + w.web.URL() + "'}]}",
	}}
	w.web.Add(signer.Sign(needy), repository.Chart{Name: "db", Version: "1.0.0"})
	w.git.Commit("main", needy.Directory("edge"))
	w.putSecret("fleet/keys", corev1.SecretTypeOpaque, data{keyringKey: string(signer.Keyring())})
	const (
		packaged = "repositoryURL: $WEB, chartName: web, chartVersion: 1.0.0, "
		fromGit  = "git: {url: $GIT, path: '{{ .ClusterName }}'}, "
		verified = "provenanceVerification: {keyringSecretRef: {name: keys}}"
	)
	w.Expect(w.deploy(releaseOf(packaged + verified + ", options: {dependencyUpdate: true, enableClientCache: true, passCredentialsAll: true}"))).To(ConsistOf("web 1.0.0"))
	w.Expect(w.requests).To(ConsistOf(And(
		HaveField("Keyring", signer.Keyring()), HaveField("Dependencies", Not(BeNil())), HaveField("CacheTokens", true), HaveField("Access.PassCredentialsAll", true))))
	w.Expect(w.deploy(releaseOf(fromGit + "options: {dependencyUpdate: true}"))).To(ConsistOf("web 1.0.0"))
	for fields, cause := range map[string]string{
		packaged + "provenanceVerification: {}": "needs a keyringSecretRef",
		fromGit + verified:                      "needs a packaged chart",
		fromGit:                                 "set options.dependencyUpdate",
	} {
		w.Expect(w.deploy(releaseOf(fields))).Error().To(failFor(plan.ReasonRenderFailed, cause))
	}
}

func TestProfileReachesNoOtherNamespaceByAnyReference(t *testing.T) {
	const chart = "repositoryURL: $WEB, chartName: web, chartVersion: 1.0.0, "
	for _, namespace := range []string{"other", `{{ "other" }}`} {
		foreign := "namespace: '" + namespace + "', name: private"
		for _, spec := range []string{
			"policyRefs: [{kind: GitRepository, optional: true, " + foreign + "}]",
			"policyRefs: [{remoteURL: {url: $WEB, secretRef: {" + foreign + "}}}]",
			"policyRefs: [{git: {url: $GIT, secretRef: {" + foreign + "}}}]",
			"policyRefs: [{kind: ConfigMap, name: own}]\npatchesFrom: [{kind: ConfigMap, " + foreign + "}]",
			"policyRefs: [{kind: ConfigMap, name: own}]\ntemplateResourceRefs: [{identifier: a, resource: {kind: Secret, " + foreign + "}}]",
			"policyRefs: [{kind: ConfigMap, name: own}]\ntemplateResourceRefs: [{identifier: a, resource: {kind: Service, " + foreign + "}}]",
			releaseOf("repositoryURL: 'ocirepository://" + namespace + "/private/web'"),
			releaseOf("git: {url: $GIT, secretRef: {" + foreign + "}}"),
			releaseOf("git: {url: $GIT}, options: {dependencyUpdate: true}, registryCredentialsConfig: {credentials: {" + foreign + "}}"),
			releaseOf(chart + "provenanceVerification: {keyringSecretRef: {" + foreign + "}}"),
		} {
			w := newWorld(t)
			w.beTenant()
			w.putConfigMap("fleet/own", data{"a": manifestNamed(`a{{ getField "a" "kind" }}`)}, configv1.TemplateAnnotation)
			w.Expect(w.deploy(spec)).Error().To(failFor(plan.ReasonRenderFailed, "reads only its own namespace"), spec)
			w.Expect(w.read).NotTo(ContainElement(HaveField("Namespace", "other")), spec)
			w.Expect(w.trees).To(BeEmpty(), spec)
		}
	}
}

func TestProfileCannotUseAClustersKeys(t *testing.T) {
	const (
		copied = "policyRefs: [{kind: ConfigMap, name: copy}]\ntemplateResourceRefs: [{identifier: a, resource: {kind: Secret, namespace: fleet, name: keys}, watchFields: [data], optional: true}]"
		login  = "{namespace: fleet, name: keys}"
	)
	sent := []string{
		"policyRefs: [{remoteURL: {url: $WEB/a, secretRef: " + login + "}}]",
		"policyRefs: [{git: {url: $GIT, secretRef: " + login + "}}]",
		releaseOf("repositoryURL: $WEB, chartName: web, registryCredentialsConfig: {credentials: " + login + "}"),
	}
	for name, test := range map[string]struct {
		tenant, identity bool
		secretType       corev1.SecretType
		copies, sends    bool
	}{
		"a ClusterProfile":             {identity: true, secretType: "cluster.x-k8s.io/secret", copies: true, sends: true},
		"a Profile without identity":   {tenant: true, secretType: "cluster.x-k8s.io/secret", copies: true},
		"Cluster API's Secret":         {tenant: true, identity: true, secretType: "cluster.x-k8s.io/secret"},
		"a ServiceAccount's token":     {tenant: true, identity: true, secretType: corev1.SecretTypeServiceAccountToken},
		"a Secret of no special type":  {tenant: true, identity: true, secretType: corev1.SecretTypeOpaque, sends: true},
		"a Secret of the content type": {tenant: true, identity: true, secretType: configv1.ContentSecretType, copies: true, sends: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if test.tenant {
				w.beTenant()
			}
			if test.identity {
				w.profile.SetLabels(data{configv1.ServiceAccountNamespaceLabel: "fleet", configv1.ServiceAccountNameLabel: "deployer"})
			}
			w.putSecret("fleet/keys", test.secretType, data{"username": "admin"})
			w.putObject("{apiVersion: v1, kind: Secret, metadata: " + login + ", type: " + string(test.secretType) + ", data: {value: YWRtaW4=}}")
			w.putConfigMap("fleet/copy", data{"a": manifestNamed(`{{ getField "a" "data.value" | b64dec }}`)}, configv1.TemplateAnnotation)
			if test.copies {
				w.Expect(w.deploy(copied)).To(ConsistOf("admin"))
			} else {
				w.Expect(w.deploy(copied)).Error().To(failFor(plan.ReasonRenderFailed, "to be read by a Profile that has an identity"))
				w.Expect(w.frozen(copied, nil).Objects).To(BeEmpty())
			}
			for _, spec := range sent {
				w.trees, w.requests = nil, nil
				_, err := w.deploy(spec)
				fetched := len(w.trees)+len(w.requests) > 0
				if w.Expect(fetched).To(Equal(test.sends), spec); !test.sends {
					w.Expect(err).To(failFor(plan.ReasonRenderFailed, "cannot use as credentials"), spec)
				}
			}
		})
	}
}

func TestEveryFetchOfAProfileIsMarked(t *testing.T) {
	w := newWorld(t)
	w.beTenant()
	w.putFlux("Bucket", nil, "")
	w.frozen(`policyRefs: [{kind: Bucket, name: flux}, {remoteURL: {url: $WEB}}]
helmCharts: [{repositoryURL: $WEB, chartName: web}, {git: {url: $GIT}, options: {dependencyUpdate: true}}]`, nil)
	w.Expect(w.trees).To(And(HaveLen(3), HaveEach(HaveField("Origin.Access.Tenant", true))))
	w.Expect(w.trees[2].Selection.Dependencies.Access.Tenant).To(BeTrue())
	w.Expect(w.requests).To(ConsistOf(HaveField("Access.Tenant", true)))
}

func TestWhatATemplateSeesOfAnObject(t *testing.T) {
	w := newWorld(t)
	w.putObject("{apiVersion: v1, kind: Service, metadata: {namespace: fleet, name: edge, resourceVersion: '7'}, spec: {a: 1, b: 2}, status: {c: 3}}")
	w.putObject("{apiVersion: v1, kind: Namespace, metadata: {name: fleet}}")
	see := func(ref string) (map[string]any, error) {
		revision := w.frozen("templateResourceRefs: [{identifier: it, "+ref+"}]", nil)
		object, err := w.reading(revision, nil).templateResource(w.ctx, revision.Spec.TemplateResourceRefs[0])
		if object == nil {
			return nil, err
		}
		return object.Object, err
	}
	const service = "resource: {kind: Service, name: '{{ .ClusterName }}'}"
	w.Expect(see(service)).To(And(HaveKey("status"), HaveKeyWithValue("metadata", Not(HaveKey("resourceVersion")))))
	w.Expect(see(service + ", ignoreStatusChanges: true")).To(And(HaveKey("spec"), Not(HaveKey("status"))))
	w.Expect(see(service + ", ignoreStatusChanges: true, watchFields: [spec.a, status, spec.b.absent]")).To(Equal(map[string]any{
		"apiVersion": "v1", "kind": "Service", "spec": map[string]any{"a": int64(1)}, "status": map[string]any{"c": int64(3)},
	}))
	w.Expect(see("resource: {kind: Service, name: absent}, optional: true")).To(BeNil())
	w.Expect(see("resource: {kind: Service, name: absent}")).Error().To(failFor(plan.ReasonSourceMissing, "Service fleet/absent does not exist"))
	w.Expect(see("resource: {kind: Unknown, name: a}")).Error().To(failFor(plan.ReasonSourceMissing, "does not serve kind Unknown in v1"))
	w.Expect(see("resource: {kind: Unknown, name: a}, optional: true")).To(BeNil())
	w.Expect(see("resource: {apiVersion: example.com/v1alpha1, kind: Pool, name: a}, optional: true")).Error().To(
		failFor(plan.ReasonSourceMissing, "does not serve kind Pool in example.com/v1alpha1"), "the object may well exist")
	w.Expect(see("resource: {kind: Service, name: a/b}")).Error().To(failFor(plan.ReasonRenderFailed, "no object can have that name"))
	w.Expect(see("resource: {kind: Namespace, name: fleet}")).To(HaveKey("metadata"))
	w.beTenant()
	w.Expect(see("resource: {kind: Namespace, name: fleet}")).Error().To(failFor(plan.ReasonRenderFailed, "is cluster-scoped"))
}
