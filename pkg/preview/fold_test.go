package preview

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/pkg/fleet"
)

func TestFold(t *testing.T) {
	for name, test := range map[string]struct {
		// diffs is keyed by cluster.
		diffs map[string]string
		want  []string
	}{
		"equal diffs":     {map[string]string{"n/a": "+x: 1", "n/b": "+x: 1", "n/c": "+x: 2"}, []string{"[n/a n/b] +x: 1", "[n/c] +x: 2"}},
		"their own names": {map[string]string{"n/e-1": "+h: e-1.com", "n/e-10": "+h: e-10.com"}, []string{"[n/e-1 n/e-10] +h: <cluster>.com"}},
		"their own namespaces": {map[string]string{"p/a": "+h: a.p", "q/b": "+h: b.q"},
			[]string{"[p/a q/b] +h: <cluster>.<cluster-namespace>"}},
		"a namespace that all share":  {map[string]string{"n/a": "+h: a.n", "n/b": "+h: b.n"}, []string{"[n/a n/b] +h: <cluster>.n"}},
		"a name that is also a value": {map[string]string{"n/prod": "+env: prod", "n/b": "+env: prod"}, []string{"[n/b n/prod] +env: prod"}},
		"another's name":              {map[string]string{"n/a": "+peer: b", "n/b": "+peer: a"}, []string{"[n/a] +peer: b", "[n/b] +peer: a"}},
		"a name inside a word":        {map[string]string{"n/e-1": "+h: e-10", "n/e-2": "+h: e-20"}, []string{"[n/e-1] +h: e-10", "[n/e-2] +h: e-20"}},
		"a name that is also in the text": {map[string]string{"n/dev": "+h: dev.example.dev", "n/staging": "+h: staging.example.dev", "n/x": "+h: x.example.org"},
			[]string{"[n/dev n/staging] +h: <cluster>.example.dev", "[n/x] +h: x.example.org"}},
		"a namespace that is also in the text": {map[string]string{"dev/a": "+h: a.dev.dev", "q/b": "+h: b.q.dev", "r/c": "+h: c.r.dev"},
			[]string{"[dev/a q/b r/c] +h: <cluster>.<cluster-namespace>.dev"}},
		"a lone cluster": {map[string]string{"n/a": "+h: a"}, []string{"[n/a] +h: a"}},
		"other values around the change": {map[string]string{"n/a": "@@ -1 +1 @@\n zone: eu\n+x: 1", "n/b": "@@ -2 +2 @@\n zone: us\n+x: 1"},
			[]string{"[n/a n/b] @@ -1 +1 @@\n zone: eu\n+x: 1n/a"}},
		"another item of a list": {map[string]string{"n/a": " - name: p\n+x: 1", "n/b": " - name: q\n+x: 1"},
			[]string{"[n/a]  - name: p\n+x: 1", "[n/b]  - name: q\n+x: 1"}},
	} {
		t.Run(name, func(t *testing.T) {
			outcomes := map[fleet.ClusterID]Outcome{}
			for cluster, diff := range test.diffs {
				namespace, name, _ := strings.Cut(cluster, "/")
				outcomes[fleet.ClusterID{Namespace: namespace, Name: name}] = Outcome{Effect: EffectChange, Changes: []Change{{Diff: diff}}}
			}
			var got []string
			for _, group := range fold(outcomes) {
				got = append(got, fmt.Sprintf("%v %s%s", group.Clusters, group.Changes[0].Diff, group.ContextFrom))
			}
			NewWithT(t).Expect(got).To(Equal(test.want))
		})
	}
}

func TestDeletionsFoldWhateverTheObjectsHeld(t *testing.T) {
	deleting := func(held string) Outcome {
		return Outcome{Effect: EffectLoss, Changes: []Change{{Action: ActionDelete, Object: "same", Diff: "-a: 1"}, {Action: ActionDelete, Object: "own", Diff: held}}}
	}
	NewWithT(t).Expect(fold(map[fleet.ClusterID]Outcome{{Namespace: "n", Name: "p"}: deleting("-zone: eu"), {Namespace: "n", Name: "q"}: deleting("-zone: us")})).
		To(Equal([]Group{{Clusters: []string{"n/p", "n/q"}, Outcome: deleting("")}}))
}
