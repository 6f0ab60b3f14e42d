package fleet

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/test/property"
)

func TestDerivedNamesAreValidAndDistinct(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		labels, agents, summaries := property.Taken[string]{}, property.Taken[ClusterID]{}, property.Taken[[2]any]{}
		names := property.Names(t)
		for _, name := range names {
			labels.Claim(t, Fit(name, validation.LabelValueMaxLength), name, validation.IsValidLabelValue)
			for _, clusterType := range []configv1.ClusterType{configv1.ClusterTypeSveltos, configv1.ClusterTypeCapi} {
				cluster := ClusterID{Type: clusterType, Namespace: "fleet", Name: name}
				agents.Claim(t, cluster.AgentKey().Name, cluster, validation.IsDNS1123Subdomain)
				for _, other := range names {
					for _, profile := range []ProfileID{{Name: other}, {Namespace: "fleet", Name: other}} {
						summaries.Claim(t, SummaryKey(profile, cluster).Name, [2]any{profile, cluster}, validation.IsDNS1123Subdomain)
					}
				}
			}
		}
	})
}

func FuzzWindow(f *testing.F) {
	f.Add("0 22 * * 5", "0 6 * * MON", uint32(1_700_000_000))
	f.Add("CRON_TZ=Europe/Berlin 30 2 * * *", "@daily", uint32(1_711_843_200))
	f.Add("TZ=UTC", "0 0 30 2 *", uint32(0))
	f.Fuzz(func(t *testing.T, from, to string, seconds uint32) {
		g, now := NewWithT(t), time.Unix(int64(seconds), 0)
		spec := &libv1.ActiveWindow{From: from, To: to}
		if window, err := WindowAt(spec, now); err == nil {
			// A change that is not ahead would have the hub wake for it without end.
			g.Expect(window.NextChange()).To(BeTemporally(">", now))
			g.Expect(window.Opens).To(BeTemporally(">=", window.NextChange()))
			g.Expect(window.Closes).To(BeTemporally(">=", window.NextChange()))
		}
	})
}
