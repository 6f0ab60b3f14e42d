package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"time"
)

const shutdownGrace = 30 * time.Second

// Process is a long-running program that can be ended and started again.
type Process struct {
	// Log gathers the output of every run.
	Log Log

	path string
	args []string
	home string
	// env is added to the environment that every program gets.
	env []string

	mu      sync.Mutex
	current *run
}

// run is one life of a Process.
type run struct {
	pid   int
	ended chan struct{}
	// result may be read once ended is closed.
	result error
}

// Start runs the program, unless it is running already.
func (p *Process) Start() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current != nil && p.current.alive() {
		return nil
	}
	output, err := os.OpenFile(p.Log.Path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()

	command := exec.Command(p.path, p.args...) //nolint:noctx // Kill and Stop end it, not a context.
	command.Dir, command.Env = p.home, append(environment(p.home), p.env...)
	command.Stdout, command.Stderr = output, output
	exited, err := startChild(command)
	if err != nil {
		return fmt.Errorf("starting %s: %w", filepath.Base(p.path), err)
	}
	started := &run{pid: command.Process.Pid, ended: make(chan struct{})}
	go func() {
		started.result = <-exited
		close(started.ended)
	}()
	p.current = started
	return nil
}

// Kill ends the program as a crash would, and returns once it is gone.
func (p *Process) Kill() {
	latest := p.latest()
	latest.signal(syscall.SIGKILL)
	<-latest.ended
}

// Stop asks the program to shut down, and reports whether it did so cleanly.
func (p *Process) Stop() error {
	latest := p.latest()
	latest.signal(syscall.SIGTERM)
	select {
	case <-latest.ended:
		return latest.result
	case <-time.After(shutdownGrace):
		p.Kill()
		return fmt.Errorf("%s was still running %s after SIGTERM", filepath.Base(p.path), shutdownGrace)
	}
}

// Check returns nil while the program runs, and otherwise its last words.
func (p *Process) Check() error {
	latest := p.latest()
	if latest.alive() {
		return nil
	}
	result := latest.result
	if result == nil {
		result = errors.New("exit status 0")
	}
	return fmt.Errorf("%s has ended: %w\n%s", filepath.Base(p.path), result, p.Log.Tail(tailLines))
}

func (p *Process) latest() *run {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.current
}

func (r *run) alive() bool {
	select {
	case <-r.ended:
		return false
	default:
		return true
	}
}

// signal reaches the program's own children too, as they share its process group.
func (r *run) signal(signal syscall.Signal) {
	if r.alive() {
		_ = syscall.Kill(-r.pid, signal) // It fails only if the program has just ended.
	}
}

// startChild starts a command that cannot outlive this process, and returns
// the channel that its result arrives on.
func startChild(command *exec.Cmd) (<-chan error, error) {
	command.SysProcAttr = childAttributes()
	started, exited := make(chan error), make(chan error, 1)
	go func() {
		// Linux sends the parent-death signal when the forking thread ends,
		// so that thread is kept for as long as the child lives.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := command.Start()
		started <- err
		if err == nil {
			exited <- command.Wait()
		}
	}()
	return exited, <-started
}
