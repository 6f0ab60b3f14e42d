package version

import "testing"

func TestIsNewer(t *testing.T) {
	ascending := []string{"v0.9.0", "v0.10.0-rc.1", "v0.10.0", "v0.10.0-2-g0a1b2c3", "v0.10.0-11-gffffff0-dirty", "v1.0.0"}
	for i, build := range ascending {
		for j, other := range ascending {
			if IsNewer(build, other) != (i > j) {
				t.Errorf("IsNewer(%s, %s) should be %v", build, other, i > j)
			}
		}
		for _, untagged := range []string{"", "(devel)", "0a1b2c3", "1234567-dirty"} {
			if IsNewer(build, untagged) || IsNewer(untagged, build) {
				t.Errorf("%s and %q should have no order", build, untagged)
			}
		}
	}
}
