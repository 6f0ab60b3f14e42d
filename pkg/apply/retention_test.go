package apply

import (
	"testing"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
)

func TestFateOf(t *testing.T) {
	const (
		configMap = "apiVersion: v1, kind: ConfigMap"
		namespace = "apiVersion: v1, kind: Namespace"
		claim     = "apiVersion: v1, kind: PersistentVolumeClaim"
		crd       = "apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition"

		optIn  = "capstan.dev/deletion-policy: Delete"
		ofHelm = "meta.helm.sh/release-namespace: web, meta.helm.sh/release-name: frontend, "
	)
	ours, adopted, replaced := inventory.Item{UID: "live"}, inventory.Item{UID: "live", Adopted: true}, inventory.Item{UID: "earlier"}
	release := new(inventory.ReleaseID(plan.ReleaseName{Namespace: "web", Name: "frontend"}))

	for name, test := range map[string]struct {
		kind, labels, annotations string
		item                      inventory.Item
		release                   *inventory.ID
		want                      Fate
	}{
		"ours":                      {kind: configMap, item: ours, want: Delete},
		"made anew by someone":      {kind: configMap, item: replaced, want: Keep},
		"made anew, and opted in":   {kind: configMap, annotations: optIn, item: replaced, want: Keep},
		"created before a crash":    {kind: configMap, labels: "capstan.dev/managed: 'true'", want: Delete},
		"adopted":                   {kind: configMap, item: adopted, want: Keep},
		"adopted, and opted in":     {kind: configMap, annotations: optIn, item: adopted, want: Delete},
		"asking to be kept":         {kind: configMap, annotations: "capstan.dev/deletion-policy: Keep", item: ours, want: Keep},
		"with a misspelt policy":    {kind: configMap, annotations: "capstan.dev/deletion-policy: delete", item: ours, want: Keep},
		"a CRD":                     {kind: crd, item: ours, want: Keep},
		"a claim":                   {kind: claim, item: ours, want: Keep},
		"a volume":                  {kind: "apiVersion: v1, kind: PersistentVolume", item: ours, want: Keep},
		"a claim that opted in":     {kind: claim, annotations: optIn, item: ours, want: Delete},
		"a namespace":               {kind: namespace, item: ours, want: DeleteIfEmpty},
		"an adopted namespace":      {kind: namespace, item: adopted, want: Keep},
		"a namespace that opted in": {kind: namespace, annotations: optIn, item: ours, want: Delete},
		"of the release":            {kind: configMap, annotations: ofHelm, release: release, want: Delete},
		"now of another release":    {kind: configMap, annotations: "meta.helm.sh/release-name: other", item: ours, release: release, want: Keep},
		"kept by Helm's policy":     {kind: configMap, annotations: ofHelm + "helm.sh/resource-policy: ' Keep'", release: release, want: Keep},
		"Helm's policy, not Helm's": {kind: configMap, annotations: "helm.sh/resource-policy: keep", item: ours, want: Delete},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			live := parsed(g, test.kind+", metadata: {uid: live, labels: {"+test.labels+"}, annotations: {"+test.annotations+"}}")
			g.Expect(FateOf(live, test.item, test.release)).To(Equal(test.want))
		})
	}
}

func TestPredates(t *testing.T) {
	g := NewWithT(t)
	for metadata, want := range map[string]bool{
		"":                                      true,
		"labels: {capstan.dev/managed: 'true'}": true,
		"labels: {projectsveltos.io/reason: Resources}":                                                                                           true,
		"labels: {projectsveltos.io/reason: Resources}, annotations: {projectsveltos.io/owner-name: a}":                                           false,
		"labels: {projectsveltos.io/reason: Resources}, ownerReferences: [{apiVersion: config.projectsveltos.io/v1alpha1, kind: ClusterProfile}]": false,
		"labels: {projectsveltos.io/reason: Resources}, ownerReferences: [{apiVersion: example.com/v1, kind: Profile}]":                           true,
		"annotations: {capstan.dev/created-on-demand: 'true'}":                                                                                    false,
	} {
		g.Expect(Predates(parsed(g, "metadata: {"+metadata+"}"))).To(Equal(want), metadata)
	}
}
