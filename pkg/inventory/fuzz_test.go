package inventory

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
)

// Whatever Decode accepts can be searched, and stored again without loss.
func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"records": {"ClusterProfile/web/Helm": {"items": {"helm:/release/web/web": {"release": {"apiSet": "a", "objects": {"apps/Deployment/web/web": {}}}}}},
		"Profile/web/Resources": {"items": {"/Namespace//web": {"position": 1}, "rbac/Role/web/a/b": {}}}}, "apiSets": {"a": ["v1"], "b": []}}`))
	f.Add([]byte(`{"records": {"a/b/Helm": {"items": {"helm:/release/a/b": null}}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		inv, err := Decode(data)
		if err != nil {
			return
		}
		g := NewWithT(t)
		inv.Compact()
		for owner := range inv.Records {
			for _, id := range inv.Items(owner).InOrder() {
				g.Expect(inv.Holdings(id)).To(ContainElement(HaveField("Owner", owner)))
				g.Expect(inv.Occupies(id.Namespace)).To(BeTrue())
			}
		}
		stored, err := json.Marshal(inv)
		g.Expect(err).NotTo(HaveOccurred())
		again, err := Decode(stored)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(again.Records).To(HaveLen(len(inv.Records)))
		for owner := range inv.Records {
			g.Expect(again.Items(owner).InOrder()).To(Equal(inv.Items(owner).InOrder()))
		}
	})
}
