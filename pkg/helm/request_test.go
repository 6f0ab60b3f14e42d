package helm

import (
	"testing"

	. "github.com/onsi/gomega"
	"helm.sh/helm/v3/pkg/release"
)

func TestFormerSecrets(t *testing.T) {
	request := Request{Release: webRelease(`{"db": {"password": "new-secret", "host": "new-host"}, "same": "unchanged"}`)}
	request.Confidential = []string{"new-secret"}
	request.base = &release.Release{Config: map[string]any{
		"db": map[string]any{"password": "old-secret", "host": "old-host"}, "same": "unchanged", "dropped": map[string]any{"token": "old-token"},
	}}
	NewWithT(t).Expect(request.formerSecrets()).To(ConsistOf("old-secret", "old-token"))
}

func TestReusedValuesSettle(t *testing.T) {
	g := NewWithT(t)
	request := Request{Release: webRelease(`{"gone": null, "b": 2}`), Archive: archiveOf("", nil)}
	request.Options.ResetThenReuseValues = true
	request.base = &release.Release{Config: map[string]any{"gone": "here", "a": 1.0}}

	wanted, values, err := request.load()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(withoutNulls(values)).To(Equal(map[string]any{"a": 1.0, "b": 2.0}))

	request.base = &release.Release{Chart: wanted, Config: values}
	wanted, values, err = request.load()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(madeFrom(request.base, wanted, values, true)).To(BeTrue())
}
