package render

import (
	"encoding/json"
	"maps"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/source"
	"capstan.dev/capstan/test/repository"
)

// appAndChart takes manifests and a chart from one repository.
var appAndChart = "policyRefs: [{git: {url: $GIT, secretRef: {namespace: fleet, name: login}}, path: app}]\n" + releaseOf("git: {url: $GIT, path: web}")

func (w *world) commit(object, chartVersion, notes string) string {
	files := data{"app/a.yaml": manifestNamed(object), "NOTES": notes}
	maps.Copy(files, chartAt("web", chartVersion))
	return w.git.Commit("main", files)
}

func newWorldWithRevision(t *testing.T) (*world, *Revision) {
	w := newWorld(t)
	w.putSecret("fleet/login", corev1.SecretTypeOpaque, data{"password": "hunter2"})
	w.commit("one", "1.0.0", "")
	return w, w.frozen(appAndChart, nil)
}

func TestOnlyACommitToTheNamedPathsMakesARevision(t *testing.T) {
	w, first := newWorldWithRevision(t)
	w.Expect(first.Refs()).To(HaveLen(2))
	w.Expect(json.Marshal(first)).NotTo(ContainSubstring("hunter2"))

	w.commit("one", "1.0.0", "edited")
	w.putSecret("fleet/login", corev1.SecretTypeOpaque, data{"password": "renewed"})
	w.Expect(content.DigestOf(w.frozen(appAndChart, first))).To(Equal(content.DigestOf(first)))

	commit := w.commit("two", "2.0.0", "edited")
	second := w.frozen(appAndChart, first)
	w.Expect(second.Changes(first)).To(ConsistOf(ContainSubstring("fleet.git: at " + commit[:12] + ", was at ")))
	w.git.TakeDown()
	w.Expect(w.deployed(second, nil)).To(HaveExactElements("two", "web 2.0.0"))
	w.Expect(w.deployed(first, nil)).To(HaveExactElements("one", "web 1.0.0"), "an old revision keeps its content")
}

func TestOutageFailsOnlyWhatWasNotWorking(t *testing.T) {
	w, first := newWorldWithRevision(t)
	w.git.TakeDown()
	during := w.frozen(appAndChart, first)
	w.Expect(content.DigestOf(during)).To(Equal(content.DigestOf(first)))
	outages, settled := during.Outages()
	w.Expect(outages).To(ConsistOf(HaveSuffix("fleet.git: listing references: the server closed the connection")))
	w.Expect(settled).To(BeTrue())

	w.Expect(w.deployed(w.frozen(appAndChart+"\ntier: 5", first), nil)).To(HaveExactElements("one", "web 1.0.0"))
	w.Expect(w.deployed(w.frozen("policyRefs: [{git: {url: $GIT}, path: new}]", first), nil)).Error().To(failFor(plan.ReasonFetchFailed, "closed the connection"))
	clear(w.archives)
	w.Expect(w.deployed(w.frozen(appAndChart, first), nil)).Error().To(failFor(plan.ReasonFetchFailed, "closed the connection"))
	w.Expect(w.deployed(first, nil)).Error().To(failFor(plan.ReasonFetchFailed, "the hub's copy of Git repository"))
}

func TestChangeWaitsForTreesThatAreBeingFetched(t *testing.T) {
	w, working := newWorldWithRevision(t)
	const absent = "policyRefs: [{remoteURL: {url: $WEB/absent}}]"
	failing := w.frozen(absent, nil)
	w.fetching = true
	for spec, previous := range map[string]*Revision{appAndChart: working, absent: failing} {
		same := w.frozen(spec, previous)
		_, settled := same.Outages()
		w.Expect(settled).To(BeFalse())
		w.Expect(content.DigestOf(same)).To(Equal(content.DigestOf(previous)), "a restart should change nothing")
		w.Expect(w.tryFreeze(spec+"\ntier: 5", previous)).Error().To(MatchError(ErrPending))
	}
}

func TestOptionalSourceThatIsDeletedRendersEmpty(t *testing.T) {
	const spec = "policyRefs: [{remoteURL: {url: $WEB/a}, optional: true}]"
	w := newWorld(t)
	w.web.Overwrite("/a", []byte(manifestNamed("a")))
	there := w.frozen(spec, nil)
	w.web.Overwrite("/a", nil)
	gone := w.frozen(spec, there)
	w.Expect(w.deployed(gone, nil)).To(BeEmpty())
	w.web.TakeDown()
	w.Expect(w.deployed(w.frozen(spec, gone), nil)).To(BeEmpty(), "an outage should not fail it either")
}

func TestNotFoundDespiteCredentialsRemovesNothing(t *testing.T) {
	w := newWorld(t)
	by := func(login string) string {
		w.putSecret("fleet/"+login, corev1.SecretTypeOpaque, data{"token": login})
		return "policyRefs: [{remoteURL: {url: $WEB/a, secretRef: {namespace: fleet, name: " + login + "}}, optional: true}]"
	}
	w.Expect(w.deployed(w.frozen(by("good"), w.frozen(by("good"), nil)), nil)).To(BeEmpty())
	w.web.Overwrite("/a", []byte(manifestNamed("a")))
	revision := w.frozen(by("good"), nil)
	w.web.Overwrite("/a", nil)
	w.Expect(w.deployed(w.frozen(by("good"), revision), nil)).To(ConsistOf("a"))
	for range 2 {
		revision = w.frozen(by("wrong"), revision)
		w.Expect(w.deployed(revision, nil)).Error().To(failFor(plan.ReasonSourceMissing, "404"))
	}
}

func TestRangeHoldsUntilTheSpecChanges(t *testing.T) {
	for _, login := range []string{"{namespace: fleet, name: login}", "{name: login}"} {
		w := newWorld(t)
		spec := releaseOf("repositoryURL: $WEB, chartName: web, chartVersion: ^1, registryCredentialsConfig: {credentials: " + login + "}")
		var revision *Revision
		var own *ClusterContent
		after := func(published, password, more string) ([]string, error) {
			w.web.Add(repository.Chart{Name: "web", Version: published})
			w.putSecret("fleet/login", corev1.SecretTypeOpaque, data{"username": "me", "password": password})
			revision = w.frozen(spec+more, revision)
			own = w.frozenFor(revision, own)
			return w.deployed(revision, own)
		}
		w.Expect(after("1.0.0", "old", "")).To(ConsistOf("web 1.0.0"))
		w.Expect(after("1.1.0", "old", "")).To(ConsistOf("web 1.0.0"))
		w.Expect(after("1.2.0", "renewed", "")).To(ConsistOf("web 1.0.0"))
		w.Expect(after("1.3.0", "renewed", "\ntier: 5")).To(ConsistOf("web 1.3.0"))
		w.Expect(revision.FetchesPerCluster()).To(Equal(own != nil))
	}
}

func TestContentThatIsNamedPerClusterIsFrozenPerCluster(t *testing.T) {
	w := newWorld(t)
	w.cluster.Labels = data{"env": "dev"}
	w.web.Add(repository.Chart{Name: "web", Version: "1.0.0"}, repository.Chart{Name: "web", Version: "2.0.0"})
	put := func(name, version string) {
		w.putConfigMap("fleet/dev", data{"a": manifestNamed("map-" + name)})
		w.git.Commit("dev", manifestsAt(name))
		w.putObject("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: fleet, name: versions}, data: {web: " + version + "}}")
	}
	put("old", "1.0.0")
	revision := w.frozen(`policyRefs: [{kind: ConfigMap, name: '{{ .Cluster.metadata.labels.env }}'}, {git: {url: $GIT, branch: '{{ .Cluster.metadata.labels.env }}'}}]
templateResourceRefs: [{identifier: versions, resource: {kind: ConfigMap, name: versions}}]
`+releaseOf(`repositoryURL: $WEB, chartName: web, chartVersion: '{{ getField "versions" "data.web" }}'`), nil)
	w.Expect(revision.Refs()).To(BeEmpty())
	w.Expect(revision.NamesPerCluster() && revision.FetchesPerCluster()).To(BeTrue())
	old := w.frozenFor(revision, nil)
	w.Expect(old.Refs()).To(HaveLen(2))

	put("new", "2.0.0")
	current := w.frozenFor(revision, old)

	w.git.TakeDown()
	w.web.TakeDown()
	w.Expect(content.DigestOf(w.frozenFor(revision, current))).To(Equal(content.DigestOf(current)))
	w.read = nil
	w.Expect(w.deployed(revision, old)).To(HaveExactElements("map-old", "old", "web 1.0.0"))
	w.Expect(w.deployed(revision, current)).To(HaveExactElements("map-new", "new", "web 2.0.0"))
	w.Expect(w.read).To(BeEmpty())

	fixed := w.frozen("policyRefs: [{kind: ConfigMap, namespace: fleet, name: dev}]", nil)
	w.Expect(fixed.NamesPerCluster()).To(BeFalse())
	w.Expect(w.frozenFor(fixed, nil)).To(BeNil())
}

func TestRevisionFreezesValuesPatchesAndIdentity(t *testing.T) {
	w := newWorld(t)
	w.profile.SetLabels(data{configv1.ServiceAccountNamespaceLabel: "team", configv1.ServiceAccountNameLabel: "deployer"})
	const spec = `patchesFrom: [{kind: ConfigMap, namespace: fleet, name: patches}]
kustomizationRefs: [{kind: ConfigMap, namespace: fleet, name: tree, valuesFrom: [{kind: Secret, namespace: fleet, name: values}]}]
helmCharts: [{helmChartAction: Uninstall, repositoryURL: $WEB, valuesFrom: [{kind: Secret, namespace: fleet, name: unused}]}]
templateResourceRefs:
- {identifier: state, resource: {kind: Service, namespace: fleet, name: a}}
- {identifier: settings, resource: {kind: Secret, namespace: fleet, name: a}, watchFields: [data.read]}`
	w.putObject("{apiVersion: v1, kind: Secret, metadata: {namespace: fleet, name: a}, data: {read: one, unread: one}}")
	first := w.frozen(spec, nil)
	w.Expect(first.Identity).To(Equal(plan.Identity{Namespace: "team", Name: "deployer"}))
	w.Expect(first.Sources).To(And(HaveLen(3), HaveKey("ConfigMap fleet/patches"), HaveKey("Secret fleet/values")))
	w.Expect(first.Objects).To(HaveLen(1))
	w.Expect(w.requests).To(BeEmpty())

	w.putObject("{apiVersion: v1, kind: Secret, metadata: {namespace: fleet, name: a}, data: {read: one, unread: two}}")
	w.Expect(content.DigestOf(w.frozen(spec+"\nmaxUpdate: 1", first))).To(Equal(content.DigestOf(first)))
}

func TestChangesSayWhatAndNeverQuote(t *testing.T) {
	w := newWorld(t)
	w.web.Add(repository.Chart{Name: "web", Version: "1.0.0"}, repository.Chart{Name: "web", Version: "2.0.0"})
	const (
		chart = "repositoryURL: $WEB, chartName: web, releaseNamespace: a, "
		refs  = "policyRefs: [{kind: Secret, namespace: fleet, name: private}, {kind: ConfigMap, namespace: fleet, name: late}]\n"
	)
	w.putSecret("fleet/private", configv1.ContentSecretType, data{"kept": "same", "password": "hunter2"})
	first := w.frozen(refs+"helmCharts: [{"+chart+"releaseName: web, chartVersion: 1.0.0}, {"+chart+"releaseName: old}]", nil)
	w.putSecret("fleet/private", configv1.ContentSecretType, data{"kept": "same", "password": "hunter3"})
	w.putConfigMap("fleet/late", nil)
	second := w.frozen(refs+"tier: 5\nhelmCharts: [{"+chart+"releaseName: new}, {"+chart+"releaseName: web, chartVersion: 2.0.0, values: 'a: hunter4'}]", first)

	w.Expect(second.Changes(first)).To(HaveExactElements(
		"release a/new added", "release a/web: chart web 2.0.0, was chart web 1.0.0", "release a/web: values changed", "release a/old removed",
		"spec.tier changed", "ConfigMap fleet/late was created", "Secret fleet/private changed in password"))
	w.Expect(second.Changes(afterStorage(w, second))).To(BeEmpty())
}

// A hub that is upgraded must find the revisions and charts that it has.
func TestUnsetFieldsLeaveWhatIsStoredAlone(t *testing.T) {
	g := NewWithT(t)
	g.Expect(json.Marshal(source.ChartRequest{Resolved: "1.0.0", CacheTokens: true, Access: source.Access{Tenant: true}})).To(BeEquivalentTo(
		`{"RepositoryURL":"","Name":"","Version":"","Access":{"Username":"","Password":"","CA":null,"InsecureSkipTLSVerify":false,"PlainHTTP":false}}`))
	revision := Revision{Frozen: newFrozen(), Charts: map[int]FrozenChart{0: {Failure: Failure{Reason: "a", Message: "b"}}}}
	revision.Sources["c"] = &Source{Digest: "d"}
	g.Expect(json.Marshal(revision)).To(HaveSuffix(`"spec":{},"sources":{"c":{"digest":"d"}},"charts":{"0":{"reason":"a","message":"b"}}}`))
}
