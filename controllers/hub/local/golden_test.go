package local

import (
	"testing"

	"capstan.dev/capstan/test/compatibility/golden"
)

func TestGoldenLedgersOpenWhole(t *testing.T) {
	const dir = "../../../test/compatibility/testdata/stored/ledger"
	if err := (golden.Stored[ledger]{Dir: dir}).Check(); err != nil {
		t.Error(err)
	}
	// The inventory knows what it owns by these names, so another name would abandon it.
	p := pair{}
	p.Profile.Name, p.Cluster.Type, p.Cluster.Namespace, p.Cluster.Name = "dns", "Capi", "fleet", "edge-1"
	if err := golden.List(dir+"/names.txt", []string{"secret " + Namespace + "/" + ledgerName, "owner " + p.key()}); err != nil {
		t.Error(err)
	}
}
