package source

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/test/repository"
)

func TestProvenance(t *testing.T) {
	signer := repository.NewSigner()
	signed := signer.Sign(web("2.0.0"))
	edited, forged := signed, signed
	edited.Files = texts{"values.yaml": "added: later"}
	forged.Provenance = strings.Replace(signed.Provenance, "name: web", "name: wed", 1)
	unsigned := repository.Chart{Name: "web", Version: "2.0.0", Provenance: "name: web"}
	older := signer.Sign(repository.Chart{Name: "web", Version: "2.0.0", Files: texts{"Chart.yaml": "apiVersion: v2\nname: web\nversion: 0.1.0"}})

	forBothKinds(t, repository.Options{}, func(t *testing.T, g *WithT, s server) {
		fetch := func(version string, keyring []byte) (Chart, error) {
			r := request(s.URL(), version)
			r.Keyring = keyring
			return NewCharts().Fetch(t.Context(), r)
		}
		s.Add(signed)
		g.Expect(fetch("^2", append(repository.NewSigner().Keyring(), signer.Keyring()...))).To(HaveField("Archive", signed.Archive()))
		g.Expect(fetch("2.0.0", []byte("junk"))).Error().To(MatchError(ContainSubstring("the keyring holds no PGP key")))
		g.Expect(fetch("1.0.0", signer.Keyring())).Error().To(MatchError(ContainSubstring("provenance file")))

		for want, published := range map[string]repository.Chart{
			"a key that is not in the keyring": repository.NewSigner().Sign(web("2.0.0")),
			"is for another archive":           edited,
			"does not match its signature":     forged,
			"is not signed":                    unsigned,
			`is chart "web" version "0.1.0"`:   older,
		} {
			s.Add(published)
			g.Expect(fetch("2.0.0", signer.Keyring())).Error().To(MatchError(HaveSuffix(want)))
		}
	})
}
