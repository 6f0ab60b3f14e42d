package repository

import (
	"bytes"
	"os"
	"path"
	"path/filepath"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"helm.sh/helm/v3/pkg/provenance"
)

// Signer signs charts with the code of "helm package --sign".
type Signer struct {
	entity *openpgp.Entity
}

// NewSigner returns a Signer with a new key.
func NewSigner() Signer {
	entity, err := openpgp.NewEntity("Test", "", "test@example.com", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	must(err)
	return Signer{entity}
}

// Keyring returns the public key, as "gpg --export" would.
func (s Signer) Keyring() []byte {
	var keyring bytes.Buffer
	must(s.entity.Serialize(&keyring))
	return keyring.Bytes()
}

// Sign returns the chart with its provenance file.
func (s Signer) Sign(chart Chart) Chart {
	dir, err := os.MkdirTemp("", "signing")
	must(err)
	defer func() { _ = os.RemoveAll(dir) }()
	archive := filepath.Join(dir, path.Base(ArchivePath(chart)))
	must(os.WriteFile(archive, chart.Archive(), 0o600))
	chart.Provenance, err = (&provenance.Signatory{Entity: s.entity}).ClearSign(archive)
	must(err)
	return chart
}
