package helm

import (
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"
)

func TestHistoryStates(t *testing.T) {
	abandonedBefore := time.Now()
	// Each word is a revision's status. It is someone else's and recent unless marked otherwise.
	for statuses, want := range map[string]struct {
		state   state
		running int
	}{
		"":                              {absent, 0},
		"superseded deployed":           {deployed, 2},
		"deployed uninstalled":          {absent, 0},
		"failed failed":                 {absent, 0},
		"uninstalled failed":            {absent, 0},
		"superseded uninstalled failed": {absent, 0},
		"deployed failed":               {failed, 1},
		"superseded failed":             {failed, 0},
		"superseded":                    {failed, 0},
		"pending-install":               {busy, 0},
		"deployed pending-rollback":     {busy, 1},
		"pending-install:ours":          {interrupted, 0},
		"deployed pending-upgrade:ours": {interrupted, 1},
		"deployed pending-upgrade:old":  {interrupted, 1},
		"deployed pending-upgrade:copy": {busy, 1},
		"deployed uninstalling":         {interrupted, 0},
	} {
		t.Run(statuses, func(t *testing.T) {
			var revisions history
			for i, word := range strings.Fields(statuses) {
				status, mark, _ := strings.Cut(word, ":")
				revision := &release.Release{Version: i + 1, Info: &release.Info{
					Status: release.Status(status), LastDeployed: helmtime.Time{Time: abandonedBefore.Add(time.Second)},
				}}
				switch mark {
				case "ours":
					revision.Labels = map[string]string{revisionLabel: strconv.Itoa(i + 1)}
				case "copy": // The helm command carries labels over from the revision before.
					revision.Labels = map[string]string{revisionLabel: strconv.Itoa(i)}
				case "old":
					revision.Info.LastDeployed.Time = abandonedBefore.Add(-time.Second)
				}
				revisions = append(revisions, revision)
			}

			g := NewWithT(t)
			g.Expect(revisions.state(abandonedBefore)).To(Equal(want.state))
			if want.running == 0 {
				g.Expect(revisions.running()).To(BeNil())
			} else {
				g.Expect(revisions.running()).To(HaveField("Version", want.running))
			}
		})
	}
}

func TestFailedInstallsAreCountedBeyondTheHistory(t *testing.T) {
	for statuses, want := range map[string]int{
		"": 0, "7:uninstalled": 0, "6:deployed 7:failed": 0, "6:failed 7:failed": 7, "5:uninstalled 6:failed 7:failed": 2,
	} {
		var revisions history
		for word := range strings.FieldsSeq(statuses) {
			revisions = append(revisions, &release.Release{Version: int(word[0] - '0'), Info: &release.Info{Status: release.Status(word[2:])}})
		}
		NewWithT(t).Expect(revisions.failedInstalls()).To(Equal(want), statuses)
	}
}

func TestMadeFrom(t *testing.T) {
	web := func() *chart.Chart {
		return &chart.Chart{
			Metadata:  &chart.Metadata{Name: "web", Version: "1.0.0"},
			Templates: []*chart.File{{Name: "a", Data: []byte("a")}, {Name: "b", Data: []byte("b")}},
		}
	}
	for name, test := range map[string]struct {
		edit func(*release.Release)
		want bool
	}{
		"the same":             {func(*release.Release) {}, true},
		"a number as an int":   {func(r *release.Release) { r.Config["replicas"] = 2 }, true},
		"templates reordered":  {func(r *release.Release) { f := r.Chart.Templates; f[0], f[1] = f[1], f[0] }, true},
		"another value":        {func(r *release.Release) { r.Config["replicas"] = "2" }, false},
		"no values":            {func(r *release.Release) { r.Config = nil }, false},
		"another chart":        {func(r *release.Release) { r.Chart.Metadata.Name = "other" }, false},
		"another version":      {func(r *release.Release) { r.Chart.Metadata.Version = "1.0.1" }, false},
		"an edited template":   {func(r *release.Release) { r.Chart.Templates[0].Data = nil }, false},
		"other defaults":       {func(r *release.Release) { r.Chart.Values = map[string]any{"a": 1} }, false},
		"a template fewer":     {func(r *release.Release) { r.Chart.Templates = r.Chart.Templates[:1] }, false},
		"no chart in a record": {func(r *release.Release) { r.Chart = nil }, false},
	} {
		t.Run(name, func(t *testing.T) {
			revision := &release.Release{Chart: web(), Config: map[string]any{"replicas": 2.0}}
			test.edit(revision)
			NewWithT(t).Expect(madeFrom(revision, web(), map[string]any{"replicas": 2.0}, false)).To(Equal(test.want))
		})
	}
	NewWithT(t).Expect(madeFrom(&release.Release{Chart: web()}, web(), map[string]any{}, false)).To(BeTrue(), "Helm stores empty values as none")
}
