package report_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/pkg/preview"
	"capstan.dev/capstan/pkg/preview/report"
)

func written(g Gomega, plan *preview.Plan, options report.Options) (text, markdown string) {
	var t, m strings.Builder
	g.Expect(report.Text(&t, plan, options)).To(Succeed())
	g.Expect(report.Markdown(&m, plan, options)).To(Succeed())
	return t.String(), m.String()
}

func TestUsersTextStaysText(t *testing.T) {
	g := NewWithT(t)
	text, markdown := written(g, &preview.Plan{Profiles: []preview.ProfilePlan{{Name: "ClusterProfile/a", Groups: []preview.Group{{
		Clusters: []string{"n/a"},
		Outcome: preview.Outcome{
			Failures: []string{"`@all` <b>\n# \x1b[2Jgone"},
			Changes:  []preview.Change{{Action: preview.ActionUpdate, Object: "Role a\n```", Diff: " ````\n+</details>\r\n"}},
		},
	}}}}}, report.Options{})

	g.Expect(text + markdown).NotTo(Or(ContainSubstring("\x1b"), ContainSubstring("\r")))
	g.Expect(markdown).To(ContainSubstring("- **Error:** `` `@all` <b> # \\x1b[2Jgone ``\n"))
	g.Expect(markdown).To(ContainSubstring("`````diff\n# update Role a\\n```\n ````\n+</details>\\r\n`````\n"))
}

func TestALargePlanIsCutToFitAndSaysSo(t *testing.T) {
	g := NewWithT(t)
	group := preview.Group{Clusters: make([]string, 500)}
	for i := range 100 {
		group.Changes = append(group.Changes, preview.Change{
			Action: preview.ActionUpdate, Object: fmt.Sprint("ConfigMap ", i), Diff: strings.Repeat("+"+strings.Repeat("x", 70)+"\n", 100),
		})
	}
	group.Changes = append(group.Changes, preview.Change{Action: preview.ActionDelete, Object: "Service last"})
	profile := preview.ProfilePlan{Name: "ClusterProfile/first"}
	for range 12 {
		profile.Groups = append(profile.Groups, group)
	}
	plan := &preview.Plan{Profiles: []preview.ProfilePlan{profile, {Name: "ClusterProfile/last", Problem: "it is stuck"}}}

	text, markdown := written(g, plan, report.Options{})
	g.Expect(text).To(And(ContainSubstring("and 492 more"), ContainSubstring("60 more changes"), ContainSubstring("- Service last"), ContainSubstring("2 more groups of 1000 clusters")))
	g.Expect(len(markdown)).To(BeNumerically("<", 65_536))
	g.Expect(markdown).To(And(ContainSubstring("it is stuck"), ContainSubstring("does not fit in a comment")))
	g.Expect(strings.Count(markdown, "```") % 2).To(BeZero())

	text, markdown = written(g, plan, report.Options{Full: true})
	g.Expect([]string{text, markdown}).To(HaveEach(And(ContainSubstring("ConfigMap 99"), Not(ContainSubstring("--full")))))
}
