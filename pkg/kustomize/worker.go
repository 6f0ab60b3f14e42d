package kustomize

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
)

// workerFlag is a flag, and not a variable of the environment, so that a program
// which forgot ServeIfWorker refuses it instead of running twice.
const workerFlag = "--kustomize-worker"

// result is the worker's answer to a Request.
type result struct {
	YAML    []byte
	Failure string
	// Tainted means that the build changed Kustomize's global state, so the worker must not be used again.
	Tainted bool
}

// worker is the parent's end of a worker process.
type worker struct {
	process *exec.Cmd
	// stdin stays open for as long as the worker is to live.
	stdin    io.Closer
	requests *gob.Encoder
	answers  *gob.Decoder
}

func startWorker() (*worker, error) {
	if isWorker() {
		return nil, errors.New("the program does not call ServeIfWorker first")
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// Standard error is dropped, since Kustomize prints its input there.
	process := exec.Command(executable, workerFlag) //nolint:gosec,noctx // Our own executable, which outlives any one build.
	// With no PATH, Kustomize cannot run git. A nil Env would inherit ours.
	process.Env = []string{}
	stdin, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	return &worker{process: process, stdin: stdin, requests: gob.NewEncoder(stdin), answers: gob.NewDecoder(stdout)}, nil
}

// exchange also says whether the worker accepted the request. Only then can the input be to blame for an error.
func (w *worker) exchange(request Request) (outcome result, accepted bool, err error) {
	if err := w.requests.Encode(request); err != nil {
		return result{}, false, err
	}
	if err := w.answers.Decode(&accepted); err != nil {
		return result{}, false, err
	}
	err = w.answers.Decode(&outcome)
	return outcome, true, err
}

func (w *worker) kill() {
	_ = w.process.Process.Kill() // It may have ended already.
}

func (w *worker) stop() (exitCode int) {
	w.kill()
	_ = w.process.Wait() // The exit code says it all.
	return w.process.ProcessState.ExitCode()
}
