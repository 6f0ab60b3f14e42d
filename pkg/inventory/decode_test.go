package inventory

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
)

func TestDecode(t *testing.T) {
	record := func(feature, items string) string {
		return fmt.Sprintf(`{"records": {"ClusterProfile/web/%s": {"items": {%s}}}}`, feature, items)
	}
	for want, stored := range map[string]string{
		"unexpected end": `{"records"`,
		"the record of ClusterProfile/web (Helm) is empty": `{"records": {"ClusterProfile/web/Helm": null}}`,
		"ConfigMap a/b: its entry is empty":                record("Resources", `"/ConfigMap/a/b": null`),
		"release a/b: it is not listed as a release":       record("Helm", `"helm:/release/a/b": {}`),
		"ConfigMap a/b: it is not listed as a release":     record("Helm", `"/ConfigMap/a/b": {"release": {}}`),
		"among objects": record("Resources", `"helm:/release/a/b": {}`),
		"release a/b: Pod a/c: its entry is empty": record("Helm", `"helm:/release/a/b": {"release": {"objects": {"/Pod/a/c": null}}}`),
	} {
		NewWithT(t).Expect(Decode([]byte(stored))).Error().To(MatchError(ContainSubstring(want)))
	}

	g := NewWithT(t)
	inv, err := Decode([]byte(record("Helm", `"helm:/release/a/b": {"release": {}}`)))
	g.Expect(err).NotTo(HaveOccurred())
	item, _ := inv.Release(ID{Group: "helm:", Kind: "release", Namespace: "a", Name: "b"})
	g.Expect(item.Release.Objects).NotTo(BeNil())
}

func TestPastIsBounded(t *testing.T) {
	g := NewWithT(t)
	var progress Progress
	for i := range 2 * maxPast {
		progress.Supersede(fmt.Sprint("hash", i))
		progress.Supersede("recurring")
	}
	g.Expect(progress.Past).To(HaveLen(maxPast))
	g.Expect(progress.Past).NotTo(ContainElement("hash0"))
	g.Expect(progress.MayBePast("hash0")).To(BeTrue())
	g.Expect(progress.Past).To(ContainElement(fmt.Sprint("hash", maxPast+1)))
}
