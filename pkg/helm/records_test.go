package helm

import (
	"testing"

	. "github.com/onsi/gomega"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
)

// A crash between Helm's last two writes of an upgrade leaves no revision deployed.
func TestFailedUpgradesNeverMakeAReleaseLookNew(t *testing.T) {
	g := NewWithT(t)
	records := &recordDriver{Driver: driver.NewMemory()}
	stored := storage.Init(records)
	stored.MaxHistory = 2

	var revisions history
	for i, status := range []release.Status{release.StatusSuperseded, release.StatusFailed, release.StatusFailed, release.StatusFailed, release.StatusFailed} {
		records.spared = revisions.witness()
		g.Expect(stored.Create(&release.Release{Name: "cni", Namespace: "default", Version: i + 1, Info: &release.Info{Status: status}})).To(Succeed())
		var err error
		revisions, err = stored.History("cni")
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(revisions.hasRun()).To(BeTrue(), "after revision %d", i+1)
	}
	g.Expect(revisions).To(HaveLen(3))
}
