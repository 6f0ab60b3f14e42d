package e2e

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/test/repository"
)

var _ = Describe("A Git repository", func() {
	It("feeds all three features of every cluster by one fetch, and only a commit to their paths deploys", func() {
		git := serving(repository.StartGit(repository.Options{}))
		git.Commit("main", treeOfAll("one"))
		choose(alpha, beta)
		p := clusterProfile("web", allFromGit(git.URL()))
		p.awaitReadyOn(2)
		Expect(append(alpha.valuesOfAll(), beta.valuesOfAll()...)).To(HaveEach("one"))
		Expect(git.Fetches()).To(Equal(1))

		revision, writes, documented := p.status().Revision, alpha.writesFromNow(), treeOfAll("one")
		documented["README.md"], documented["resources/README.md"] = "new", "new"
		git.Commit("main", documented)
		awaitPolls(git.Polls)
		Expect(p.status().Revision).To(Equal(revision))
		Expect(writes().Where(inOwnNamespace)).To(BeEmpty())

		git.Commit("main", treeOfAll("two"))
		Eventually(alpha.valuesOfAll).Should(HaveEach("two"))
		Eventually(beta.valuesOfAll).Should(HaveEach("two"))
		Expect(git.Fetches()).To(Equal(3))
		Expect(p.summary(alpha).Spec.Revision).NotTo(Equal(revision))

		By("no longer polling once nothing names it")
		p.delete()
		polls := -1
		Eventually(func() (same bool) {
			same, polls = polls == git.Polls(), git.Polls()
			return same
		}).WithPolling(1500 * time.Millisecond).Should(BeTrue())
	})

	It("is reached over SSH, at a tag, only if its host key is known", func() {
		git := serving(repository.StartGit(repository.Options{}))
		git.Commit("main", treeOfAll("tagged"))
		git.Run("tag", "v1")
		git.Commit("main", treeOfAll("later"))
		ssh := git.ServeSSH("")
		putCredentials("key", files{"identity": ssh.Identity, "known_hosts": git.ServeSSH("").KnownHosts})
		choose(alpha)
		p := clusterProfile("web", allFromGit(ssh.URL, "tag: v1, secretRef: {namespace: $ID, name: key}"))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith(`tag "v1"`, "known_hosts has no key for this host"))

		putCredentials("key", files{"identity": ssh.Identity, "known_hosts": ssh.KnownHosts})
		Eventually(alpha.valuesOfAll).Should(HaveEach("tagged"))
	})

	It("keeps serving its last commit when the password expires, says so, and takes the new password", func() {
		git := serving(repository.StartGit(repository.Options{Username: "me", Password: "first-password", TLS: true}))
		git.Commit("main", treeOfAll("one"))
		login := func(password string) {
			putCredentials("login", files{"username": "me", "password": password, "ca.crt": string(git.CA())})
		}
		login("first-password")
		p := provisioned("web", allFromGit(git.URL(), "secretRef: {namespace: $ID, name: login}"))

		git.SetPassword("second-password")
		git.Commit("main", treeOfAll("two"))
		Eventually(p.sourcesCurrent).Should(And(be(metav1.ConditionFalse, plan.ReasonFetchFailed), HaveField("Message", mention("fleet.git", "401"))))
		choose(beta)
		p.awaitReadyOn(2)
		Expect(beta.valuesOfAll()).To(HaveEach("one"))
		Expect(p.everythingSaid()).NotTo(ContainSubstring("first-password"))

		login("second-password")
		Eventually(alpha.valuesOfAll).Should(HaveEach("two"))
		Eventually(p.sourcesCurrent).Should(BeZero())
	})

	It("removes nothing when a path or the branch goes, unless the branch is optional", func() {
		git := serving(repository.StartGit(repository.Options{}))
		git.Commit("main", files{"README.md": ""})
		git.Commit("live", treeOfAll("one"))
		from := func(optional bool) string {
			return policyRefs(fmt.Sprintf("{git: {url: '%s', branch: live, interval: 1s}, path: resources, optional: %t}", git.URL(), optional))
		}
		p := provisioned("web", from(true))
		git.Commit("live", files{"README.md": ""})
		Eventually(p.feature(alpha, configv1.FeatureResources)).Should(failWith(`path "resources" does not exist`))
		p.edit(from(false))
		Eventually(p.ready).Should(HaveField("Status", metav1.ConditionFalse))
		git.Run("branch", "--delete", "--force", "live")
		Eventually(p.feature(alpha, configv1.FeatureResources)).Should(failWith("no such branch"))
		Expect(alpha.configMap("resources").value()).To(Equal("one"))

		p.update(from(true))
		Expect(alpha.configMap("resources").exists()).To(BeFalse())
	})

	It("fails nothing and deploys nothing when the hub restarts during an outage", Serial, func() {
		git := serving(repository.StartGit(repository.Options{}))
		git.Commit("main", treeOfAll("one"))
		git.Commit("dev", treeOfAll("one"))
		charts.Overwrite("/dev.yaml", []byte(text(settings("fetched", "one"))))
		p := provisioned("web", allFromGit(git.URL()))
		perCluster := provisioned("own", policyRefs(fmt.Sprintf("{remoteURL: {url: '%s/dev.yaml'}}", charts.URL()),
			fmt.Sprintf("{git: {url: '%s', branch: '{{ .Cluster.metadata.labels.env }}', interval: 1s}, path: base/all.yaml}", git.URL())),
			"patches: [{target: {name: kustomize}, patch: '[{op: replace, path: /metadata/name, value: own}]'}]")
		revision, writes := p.status().Revision, alpha.writesFromNow()

		git.TakeDown()
		charts.TakeDown()
		hub.restart()
		for _, each := range []profile{p, perCluster} {
			Eventually(each.sourcesCurrent).Should(HaveField("Status", metav1.ConditionFalse))
		}
		alpha.catchUp()
		Consistently(func() []metav1.Condition { return []metav1.Condition{p.ready(), perCluster.ready()} }).Should(HaveEach(HaveField("Status", metav1.ConditionTrue)))
		Expect(p.status().Revision).To(Equal(revision))
		Expect(writes().Where(inOwnNamespace)).To(BeEmpty())

		git.Commit("main", treeOfAll("two"))
		git.Commit("dev", treeOfAll("two"))
		git.BringUp()
		Eventually(alpha.valuesOfAll).Should(HaveEach("two"))
		Eventually(alpha.configMap("own").value).Should(Equal("two"))
	})

	It("is refused by the API when it is named in two ways", func() {
		p := track(configv1.ClusterProfileKind, "", "invalid")
		const git = "git: {url: 'https://git.example.com/a'"
		for _, spec := range []string{
			policyRefs("{" + git + "}, kind: ConfigMap, name: a}"),
			kustomizationRefs("{" + git + ", branch: a, tag: b}}"),
			policyRefs("{" + git + ", interval: soon}}"),
			helmCharts("{" + git + "}, repositoryURL: 'bucket://a/b/c', releaseName: a, releaseNamespace: a}"),
			helmCharts("{releaseName: a, releaseNamespace: a}"),
		} {
			Expect(p.tryEdit(spec)).To(MatchError(apierrors.IsInvalid, "invalid"), spec)
		}
	})
})

var _ = Describe("A remoteURL", func() {
	It("is polled over HTTP and OCI, and an optional one is not emptied by an outage", func() {
		registry := serving(repository.StartOCI(repository.Options{Username: "me", Password: "hunter2"}))
		putCredentials("login", files{"username": "me", "password": "hunter2"})
		serve := func(value string) {
			charts.Overwrite("/install.yaml", []byte(text(settings("resources", value+"-{{ .ClusterName }}"))))
			registry.Push("tree", "stable", files{"tree.tgz": string(treeOfAll(value).Tarball())})
		}
		serve("one")
		p := provisioned("web",
			policyRefs(fmt.Sprintf("{remoteURL: {url: '%s/install.yaml', interval: 1s, template: true}, optional: true}", charts.URL())),
			kustomizationRefs(fmt.Sprintf("{remoteURL: {url: '%s/tree:stable', interval: 1s, plainHTTP: true, secretRef: {namespace: $ID, name: login}}, path: overlay}", registry.URL())))
		Expect(alpha.valuesOfAll()).To(HaveExactElements("one-alpha", "one", ""))

		serve("two")
		Eventually(alpha.valuesOfAll).Should(HaveExactElements("two-alpha", "two", ""))
		p.awaitReady()

		charts.TakeDown()
		Eventually(p.sourcesCurrent).Should(HaveField("Message", mention("install.yaml")))
		Expect(p.feature(alpha, configv1.FeatureResources)()).To(beProvisioned())
		Expect(alpha.configMap("resources").exists()).To(BeTrue())

		charts.Overwrite("/install.yaml", nil)
		charts.BringUp()
		Eventually(alpha.configMap("resources").exists).Should(BeFalse())
	})
})

var _ = Describe("A Flux source", func() {
	allFromFlux := func(kind string) []string {
		return []string{
			policyRefs(reference(kind, "flux", "path: ./resources")),
			kustomizationRefs(reference(kind, "flux", "path: overlay")),
			helmCharts("{repositoryURL: '" + strings.ToLower(kind) + "://$ID/flux/charts/web', releaseName: web, releaseNamespace: $ID}"),
		}
	}

	// No other spec installs Buckets.
	It("can be installed after the profile that names it, and removed again", func() {
		choose(alpha)
		p := clusterProfile("web", allFromFlux("Bucket")...)
		Eventually(p.feature(alpha, configv1.FeatureKustomize)).Should(failWith("Bucket $ID/flux", "install Flux"))

		installFlux("Bucket", "buckets")
		crd := hub.object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "buckets.source.toolkit.fluxcd.io")
		DeferCleanup(crd.delete)
		Eventually(p.feature(alpha, configv1.FeatureKustomize)).Should(failWith("Bucket $ID/flux", "does not exist"))
		putFluxSource("Bucket", treeOfAll("one"))
		Eventually(alpha.valuesOfAll).Should(HaveEach("one"))

		crd.delete()
		Eventually(crd.isGone).Should(BeTrue())
		Eventually(func() []any { return []any{p.status().Conditions, p.summaries()} }).Should(WithTransform(asJSON, mention("install Flux")))
		Expect(alpha.valuesOfAll()).To(HaveEach("one"))
	})

	It("is followed by watch, downloaded once, and trusted only by its digest", func() {
		installFlux("GitRepository", "gitrepositories")
		first := putFluxSource("GitRepository", treeOfAll("one"))
		choose(alpha, beta)
		p := clusterProfile("web", allFromFlux("GitRepository")...)
		p.awaitReadyOn(2)
		Expect(charts.Requests(first)).To(Equal(1))

		next := treeOfAll("two").Tarball()
		charts.Overwrite("/next", treeOfAll("tampered").Tarball())
		nameFluxArtifact("GitRepository", "/next", repository.Digest(next))
		Eventually(p.sourcesCurrent).Should(HaveField("Message", mention("GitRepository $ID/flux", "does not match its digest")))
		Expect(alpha.valuesOfAll()).To(HaveEach("one"))

		charts.Overwrite("/next", next)
		Eventually(beta.valuesOfAll).Should(HaveEach("two"))
	})
})

var _ = Describe("Fetching a chart", func() {
	It("deploys only what a trusted key has signed, with the dependencies that it lacks", func() {
		signer := repository.NewSigner()
		publish(chart("db", "1.0.0", settings("db", "fetched")))
		web := chart("web", "1.0.0", settings("web", "signed"))
		web.Files["Chart.yaml"] = "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: db, version: ^1, repository: '" + charts.URL() + "'}]}"
		publish(signer.Sign(web))
		trust := func(signer repository.Signer) {
			putSource("Secret", "keys", "", map[string]any{"data": map[string][]byte{"keyring.gpg": signer.Keyring()}})
		}
		trust(repository.NewSigner())
		choose(alpha)
		p := clusterProfile("web", helmCharts(release("web", web,
			"provenanceVerification: {keyringSecretRef: {namespace: $ID, name: keys}}", "options: {dependencyUpdate: true}")))
		Eventually(p.feature(alpha, configv1.FeatureHelm)).Should(failWith("signed by a key that is not in the keyring"))
		Expect(alpha.revisions()).To(BeEmpty())

		trust(signer)
		p.awaitReady()
		Expect(alpha.configMap("db").value()).To(Equal("fetched"))
	})

	It("keeps a Profile, and not a ClusterProfile, to the hosts that the operator allows", func() {
		git := serving(repository.StartGit(repository.Options{}))
		git.Commit("main", treeOfAll("one"))
		echo := publish(echoChart("1.0.0"))
		// The shared hub allows 127.0.0.1.
		at := func(host string) []string {
			return []string{
				policyRefs("{git: {url: '" + strings.Replace(git.URL(), "127.0.0.1", host, 1) + "'}, path: resources}"),
				helmCharts(release("web", echo, "repositoryURL: "+strings.Replace(charts.URL(), "127.0.0.1", host, 1))),
			}
		}
		provisioned("web", at("localhost")...)

		polls := git.Polls()
		p := tenantProfile("tenant", append(at("localhost"), gamma.byName())...)
		for _, feature := range []configv1.FeatureID{configv1.FeatureResources, configv1.FeatureHelm} {
			Eventually(p.feature(gamma, feature)).Should(failWith("localhost:", "--profile-fetch-hosts"))
		}
		Expect(git.Polls()).To(Equal(polls))
		p.update(append(at("127.0.0.1"), gamma.byName())...)
	})
})
