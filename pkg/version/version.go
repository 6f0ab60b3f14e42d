// Package version says which build of Capstan is running.
package version

import "runtime/debug"

// stamped is set by the Makefile, through the linker.
var stamped string

// String returns the version that the Makefile stamped, or else the one that
// the go command recorded.
func String() string {
	if stamped != "" {
		return stamped
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
