package install

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/cert"

	"capstan.dev/capstan/manifests"
)

func TestSettingsValidation(t *testing.T) {
	tests := []struct {
		settings Settings
		err      string
	}{
		{settings: Settings{HubURL: "https://hub.example.com:6443", Image: "registry.example.com/capstan:v1"}},
		{settings: Settings{HubURL: "https://[::1]/clusters/hub"}},
		{settings: Settings{HubURL: "hub.example.com:6443"}, err: "https://HOST"},
		{settings: Settings{HubURL: "http://hub.example.com"}, err: "https://HOST"},
		{settings: Settings{HubURL: "https://:6443"}, err: "https://HOST"},
		{settings: Settings{HubURL: "https://hub.example.com:port"}, err: "https://HOST"},
		{settings: Settings{HubURL: "https://me:secret@hub.example.com"}, err: "no user"},
		{settings: Settings{HubURL: "https://hub.example.com", Image: "capstan:v1 "}, err: "white space"},
	}
	for _, test := range tests {
		g := NewWithT(t)
		if test.err == "" {
			g.Expect(test.settings.Validate()).To(Succeed())
		} else {
			g.Expect(test.settings.Validate()).To(MatchError(ContainSubstring(test.err)), test.settings.HubURL)
		}
	}
}

func TestParseCAKeepsOnlyCertificates(t *testing.T) {
	g := NewWithT(t)
	certificates, key, err := cert.GenerateSelfSignedCertKey("hub.example.com", nil, nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(ParseCA(slices.Concat(key, certificates))).To(Equal(certificates))
	g.Expect(ParseCA(key)).Error().To(HaveOccurred())
}

func TestPodsComeAfterAllThatTheyNeed(t *testing.T) {
	g := NewWithT(t)
	objects, err := assemble(manifests.Hub, "registry.example.com/capstan:v1", Settings{}.configMap())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(objects[0].GetNamespace()).To(BeEmpty())

	last := objects[len(objects)-1:]
	g.Expect(last[0].GetKind()).To(Equal("Deployment"))
	g.Expect(toYAML(last)).To(ContainSubstring("image: registry.example.com/capstan:v1\n"))
}
