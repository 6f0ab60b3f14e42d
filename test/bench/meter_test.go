package bench

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"capstan.dev/capstan/pkg/task"
	"capstan.dev/capstan/test/sandbox"
)

// meter measures phases of work.
type meter struct {
	programs []programs
	servers  []servers
	// profilers profile each phase, if -profiles is given.
	profilers []profiler
	// aftermath is how long after its end a phase's CPU time and requests still count.
	aftermath time.Duration
}

// programs are processes that are reported as one, such as "agents".
type programs struct {
	name      string
	processes []*sandbox.Process
}

// servers are API servers whose requests are reported as one, such as "spokes".
type servers struct {
	name     string
	clusters []*sandbox.Cluster
}

// phase is what a piece of work took.
type phase struct {
	name string
	wall time.Duration
	// ownCPU is that of the benchmark itself, which includes the floor's.
	ownCPU time.Duration
	// usage is by the name of programs: the CPU time of all, and the memory of the largest.
	usage map[string]sandbox.Usage
	// requests are by the name of servers.
	requests map[string]requests
}

// measure runs work. Reading an API server's metrics costs it CPU time, so that is done outside all else.
func (m meter) measure(ctx context.Context, name string, work func() error) (_ phase, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
	}()
	servedBefore, err := m.served(ctx)
	if err != nil {
		return phase{}, err
	}
	for _, group := range m.programs {
		for _, process := range group.processes {
			if err := process.ResetPeak(); err != nil {
				return phase{}, err
			}
		}
	}
	usedBefore, err := m.used()
	if err != nil {
		return phase{}, err
	}
	finishProfiles := startProfiles(ctx, name, m.profilers)

	start, cpuBefore := time.Now(), ownCPU()
	if err := work(); err != nil {
		return phase{}, err
	}
	measured := phase{name: name, wall: time.Since(start), ownCPU: ownCPU() - cpuBefore}
	task.Pause(ctx, m.aftermath)

	if measured.usage, err = m.used(); err != nil {
		return phase{}, err
	}
	for group, usage := range measured.usage {
		usage.CPU -= usedBefore[group].CPU
		measured.usage[group] = usage
	}
	if err := finishProfiles(); err != nil {
		return phase{}, err
	}
	if measured.requests, err = m.served(ctx); err != nil {
		return phase{}, err
	}
	for group, served := range measured.requests {
		measured.requests[group] = served.since(servedBefore[group])
	}
	return measured, nil
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a wrong argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func (m meter) used() (map[string]sandbox.Usage, error) {
	used := map[string]sandbox.Usage{}
	for _, group := range m.programs {
		var all sandbox.Usage
		for _, process := range group.processes {
			one, err := process.Usage()
			if err != nil {
				return nil, fmt.Errorf("measuring %s: %w", group.name, err)
			}
			all.CPU += one.CPU
			all.Resident, all.Peak, all.Private = max(all.Resident, one.Resident), max(all.Peak, one.Peak), max(all.Private, one.Private)
		}
		used[group.name] = all
	}
	return used, nil
}

func (m meter) served(ctx context.Context) (_ map[string]requests, err error) {
	served := map[string]requests{}
	for _, group := range m.servers {
		if served[group.name], err = requestsServed(ctx, group.clusters...); err != nil {
			return nil, err
		}
	}
	return served, nil
}
