package upgrade

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/presence"
	"capstan.dev/capstan/pkg/terminal"
)

// atV1 has an agent that is connected, one that is silent and one that is pinned, and an agentless cluster.
func atV1() installation {
	found := installation{settings: install.Settings{Image: "capstan:v1"}, hub: presence.Hub{Version: "v1.0.0"}, deployment: &appsv1.Deployment{}}
	found.deployment.Spec.Template.Spec.Containers = []corev1.Container{{Name: "hub", Image: "capstan:v1"}}
	for _, c := range []struct {
		name, reason string
		mode         capstanv1.Mode
	}{
		{"connected", capstanv1.ConnectedReason, capstanv1.ModePull}, {"silent", capstanv1.SilentReason, capstanv1.ModePull},
		{"pinned", capstanv1.ConnectedReason, capstanv1.ModePull}, {"agentless", capstanv1.ConnectedReason, capstanv1.ModeAgentless},
	} {
		found.agents.Items = append(found.agents.Items, capstanv1.ClusterAgent{Status: capstanv1.ClusterAgentStatus{
			ClusterName: c.name, Mode: c.mode, Conditions: []metav1.Condition{{Type: capstanv1.ReadyCondition, Reason: c.reason}},
		}})
	}
	found.configs.Items = []capstanv1.AgentConfig{{ObjectMeta: metav1.ObjectMeta{Name: "pinned"}, Spec: capstanv1.AgentConfigSpec{Image: "other"}}}
	return found
}

func TestDecide(t *testing.T) {
	v1, v2 := Release{Version: "v1.0.0"}, Release{Version: "v2.0.0", Image: "capstan:v2"}
	refusedFor := func(cause string) types.GomegaMatcher {
		return And(HaveField("Obstacles", ConsistOf(ContainSubstring(cause))), HaveField("UpToDate", false))
	}
	crd := func(labels map[string]string, adds ...string) func(*installation) {
		return func(i *installation) {
			i.crds = []install.InstalledCRD{{Live: &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Labels: labels}}, Adds: adds}}
		}
	}
	for name, c := range map[string]struct {
		edit func(*installation)
		to   Release
		want types.GomegaMatcher
	}{
		"the same release": {to: v1, want: And(HaveField("UpToDate", true), HaveField("To.Image", "capstan:v1"), HaveField("Agents", BeZero()))},
		"a later one":      {to: v2, want: And(HaveField("UpToDate", false), HaveField("Agents", Agents{Updated: 1, Waiting: 1, Pinned: 1}))},
		"no image for it":  {to: Release{Version: v2.Version}, want: And(HaveField("NeedsImage", true), HaveField("UpToDate", false))},
		"an earlier one":   {to: Release{Version: "v0.9.0", Image: "capstan:v0"}, want: refusedFor("has version v1.0.0")},
		"plain processes": {
			edit: func(i *installation) { i.deployment, i.settings.Image = nil, "" },
			to:   Release{Version: v2.Version}, want: And(HaveField("NeedsImage", false), HaveField("UpToDate", false)),
		},
		"an upgrade that stopped before the agents": {
			edit: func(i *installation) { i.settings.Image = "capstan:v0" },
			to:   v1, want: And(HaveField("To.Image", "capstan:v1"), HaveField("UpToDate", false), HaveField("Agents.Updated", 1)),
		},
		"a fleet that is pinned": {
			edit: func(i *installation) {
				i.configs.Items[0].Namespace, i.configs.Items[0].Name = "capstan-system", capstanv1.FleetAgentConfigName
			},
			to: v2, want: HaveField("Agents", Agents{Pinned: 3}),
		},
		"a Helm release": {
			edit: func(i *installation) { i.deployment.Annotations = map[string]string{helmReleaseAnnotation: "capstan"} },
			to:   v1, want: refusedFor("helm upgrade"),
		},
		"Sveltos's CRDs":    {edit: crd(nil, "v1.spec.a"), to: v2, want: refusedFor("take over from Sveltos")},
		"CRDs that are new": {edit: crd(map[string]string{"app.kubernetes.io/part-of": "capstan"}, "v1.spec.a"), to: v2, want: refusedFor("would lose the field v1.spec.a")},
	} {
		t.Run(name, func(t *testing.T) {
			g, found := NewWithT(t), atV1()
			if c.edit != nil {
				c.edit(&found)
			}
			plan := decide(found, c.to)
			g.Expect(plan).To(c.want)
			if plan.NeedsImage || len(plan.Obstacles) > 0 {
				g.Expect(plan.Apply(t.Context(), nil, 0, nil)).To(MatchError(HavePrefix("nothing was changed")))
			}
		})
	}
}

func TestAPlanAt80Columns(t *testing.T) {
	plan, page := decide(atV1(), Release{Version: "v2.0.0"}), &terminal.Page{Width: 80}
	plan.Update = []string{"ClusterRole capstan-hub"}
	plan.Write(page)
	NewWithT(t).Expect(page.String()).To(Equal(`HUB   VERSION  IMAGE
now   v1.0.0   capstan:v1
next  v2.0.0   to be given

To update
  ClusterRole capstan-hub

Agents
  1 to be updated in turn, once the hub works
  1 to be updated when connected and not paused
  1 pinned to another image by an AgentConfig

No add-on is redeployed. To go ahead:
  capstanctl upgrade apply --image IMAGE
`))
}
