package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/prometheus/procfs"
)

// clockTick is the unit of CPU time in /proc, on every Linux port of Go.
const clockTick = 10 * time.Millisecond

// Usage is what a program takes of the machine, together with its children. Only Linux tells.
type Usage struct {
	CPU time.Duration
	// Resident and Peak are in bytes. They include the pages of the executable that have been read; Private does not.
	Resident, Peak, Private uint64
}

// Usage returns the CPU time of the program's current run, and its peak memory since ResetPeak.
func (p *Process) Usage() (Usage, error) {
	return usageOf(p.latest().pid)
}

// ResetPeak has the peak start again from what is resident now.
func (p *Process) ResetPeak() error {
	const resetPeak = "5"
	return os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", p.latest().pid), []byte(resetPeak), 0)
}

func usageOf(pid int) (Usage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return Usage{}, err
	}
	stat, err := process.Stat()
	if err != nil {
		return Usage{}, err
	}
	status, err := process.NewStatus()
	if err != nil {
		return Usage{}, err
	}
	usage := Usage{
		CPU:      time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * clockTick,
		Resident: status.VmRSS, Peak: status.VmHWM, Private: status.RssAnon,
	}
	children, err := childrenOf(pid)
	if err != nil {
		return Usage{}, err
	}
	for _, child := range children {
		more, err := usageOf(child)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Usage{}, err
		}
		usage.CPU += more.CPU
		usage.Resident += more.Resident
		usage.Peak += more.Peak
		usage.Private += more.Private
	}
	return usage, nil
}

func childrenOf(pid int) ([]int, error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	var children []int
	for _, process := range all {
		// One that cannot be read has just ended.
		if stat, err := process.Stat(); err == nil && stat.PPID == pid {
			children = append(children, process.PID)
		}
	}
	return children, nil
}
