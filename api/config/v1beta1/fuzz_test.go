package v1beta1_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// Any JSON decodes, never selects every cluster by being empty, and means the same once it has been stored.
func FuzzClusterSelector(f *testing.F) {
	for _, seed := range []string{
		`"env in (a, b), !skip"`, `" "`, `null`, `{}`, `[1]`, `{"matchLabel": {"a": "b"}}`, `{"matchLabels": {"a": 1}}`,
		`{"matchLabels": {"a": "b"}, "matchExpressions": [{"key": "c", "operator": "NotIn", "values": ["d"]}]}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if !json.Valid(data) {
			return
		}
		g := NewWithT(t)
		var given, stored configv1.ClusterSelector
		g.Expect(json.Unmarshal(data, &given)).To(Succeed())
		encoded, err := json.Marshal(given)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(json.Unmarshal(encoded, &stored)).To(Succeed())

		selector, err := given.Parse()
		again, againErr := stored.Parse()
		if g.Expect(againErr == nil).To(Equal(err == nil)); err == nil {
			g.Expect(selector.Empty()).To(BeFalse())
			requirements, _ := selector.Requirements()
			storedRequirements, _ := again.Requirements()
			g.Expect(storedRequirements).To(ConsistOf(requirements))
		}
	})
}
