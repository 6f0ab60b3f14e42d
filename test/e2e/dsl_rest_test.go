package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"capstan.dev/capstan/test/sandbox"
)

// allWritesFromNow is writesFromNow for the hub and every spoke.
func allWritesFromNow() func() sandbox.Requests {
	var readers []func() sandbox.Requests
	for _, member := range everyCluster() {
		readers = append(readers, member.writesFromNow())
	}
	return func() (all sandbox.Requests) {
		for _, read := range readers {
			all = append(all, read()...)
		}
		return all
	}
}

// awaitRest waits out the tail of the work that has just been reported, such as Events. It is for Serial specs.
func awaitRest() {
	GinkgoHelper()
	writes := allWritesFromNow()
	Eventually(func() sandbox.Requests {
		latest := writes()
		writes = allWritesFromNow()
		return latest
	}).WithPolling(500 * time.Millisecond).MustPassRepeatedly(5).Should(BeEmpty())
}

// renewWatches restarts programs, so that for ten minutes none of them reads in order to renew a watch. It is for Serial specs.
func renewWatches(members ...*cluster) {
	GinkgoHelper()
	for _, member := range members {
		member.restart()
	}
}
