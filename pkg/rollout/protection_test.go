package rollout

import (
	"testing"

	. "github.com/onsi/gomega"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
)

func protectedFleet(t *testing.T, spec string) *testFleet {
	f := newFleet(NewWithT(t), "ab", "removal: {protected: true}, "+spec)
	f.items = map[string][]string{"r1": {"cni", "csi"}, "less": {"cni"}, "more": {"cni", "csi", "mesh"}}
	return f
}

func (f *testFleet) confirm() {
	f.annotate(capstanv1.ConfirmRemovalAnnotation, Confirming(f.profile, f.last.Held.ID))
	f.step()
}

func TestDroppingAnItemNeedsItsOwnConfirmation(t *testing.T) {
	f := protectedFleet(t, "maxUpdate: 1")
	f.push("less")
	f.Expect(f.on("r1")).To(Equal("ab"))
	f.Expect(f.last.Held).To(And(HaveField("Items", []string{"csi"}), HaveField("Clusters", []string{"fleet/a", "fleet/b"})))

	f.confirm()
	f.finish()
	f.Expect(f.on("less")).To(Equal("ab"))

	f.push("r1")
	f.finish()
	f.push("less")
	f.Expect(f.in(Held)).To(Equal("ab"), "the old confirmation is still there")
}

func TestARollbackThatWouldUninstallIsHeld(t *testing.T) {
	f := protectedFleet(t, guarded)
	f.push("more")
	f.report(Broken, "a")
	f.Expect(f.on("more")).To(Equal("a"))
	f.Expect(f.last.Held).To(HaveField("Items", []string{"mesh"}))

	f.confirm()
	f.Expect(f.on("r1")).To(Equal("ab"))
}

func TestADropCannotSlipThrough(t *testing.T) {
	for name, detour := range map[string]func(*testFleet){
		"behind a revision that never applied": func(f *testFleet) {
			f.items["typo"] = f.items["r1"]
			f.push("typo")
			f.items["typo"] = nil
			f.report(Broken, "ab")
		},
		"behind a dry run": func(f *testFleet) {
			f.dryRun = true
			f.push("predicted")
			f.dryRun = false
		},
		"by deleting the summaries": func(f *testFleet) {
			f.push("less")
			f.members = nil
			f.join("a")
			f.join("b")
		},
	} {
		f := protectedFleet(t, "")
		detour(f)
		f.push("less")
		f.step()
		f.Expect(f.in(Held)).To(Equal("ab"), name)
	}
}
