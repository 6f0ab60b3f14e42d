package plan

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
)

// continued returns a Plan after more writes by one hub process.
func continued(p Plan, writer string, writes int) Plan {
	for range writes {
		p.Sequence++
		p.WrittenBy(writer)
	}
	return p
}

func TestFollows(t *testing.T) {
	backup := continued(Plan{Epoch: "e"}, "first", 3)
	seen := continued(backup, "first", 2)
	confirmed := continued(backup, "restored", 1)
	confirmed.Steering.ConfirmedAt = 1
	longAfter := seen
	for i := range 2 * maxLineage {
		longAfter = continued(longAfter, fmt.Sprint(i), 1)
	}

	for name, test := range map[string]struct {
		next Plan
		want bool
	}{
		"the same Plan":          {seen, true},
		"a later one":            {continued(seen, "first", 5), true},
		"one of a restarted hub": {continued(seen, "second", 1), true},
		"one after more restarts than it remembers": {longAfter, true},
		"one of a new hub":                          {continued(Plan{Epoch: "other"}, "new", 1), true},
		"a backup":                                  {backup, false},
		"a backup that has counted on":              {continued(backup, "restored", 10), false},
		"a backup that is confirmed":                {confirmed, true},
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(test.next.Follows(seen.Position())).To(Equal(test.want)) })
	}

	g := NewWithT(t)
	g.Expect(longAfter.Lineage).To(HaveLen(maxLineage))
	later, again := continued(confirmed, "restored", 3), continued(confirmed, "again", 9)
	g.Expect(again.Follows(later.Position())).To(BeFalse(), "one confirmation covers one restore")
}
