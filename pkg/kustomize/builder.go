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
)

const buildTimeout = time.Minute

// ErrWorkerUnavailable marks a failure that says nothing about the input, and may be retried.
var ErrWorkerUnavailable = errors.New("the Kustomize worker is unavailable")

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

// Builder runs builds one at a time. It is safe for concurrent use.
type Builder struct {
	timeout time.Duration
	start   func() (*worker, error)
	// turn is held to build, and guards worker, which is nil until one is needed.
	turn   chan struct{}
	worker *worker

	closed context.Context
	close  context.CancelFunc
}

// NewBuilder returns a Builder that starts its worker at the first build.
// The program must call ServeIfWorker.
func NewBuilder() *Builder {
	closed, cancel := context.WithCancel(context.Background())
	return &Builder{timeout: buildTimeout, start: startWorker, turn: make(chan struct{}, 1), closed: closed, close: cancel}
}

// Build returns the objects as a stream of YAML documents. If ctx ends first, it returns ctx's error.
func (b *Builder) Build(ctx context.Context, request Request) ([]byte, error) {
	if len(request.Archive) > maxPackedBytes {
		return nil, fmt.Errorf("the archive has %d bytes, over the limit of %d", len(request.Archive), maxPackedBytes)
	}
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}

	reused := b.worker != nil
	result, err := b.attempt(ctx, request)
	if reused && errors.Is(err, ErrWorkerUnavailable) {
		// It died while it was idle.
		result, err = b.attempt(ctx, request)
	}
	if err != nil {
		return nil, err
	}
	if result.Failure != "" {
		return nil, errors.New(result.Failure)
	}
	return result.YAML, nil
}

// Close ends the worker, and any build in progress.
func (b *Builder) Close() {
	b.close()
	b.turn <- struct{}{}
	defer func() { <-b.turn }()
	b.retire()
}

func (b *Builder) attempt(ctx context.Context, request Request) (result, error) {
	if err := b.interruption(ctx); err != nil {
		return result{}, err
	}
	if b.worker == nil {
		var err error
		if b.worker, err = b.start(); err != nil {
			return result{}, fmt.Errorf("%w: %w", ErrWorkerUnavailable, err)
		}
	}

	limited, cancel := context.WithTimeout(ctx, b.timeout)
	defer cancel()
	defer context.AfterFunc(b.closed, cancel)()
	spare := context.AfterFunc(limited, b.worker.kill)
	outcome, accepted, err := b.worker.exchange(request)
	killed := !spare()
	if err == nil {
		if killed || outcome.Tainted {
			b.retire()
		}
		return outcome, nil
	}

	exitCode := b.retire()
	switch err := b.interruption(ctx); {
	case err != nil:
		return result{}, err
	case !accepted:
		return result{}, fmt.Errorf("%w: it did not take the request", ErrWorkerUnavailable)
	case killed:
		return result{}, CutShortError{fmt.Errorf("the build took longer than the limit of %s", b.timeout)}
	case exitCode == exitOutOfMemory:
		return result{}, fmt.Errorf("the build needed more memory than the limit of %d bytes", maxMemoryBytes)
	default:
		return result{}, CutShortError{errors.New("the build crashed Kustomize; run kustomize build on the source to see why")}
	}
}

func (b *Builder) interruption(ctx context.Context) error {
	if b.closed.Err() != nil {
		return fmt.Errorf("%w: the builder is closed", ErrWorkerUnavailable)
	}
	return ctx.Err()
}

func (b *Builder) retire() (exitCode int) {
	if b.worker != nil {
		exitCode = b.worker.stop()
		b.worker = nil
	}
	return exitCode
}
