package source

import (
	"bytes"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/opencontainers/go-digest"
	"go.yaml.in/yaml/v2"
)

// verifyProvenance checks that a key of the keyring signed the provenance file, and that the file is this archive's.
func verifyProvenance(archive, provenance, keyring []byte) error {
	keys, err := openpgp.ReadKeyRing(bytes.NewReader(keyring))
	if err != nil {
		keys, err = openpgp.ReadArmoredKeyRing(bytes.NewReader(keyring))
	}
	if err != nil || len(keys) == 0 {
		return problem(`the keyring holds no PGP key; make it with "gpg --export"`)
	}
	block, _ := clearsign.Decode(provenance)
	if block == nil {
		return problem("the provenance file is not signed")
	}
	switch _, err := block.VerifySignature(keys, nil); {
	case errors.Is(err, pgperrors.ErrUnknownIssuer):
		return problem("the provenance file is signed by a key that is not in the keyring")
	case errors.Is(err, pgperrors.ErrKeyExpired), errors.Is(err, pgperrors.ErrKeyRevoked):
		return problem("the provenance file is signed by a key that has expired or was revoked")
	case err != nil:
		return problem("the provenance file does not match its signature")
	}

	var sums struct {
		Files map[string]string `yaml:"files"`
	}
	_, text, _ := bytes.Cut(block.Plaintext, []byte("\n...\n"))
	if yaml.Unmarshal(text, &sums) != nil || !slices.Contains(slices.Collect(maps.Values(sums.Files)), digest.FromBytes(archive).String()) {
		return problem("the provenance file is for another archive")
	}
	return nil
}

// checkSigned keeps a repository from passing off one signed chart as another.
func checkSigned(chart Chart, request ChartRequest) error {
	_, err := pickVersion([]string{chart.Version}, request.Version)
	if err != nil || chart.Name != path.Base(request.Name) {
		return problemf("what was signed is chart %q version %q", chart.Name, chart.Version)
	}
	return nil
}
