package chaos

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/test/chaos/checker"
	"capstan.dev/capstan/test/sandbox"
)

var sabotaging = flag.Bool("sabotage", false, "build broken hubs, and require that each is caught")

// sabotage is a small edit to the hub's source, made only in an overlay of the build.
type sabotage struct {
	name           string
	violates       checker.Invariant
	file, old, new string
}

var sabotages = []sabotage{
	{
		name: "an update is delivered without its content", violates: checker.NothingLost,
		file: "controllers/hub/delivery/compose.go",
		old:  "merged := *rendered",
		new: `merged := *rendered
		if published != nil && published.Hash != rendered.Hash {
			merged = plan.NewFeature(rendered.ID, rendered.Settings, nil)
		}`,
	},
	{
		name: "a new chart is frozen with the old values", violates: checker.NothingMixed,
		file: "controllers/hub/profile/revision.go",
		old:  "return render.Freeze(ctx, profile, reader, previous)",
		new: `profile = profile.DeepCopyObject().(configv1.AnyProfile)
		if charts := profile.GetSpec().HelmCharts; previous != nil && len(previous.Spec.HelmCharts) > 0 && len(charts) > 0 {
			charts[0].Values = previous.Spec.HelmCharts[0].Values
		}
		return render.Freeze(ctx, profile, reader, previous)`,
	},
	{
		name: "a Report is believed whichever content it is about", violates: checker.StatusTrue,
		file: "controllers/hub/summary/status.go",
		old:  "case delivered && reported.Hash == o.hash():",
		new:  `case reported.Status != "":`,
	},
	{
		name: "status is written though it has not changed", violates: checker.WritesCease,
		file: "controllers/hub/profile/controller.go",
		old:  "if equality.Semantic.DeepEqual(before, status) {",
		new: `if equality.Semantic.DeepEqual(before, status) {
			recheck, seen.err = time.Second, r.writeStatus(ctx, mem, profile, status)`,
	},
	{
		name: "a withdrawal leaves its add-ons", violates: checker.Converges,
		file: "controllers/hub/delivery/shares.go",
		old:  "spec.StopMatchingBehavior == configv1.LeavePolicies",
		new:  "true",
	},
}

// source returns the path of the sabotaged file, and what it is to hold.
func (s sabotage) source(g Gomega) (path, content string) {
	root, err := sandbox.RepositoryRoot()
	g.Expect(err).NotTo(HaveOccurred())
	path = filepath.Join(root, s.file)
	original, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(strings.Count(string(original), s.old)).To(Equal(1), "the sabotage %q needs %q once in %s", s.name, s.old, s.file)
	return path, strings.Replace(string(original), s.old, s.new, 1)
}

func (s sabotage) build(t *testing.T) (hubPath string) {
	t.Helper()
	g, dir := NewWithT(t), t.TempDir()
	path, content := s.source(g)
	replacement, overlay, hubPath := filepath.Join(dir, "sabotaged.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, sandbox.HubProgram)
	g.Expect(os.WriteFile(replacement, []byte(content), 0o600)).To(Succeed())
	g.Expect(os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace":{%q:%q}}`, path, replacement), 0o600)).To(Succeed())
	build := exec.CommandContext(t.Context(), "go", "build", "-overlay", overlay, "-ldflags=-s -w", "-o", hubPath, "capstan.dev/capstan/cmd/capstan-hub")
	output, err := build.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
	return hubPath
}

func TestSabotagesFitTheSource(t *testing.T) {
	for _, s := range sabotages {
		s.source(NewWithT(t))
	}
}

func TestSabotageIsCaught(t *testing.T) {
	if !*sabotaging {
		t.Skip(`it builds the hub five times; run "make chaos-sabotage"`)
	}
	rigs := &rigs{owner: t}
	for _, s := range sabotages {
		t.Run(s.name, func(t *testing.T) {
			hubPath := s.build(t)
			found := rigs.next(t).play(t, trial{seed: 1, ordeal: storm(14), patience: 25 * time.Second, quiet: 2 * time.Second, hubPath: hubPath, expected: s.violates}).violations
			i := slices.IndexFunc(found, func(v checker.Violation) bool { return v.Invariant == s.violates })
			NewWithT(t).Expect(i).To(BeNumerically(">=", 0), "nothing violates %q; there is only %v", s.violates, found)
			t.Log("Caught: ", found[i].Text)
		})
	}
}
