package fleet

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
)

func TestActiveWindow(t *testing.T) {
	fridayNoon := time.Date(2030, time.January, 4, 12, 0, 0, 0, time.UTC)
	for name, test := range map[string]struct {
		from, to        string
		paused, problem string
	}{
		"before the weekend":   {from: "0 22 * * 5", to: "0 6 * * 1", paused: "until 2030-01-04T22:00:00Z"},
		"in office hours":      {from: "0 9 * * *", to: "0 17 * * *"},
		"the moment it opens":  {from: "0 12 * * *", to: "0 13 * * *"},
		"the moment it closes": {from: "0 11 * * *", to: "0 12 * * *", paused: "until 2030-01-05T11:00:00Z"},
		"in another zone":      {from: "CRON_TZ=Asia/Tokyo 0 9 * * *", to: "CRON_TZ=Asia/Tokyo 0 17 * * *", paused: "until 2030-01-05T00:00:00Z"},
		"not a schedule":       {from: "noon", to: "0 17 * * *", problem: "spec.activeWindow.from"},
		"a zone alone":         {from: "0 9 * * *", to: "CRON_TZ=UTC", problem: "spec.activeWindow.to"},
		"a day that never is":  {from: "0 0 30 2 *", to: "0 17 * * *", problem: "never comes"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			cluster := NewCluster(&libv1.SveltosCluster{Spec: libv1.SveltosClusterSpec{ActiveWindow: &libv1.ActiveWindow{From: test.from, To: test.to}}}, nil, fridayNoon)
			g.Expect(cluster.Frozen()).To(Equal(test.paused+test.problem != ""))
			g.Expect(cluster.Paused).To(ContainSubstring(test.paused))
			if test.problem != "" {
				g.Expect(cluster.Problem.Message).To(ContainSubstring(test.problem))
			}
		})
	}
}

func TestVersionLabel(t *testing.T) {
	for reported, want := range map[string]string{
		"v1.32.6": "v1.32.6", "v1.32.6+k3s1": "v1.32.6", "v1.31.2-eks-7f9249a": "v1.31.2", "production": "", "v0.0.0-master": "", "": "",
	} {
		NewWithT(t).Expect(VersionLabel(reported)).To(Equal(want), reported)
	}
}
