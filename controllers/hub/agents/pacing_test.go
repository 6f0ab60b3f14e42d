package agents

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/intstr"

	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
)

// membersOf reads words such as "old:bad:silent": what runs, what was offered, and a trait. All want "new".
func membersOf(words string) (members []*member) {
	for word := range strings.FieldsSeq(words) {
		parts := strings.Split(word+"::", ":")
		m := &member{cluster: &fleet.Cluster{Ready: parts[2] != "silent"}}
		m.wanted.Workload.Hash, m.reported.Workload.Running = "new", parts[0]
		if parts[1] != "" {
			m.offered = &plan.Workload{Hash: parts[1]}
		}
		switch parts[2] {
		case "paused":
			m.cluster.Paused = "paused"
		case "own":
			m.group = "own"
		}
		members = append(members, m)
	}
	return members
}

func TestPace(t *testing.T) {
	for name, test := range map[string]struct{ maxUpdate, members, offers string }{
		"one at a time":                     {"1", "old old old", "new - -"},
		"a percentage rounds up":            {"30%", "old old old old", "new new - -"},
		"an unfinished one keeps its place": {"1", "old old:new old", "- new -"},
		"also when it has gone silent":      {"1", "old old:new:silent", "- new"},
		"a finished one frees it":           {"1", "new:new old old", "new new -"},
		"silent and paused ones take none":  {"1", "old::silent old::paused old", "- - new"},
		"a fix goes to the broken first":    {"1", "old old:bad old", "- new -"},
		"undoing needs no place":            {"1", "new:bad new:bad old", "new new new"},
		"own settings hold up nobody else":  {"1", "old:new:own old old", "new new -"},
		"nothing is offered to the current": {"1", "new new", "- -"},
	} {
		t.Run(name, func(t *testing.T) {
			members := membersOf(test.members)
			pace(members, intstr.Parse(test.maxUpdate))
			var offers []string
			for _, m := range members {
				if m.offered == nil {
					offers = append(offers, "-")
				} else {
					offers = append(offers, m.offered.Hash)
				}
			}
			NewWithT(t).Expect(strings.Join(offers, " ")).To(Equal(test.offers))
		})
	}
}
