package compatibility

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/test/compatibility/golden"
)

// The Local ledger and the annotations of the agent's Deployment are checked in their own packages, which alone know their types.
func TestGoldenSamplesOpenWhole(t *testing.T) {
	const dir, helm = "testdata/stored/", configv1.FeatureHelm
	profile := plan.Profile{Kind: configv1.ClusterProfileKind, Name: "web"}
	release := &inventory.Item{Release: &inventory.Release{Objects: inventory.Items{{Group: "apps", Kind: "Deployment", Namespace: "a", Name: "b"}: {}}}}

	for name, stored := range map[string]interface{ Check() error }{
		"plan":            golden.Stored[plan.Plan]{Dir: dir + "plan"},
		"objects":         golden.Stored[plan.Objects]{Dir: dir + "objects", Hashed: true},
		"release":         golden.Stored[plan.Release]{Dir: dir + "release", Hashed: true},
		"revision":        golden.Stored[render.Revision]{Dir: dir + "revision", Hashed: true},
		"cluster content": golden.Stored[render.ClusterContent]{Dir: dir + "cluster-content", Hashed: true},

		"report": golden.Stored[plan.Report]{
			Dir: dir + "report", Open: fromReport(plan.DecodeReport),
			Seed: plan.Report{Withdrawn: []string{"key"}, Features: []plan.FeatureReport{{
				Profile: profile, ID: helm, Status: configv1.FeatureProvisioned, Health: plan.Health{State: plan.Unhealthy},
				Drift: []configv1.ObjectDrift{{State: configv1.DriftRepaired, Time: metav1.Unix(1767323045, 0)}},
			}}},
		},
		"holdings": golden.Stored[plan.Holdings]{
			Dir: dir + "holdings", Open: fromReport(plan.DecodeHoldings),
			Seed: plan.Holdings{Features: []plan.Holding{{Profile: profile, ID: helm}}},
		},
		"predictions": golden.Stored[plan.Predictions]{
			Dir: dir + "predictions", Open: fromReport(plan.DecodePredictions),
			Seed: plan.Predictions{Features: []plan.Prediction{{Profile: profile, ID: helm, Changes: []plan.Change{{Action: configv1.UpgradeAction}}}}},
		},
		"inventory": golden.Stored[inventory.Inventory]{
			Dir: dir + "inventory", Open: inventory.Decode,
			Seed: inventory.Inventory{Records: map[inventory.Owner]*inventory.Record{
				{Profile: profile, Feature: helm}: {Items: inventory.Items{inventory.ReleaseID(plan.ReleaseName{Namespace: "a", Name: "b"}): release}},
			}},
		},
		"credential": golden.Stored[mailbox.Credential]{
			Dir: dir + "credential", Open: openCredential,
			Encode: func(c *mailbox.Credential) ([]byte, error) { return json.Marshal(c.Secret()) },
			Seed:   mailbox.Credential{HubURL: "https://hub.example.com", Mailbox: "mailbox", Token: "token"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if err := stored.Check(); err != nil {
				t.Error(err)
			}
		})
	}
}

func fromReport[T any](decode func(capstanv1.ReportSpec) (*T, error)) func([]byte) (*T, error) {
	return func(data []byte) (*T, error) { return decode(capstanv1.ReportSpec{Format: 1, Data: gzipped(data)}) }
}

func openCredential(data []byte) (*mailbox.Credential, error) {
	var secret corev1.Secret
	if err := json.Unmarshal(data, &secret); err != nil {
		return nil, err
	}
	credential, err := mailbox.ReadCredential(&secret)
	return &credential, err
}

// gzipped is not content.Compress, which would follow a change of format.
func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	// Writing to memory cannot fail.
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}
