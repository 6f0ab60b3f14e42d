package selection

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
)

func named(g Gomega, name, spec string, edits ...func(configv1.AnyProfile)) configv1.AnyProfile {
	profile := profileOf(g, "", spec)
	profile.SetName(name)
	for _, edit := range edits {
		edit(profile)
	}
	return profile
}

func deleted(profile configv1.AnyProfile) { profile.SetDeletionTimestamp(new(metav1.Now())) }

func paused(profile configv1.AnyProfile) {
	profile.SetAnnotations(map[string]string{configv1.ProfilePausedAnnotation: ""})
}

// verdicts are those on a cluster that lacks the profile, and on one that has it.
type verdicts [2]Verdict

var (
	brought = verdicts{Wanted, Wanted}
	left    = verdicts{Undecided, Wanted}
	taken   = verdicts{Unwanted, Unwanted}
)

func verdictsOf(catalog *Catalog, profile configv1.AnyProfile) verdicts {
	judge := catalog.Judging(profile)
	return verdicts{judge(edgeCluster(), nil), judge(edgeCluster(), &configv1.ClusterSummary{})}
}

func TestPrerequisitesFollowTheirDependants(t *testing.T) {
	g := NewWithT(t)
	const here = "clusterSelector: env=prod, "
	type profiles = []configv1.AnyProfile
	mesh := named(g, "mesh", here+"dependsOn: [cni]")
	for name, test := range map[string]struct {
		others profiles
		rules  Rules
		want   verdicts
	}{
		"no dependant":            {want: taken},
		"a dependant":             {others: profiles{mesh}, want: brought},
		"a dependant's dependant": {others: profiles{named(g, "mesh", "dependsOn: [cni]"), named(g, "app", here+"dependsOn: [mesh]")}, want: brought},
		"one elsewhere":           {others: profiles{named(g, "mesh", "clusterSelector: env=dev, dependsOn: [cni]")}, want: taken},
		"switched off":            {others: profiles{mesh}, rules: Rules{ManualDependencies: true}, want: taken},
		"one that is deleted":     {others: profiles{named(g, "mesh", here+"dependsOn: [cni]", deleted)}, want: taken},
		"a tenant's":              {others: profiles{profileOf(g, "fleet", here+"dependsOn: [cni]")}, want: taken},
		"a dry run":               {others: profiles{named(g, "mesh", here+"syncMode: DryRun, dependsOn: [cni]")}, want: left},
		"by way of a dry run":     {others: profiles{named(g, "mesh", "syncMode: DryRun, dependsOn: [cni]"), named(g, "app", here+"dependsOn: [mesh]")}, want: left},
		"a paused one":            {others: profiles{named(g, "mesh", here+"dependsOn: [cni]", paused)}, want: left},
		"one with a bad selector": {others: profiles{named(g, "mesh", "clusterSelector: {matchLabel: {}}, dependsOn: [cni]")}, want: left},
		"a stalled one":           {others: profiles{mesh}, rules: Rules{Stalled: func(p configv1.AnyProfile) bool { return p == mesh }}, want: left},
		"a cycle that wants none": {others: profiles{named(g, "a", "dependsOn: [cni, b]"), named(g, "b", "dependsOn: [a]")}, want: taken},
		"a cycle that wants it":   {others: profiles{named(g, "a", "dependsOn: [cni, b]"), named(g, "b", here+"dependsOn: [a]")}, want: brought},
	} {
		cni := named(g, "cni", "")
		g.Expect(verdictsOf(NewCatalog(append(test.others, cni), nil, test.rules), cni)).To(Equal(test.want), name)
	}
}

func TestSetsOrderNoRemovalUntilTheyHavePicked(t *testing.T) {
	g := NewWithT(t)
	edge := []corev1.ObjectReference{edgeCluster().ID.Reference()}
	set := func(status libv1.SetStatus) []libv1.AnySet {
		return []libv1.AnySet{&libv1.ClusterSet{ObjectMeta: metav1.ObjectMeta{Name: "primary"}, Status: status}}
	}
	for name, test := range map[string]struct {
		sets  []libv1.AnySet
		want  verdicts
		doubt string
	}{
		"picked":        {set(libv1.SetStatus{SelectedClusterRefs: edge}), brought, ""},
		"not picked":    {set(libv1.SetStatus{MatchingClusterRefs: edge}), taken, ""},
		"not evaluated": {set(libv1.SetStatus{ObservedGeneration: -1}), left, "has not picked"},
		"invalid":       {set(libv1.SetStatus{Conditions: []metav1.Condition{{Type: configv1.ReadyCondition, Reason: configv1.InvalidSpecReason}}}), left, "is invalid"},
		"missing":       {nil, left, "ClusterSet primary does not exist"},
		"a tenant's namesake": {
			[]libv1.AnySet{&libv1.Set{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: "primary"}, Status: libv1.SetStatus{SelectedClusterRefs: edge}}},
			left, "does not exist",
		},
	} {
		profile := named(g, "db", "setRefs: [primary]")
		catalog := NewCatalog(nil, test.sets, Rules{})
		g.Expect(verdictsOf(catalog, profile)).To(Equal(test.want), name)
		if test.doubt == "" {
			g.Expect(catalog.CheckSets(profile)).To(Succeed(), name)
		} else {
			g.Expect(catalog.CheckSets(profile)).To(MatchError(ContainSubstring(test.doubt)), name)
		}
	}
}

func TestAnEmptiedClusterIsKeptByNoDoubt(t *testing.T) {
	g, cluster := NewWithT(t), edgeCluster()
	cluster.Object.SetAnnotations(map[string]string{capstanv1.WithdrawAllAnnotation: ""})
	g.Expect(NewCatalog(nil, nil, Rules{}).Judge(named(g, "db", "setRefs: [absent]"), cluster, &configv1.ClusterSummary{})).To(Equal(Unwanted))
}

func TestAPausedProfileNeitherComesNorGoes(t *testing.T) {
	g, catalog := NewWithT(t), NewCatalog(nil, nil, Rules{})
	g.Expect(verdictsOf(catalog, named(g, "cni", "clusterSelector: env=prod", paused))).To(Equal(left))
	g.Expect(verdictsOf(catalog, named(g, "cni", "clusterSelector: env=dev", paused))).To(Equal(verdicts{Unwanted, Held}))
	g.Expect(verdictsOf(catalog, named(g, "cni", "clusterSelector: env=prod", paused, deleted))).To(Equal(verdicts{Unwanted, Held}))
}

func TestAMemoFollowsEachStoredVersion(t *testing.T) {
	g, rules := NewWithT(t), Rules{Memo: NewMemo()}
	stored := func(version, spec string) verdicts {
		profile := named(g, "cni", spec, func(p configv1.AnyProfile) { p.SetResourceVersion(version) })
		return verdictsOf(NewCatalog(nil, nil, rules), profile)
	}
	g.Expect(stored("1", "clusterSelector: env=prod")).To(Equal(brought))
	g.Expect(stored("2", "clusterSelector: env=dev")).To(Equal(taken))
	g.Expect(stored("1", "")).To(Equal(brought), "a version is parsed once")
}

func TestBadPrerequisitesAreNamed(t *testing.T) {
	g := NewWithT(t)
	catalog := NewCatalog([]configv1.AnyProfile{
		named(g, "base", ""), named(g, "left", "dependsOn: [base]"), named(g, "right", "dependsOn: [base]"),
		named(g, "a", "dependsOn: [b]"), named(g, "b", "dependsOn: [a]"), named(g, "orphan", "dependsOn: [gone]"),
	}, nil, Rules{})
	g.Expect(catalog.CheckPrerequisites(named(g, "app", "dependsOn: [left, right]"))).To(Succeed())
	for dependsOn, want := range map[string]string{
		"app":       "cycle: app -> app",
		"left, a":   "cycle: app -> a -> b -> a",
		"orphan, a": "ClusterProfile/gone, which does not exist: app -> orphan -> gone",
	} {
		g.Expect(catalog.CheckPrerequisites(named(g, "app", "dependsOn: ["+dependsOn+"]"))).To(MatchError(HaveSuffix(want)))
	}
}
