package worker

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"
)

// order is what a worker reads: a request, or the answer to its question.
type order[Q any] struct {
	Request Q
	Answer  []byte
}

// reply is what a worker writes: an empty one to accept a request, any number of questions, and the result.
type reply[R any] struct {
	Question []byte
	Result   R
	// Spent means that the worker must not be used again.
	Spent bool
}

// process is the parent's end of a worker.
type process struct {
	command *exec.Cmd
	// stdin stays open for as long as the worker is to live.
	stdin   io.Closer
	orders  *gob.Encoder
	replies *gob.Decoder

	// lastWords may be read once the process has been stopped.
	lastWords head
	expiry    *time.Timer
}

func start(kind Kind) (*process, error) {
	if isAsked(kind) {
		return nil, errors.New("the program does not serve as a worker first")
	}
	executable, err := ownExecutable()
	if err != nil {
		return nil, err
	}
	w := &process{command: exec.Command(executable, kind.Flag)} //nolint:noctx // It outlives any one request.
	w.command.Args[0] = os.Args[0]                              // For whoever lists processes.
	// With no PATH, a worker can run nothing, such as git. A nil Env would inherit ours.
	w.command.Env, w.command.Stderr = []string{}, &w.lastWords
	stdin, err := w.command.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := w.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	w.stdin, w.orders, w.replies = stdin, gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	return w, w.command.Start()
}

// ownExecutable prefers Linux's link, which still leads to this program when its file has been replaced.
func ownExecutable() (string, error) {
	const link = "/proc/self/exe"
	if _, err := os.Stat(link); err == nil {
		return link, nil
	}
	return os.Executable()
}

// exchange also says whether the worker accepted the request. Only then can that be to blame for an error.
func exchange[Q, R any](w *process, request Q, answer func([]byte) []byte) (last reply[R], accepted bool, err error) {
	if err := w.orders.Encode(order[Q]{Request: request}); err != nil {
		return last, false, err
	}
	if err := w.replies.Decode(&last); err != nil {
		return last, false, err
	}
	for {
		last = reply[R]{}
		if err := w.replies.Decode(&last); err != nil || len(last.Question) == 0 {
			return last, true, err
		}
		if err := w.orders.Encode(order[Q]{Answer: answer(last.Question)}); err != nil {
			return last, true, err
		}
	}
}

func (w *process) kill() {
	_ = w.command.Process.Kill() // It may have ended already.
}

func (w *process) stop() {
	w.kill()
	_ = w.command.Wait() // Its last words say more.
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(text []byte) (int, error) {
	const most = 1024
	*h = append(*h, text[:min(len(text), most-len(*h))]...)
	return len(text), nil
}

func (h *head) String() string { return string(*h) }
