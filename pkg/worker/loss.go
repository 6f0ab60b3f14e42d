package worker

import (
	"fmt"
	"strings"
)

// Cause is why a worker was lost.
type Cause int

// The values of Cause.
const (
	Crashed Cause = iota
	TimedOut
	// Exhausted is out of memory or of stack, as it would be on any other try.
	Exhausted
)

// LossError is the end of a worker during a request. Its text continues a sentence whose subject is the request.
type LossError struct {
	Cause Cause
	text  string
}

func (l *LossError) Error() string { return l.text }

// overMemory begins the last words of a worker that has stopped itself.
const overMemory = "needed more memory than the limit of "

// lossFrom reads a worker's standard error. It passes on nothing else from there, since a panic may quote the request.
func lossFrom(lastWords string, kind Kind) *LossError {
	switch line, _, _ := strings.Cut(lastWords, "\n"); {
	case strings.HasPrefix(line, overMemory):
		return &LossError{Cause: Exhausted, text: line}
	case strings.HasPrefix(line, "runtime: goroutine stack exceeds"):
		return &LossError{Cause: Exhausted, text: fmt.Sprintf("recursed until its stack was over the limit of %d bytes", kind.stackBytes())}
	case strings.Contains(line, "out of memory"), strings.Contains(line, "cannot allocate memory"):
		return &LossError{Cause: Exhausted, text: fmt.Sprintf("needed more memory than the system would give; the limit is %d bytes", kind.MemoryBytes)}
	default:
		return &LossError{Cause: Crashed, text: "crashed"}
	}
}
