package render

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/test/repository"
)

func TestCredentialsThatChangeOrVanishMakeNoRevision(t *testing.T) {
	const chart = "repositoryURL: $WEB, chartName: web, registryCredentialsConfig: {credentials: {namespace: fleet, name: login}}, chartVersion: "
	for _, spec := range []string{releaseOf(chart + "1.0.0"), releaseOf(chart + "^1"), appAndChart} {
		w := newWorld(t)
		w.web.Add(repository.Chart{Name: "web", Version: "1.0.0"})
		w.commit("one", "1.0.0", "")
		w.putSecret("fleet/login", corev1.SecretTypeOpaque, data{"username": "me", "password": "old"})
		first := w.frozen(spec, nil)
		w.Expect(w.deployed(first, nil)).To(ContainElement("web 1.0.0"))

		w.putSecret("fleet/login", corev1.SecretTypeOpaque, data{"username": "me", "password": "renewed"})
		w.Expect(content.DigestOf(w.frozen(spec, first))).To(Equal(content.DigestOf(first)), spec)
		clear(w.sources)
		w.Expect(content.DigestOf(w.frozen(spec, first))).To(Equal(content.DigestOf(first)), spec)
	}
}

func TestRangeHoldsThroughAFailure(t *testing.T) {
	w, signer := newWorld(t), repository.NewSigner()
	spec := releaseOf("repositoryURL: $WEB, chartName: web, chartVersion: ^1, provenanceVerification: {keyringSecretRef: {namespace: fleet, name: keys}}")
	var revision *Revision
	trusting := func(signer repository.Signer) ([]string, error) {
		w.putSecret("fleet/keys", corev1.SecretTypeOpaque, data{keyringKey: string(signer.Keyring())})
		revision = w.frozen(spec, revision)
		return w.deployed(revision, nil)
	}
	w.web.Add(signer.Sign(repository.Chart{Name: "web", Version: "1.0.0"}))
	w.Expect(trusting(signer)).To(ConsistOf("web 1.0.0"))

	w.web.Add(signer.Sign(repository.Chart{Name: "web", Version: "1.1.0"}))
	stranger := repository.NewSigner()
	for range 2 {
		w.Expect(trusting(stranger)).Error().To(failFor(plan.ReasonFetchFailed, "not in the keyring"))
	}
	w.Expect(trusting(signer)).To(ConsistOf("web 1.0.0"))
}

func TestNoEditGoesOutWithAnArtifactThatFluxHasReplaced(t *testing.T) {
	w := newWorld(t)
	with := func(values string) string {
		return releaseOf("repositoryURL: 'bucket://fleet/flux/web', values: '" + values + "'")
	}
	w.putFlux("Bucket", chartAt("web", "1.0.0"), "")
	first := w.frozen(with("a: 1"), nil)
	w.web.TakeDown()
	w.Expect(w.deployed(w.frozen(with("a: 2"), first), nil)).To(ConsistOf("web 1.0.0"), "the hub has the latest artifact")

	w.putFlux("Bucket", chartAt("web", "2.0.0"), "")
	w.Expect(content.DigestOf(w.frozen(with("a: 1"), first))).To(Equal(content.DigestOf(first)))
	edited := w.frozen(with("b: 1"), first)
	w.Expect(w.deployed(edited, nil)).Error().To(failFor(plan.ReasonFetchFailed, "Bucket fleet/flux"))
	outages, _ := edited.Outages()
	w.Expect(outages).To(BeEmpty(), "the last content is not in use")

	w.web.BringUp()
	w.Expect(w.deployed(w.frozen(with("b: 1"), edited), nil)).To(ConsistOf("web 2.0.0"))
}

func TestDoubtfulAbsenceRemovesNothingThatItReplaces(t *testing.T) {
	w := newWorld(t)
	w.putSecret("fleet/login", corev1.SecretTypeOpaque, data{"token": "expired"})
	w.putConfigMap("fleet/a", data{"a": manifestNamed("a")})
	w.web.Overwrite("/v1", []byte(manifestNamed("a")))
	at := func(path string) string {
		return "{remoteURL: {url: $WEB/" + path + ", secretRef: {namespace: fleet, name: login}}, optional: true}"
	}
	for _, working := range []string{at("v1"), "{kind: ConfigMap, namespace: fleet, name: a}"} {
		revision := w.frozen("policyRefs: ["+working+"]", nil)
		w.Expect(w.deployed(w.frozen("policyRefs: ["+working+", "+at("v2")+"]", revision), nil)).To(ConsistOf("a"))
		for range 2 {
			revision = w.frozen("policyRefs: ["+at("v2")+"]", revision)
			w.Expect(w.deployed(revision, nil)).Error().To(failFor(plan.ReasonSourceMissing, "404"), working)
		}
	}

	w.putFlux("Bucket", manifestsAt("a"), "")
	w.cluster.Labels = data{"source": "flux"}
	revision := w.frozen("policyRefs: [{kind: Bucket, name: '{{ .Cluster.metadata.labels.source }}', optional: true}]", nil)
	own := w.frozenFor(revision, nil)
	w.cluster.Labels["source"], w.fluxVersion = "other", "none"
	for _, content := range []*ClusterContent{own, w.frozenFor(revision, own)} {
		w.Expect(w.deployed(revision, content)).Error().To(failFor(plan.ReasonSourceMissing, "install Flux"))
	}
}

func TestDoubtfulAbsenceRemovesNothingOfASourceThatBecomesPerClusterOrFixed(t *testing.T) {
	w := newWorld(t)
	w.putSecret("fleet/login", corev1.SecretTypeOpaque, data{"token": "expired"})
	w.cluster.Labels = data{"login": "login"}
	by := func(secret string) string {
		return "policyRefs: [{remoteURL: {url: $WEB/all, secretRef: {namespace: fleet, name: '" + secret + "'}}, optional: true}]"
	}
	fixed, perCluster := by("login"), by("{{ .Cluster.metadata.labels.login }}")
	w.web.Overwrite("/all", []byte(manifestNamed("a")))
	wasFixed, wasPerCluster := w.frozen(fixed, nil), w.frozen(perCluster, nil)
	w.web.Overwrite("/all", nil)

	revision := w.frozen(perCluster, wasFixed)
	own, err := revision.FreezeFor(w.ctx, w.fleetCluster(), w, wasFixed, nil)
	w.Expect(err).NotTo(HaveOccurred())
	for _, content := range []*ClusterContent{own, w.frozenFor(revision, own)} {
		w.Expect(w.deployed(revision, content)).Error().To(failFor(plan.ReasonSourceMissing, "404"))
	}
	w.Expect(w.deployed(revision, w.frozenFor(revision, nil))).To(BeEmpty(), "a cluster that never had it")

	w.Expect(w.deployed(w.frozen(fixed, wasPerCluster), nil)).Error().To(failFor(plan.ReasonSourceMissing, "404"))
}
