// Package kustomize builds kustomizations from tarballs. A build sees its own tree and nothing else.
//
// Kustomize cannot be cancelled, keeps global state and sometimes calls log.Fatal,
// so builds run in a worker: a second process of the program's own executable.
package kustomize

import (
	"context"
	"errors"
	"fmt"
	"time"

	"capstan.dev/capstan/pkg/worker"
)

const (
	buildTimeout   = time.Minute
	maxMemoryBytes = 1 << 30
)

var buildWorker = worker.Kind{Flag: "--kustomize-worker", Timeout: buildTimeout, MemoryBytes: maxMemoryBytes}

// ErrWorkerUnavailable marks a failure that says nothing about the input, and may be retried.
var ErrWorkerUnavailable = worker.ErrUnavailable

// CutShortError is a build that timed out or lost its worker. The input may be to blame, or a machine under load.
type CutShortError struct{ error }

// Request is one build.
type Request struct {
	// Archive is a gzipped tarball.
	Archive []byte
	// Path is the directory to build. Empty means the root of the archive.
	Path string
	// Components are added to those of the kustomization, and are relative to Path.
	Components []string
}

// result is the worker's answer to a Request.
type result struct {
	YAML    []byte
	Failure string
	// tainted means that the build changed Kustomize's global state, so the worker must not be used again.
	tainted bool
}

// ServeIfWorker never returns in a process that a Builder started, and does nothing in any other.
// It must be called at the start of main, or of TestMain.
func ServeIfWorker() {
	worker.ServeIfAsked(buildWorker, func(request Request, _ func([]byte) []byte) (result, bool) {
		outcome := build(request)
		return outcome, outcome.tainted
	})
}

// Builder runs builds one at a time. It is safe for concurrent use.
type Builder struct {
	workers *worker.Pool[Request, result]
}

// NewBuilder returns a Builder that starts its worker at the first build.
// The program must call ServeIfWorker.
func NewBuilder() *Builder { return &Builder{workers: worker.NewPool[Request, result](buildWorker, 1)} }

// Build returns the objects as a stream of YAML documents. If ctx ends first, it returns ctx's error.
func (b *Builder) Build(ctx context.Context, request Request) ([]byte, error) {
	if len(request.Archive) > maxPackedBytes {
		return nil, fmt.Errorf("the archive has %d bytes, over the limit of %d", len(request.Archive), maxPackedBytes)
	}
	outcome, err := b.workers.Do(ctx, request, nil)
	switch loss, lost := errors.AsType[*worker.LossError](err); {
	case !lost && outcome.Failure != "":
		return nil, errors.New(outcome.Failure)
	case !lost:
		return outcome.YAML, err
	case loss.Cause == worker.Exhausted:
		return nil, fmt.Errorf("the build %w", loss)
	case loss.Cause == worker.TimedOut:
		return nil, CutShortError{fmt.Errorf("the build %w", loss)}
	default:
		return nil, CutShortError{errors.New("the build crashed Kustomize; run kustomize build on the source to see why")}
	}
}

// Close ends the worker, and any build in progress.
func (b *Builder) Close() { b.workers.Close() }
