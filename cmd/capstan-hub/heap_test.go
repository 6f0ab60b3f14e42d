package main

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestALargerHeapIsLetGrowLess(t *testing.T) {
	for live, percent := range map[uint64]int{0: 400, 10 << 20: 400, 48 << 20: 200, 96 << 20: 100, 320 << 20: 100, 640 << 20: 50, 1 << 30: 40} {
		NewWithT(t).Expect(growthPercent(live)).To(Equal(percent), "at %d bytes", live)
	}
}
