// Package sandbox runs real Kubernetes control planes on loopback, and
// Capstan's own programs against them, for the tests, the benchmarks and the demo.
//
// A Sandbox is one etcd and one temporary directory. Any number of clusters
// share it, and a Fleet joins some of them as hub and spokes. There are no
// nodes and no containers run: workloads are only marked ready (see Outcome).
package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// Sandbox owns every process and file of its clusters.
type Sandbox struct {
	// Dir holds a directory for each cluster, with its kubeconfig and logs.
	Dir string
	// Etcd keeps its data and its address through a restart.
	Etcd *Process

	etcdURL string

	mu    sync.Mutex
	stops []func()
}

// Start makes an empty sandbox. The context bounds only the start.
func Start(ctx context.Context) (*Sandbox, error) {
	dir, err := os.MkdirTemp("", "capstan-")
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Dir: dir}
	if err := s.startEtcd(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Stop ends everything that the sandbox started, latest first, and keeps its files.
func (s *Sandbox) Stop() {
	s.mu.Lock()
	stops := s.stops
	s.stops = nil
	s.mu.Unlock()
	for _, stop := range slices.Backward(stops) {
		stop()
	}
}

// Close stops the sandbox and removes its files.
func (s *Sandbox) Close() error {
	s.Stop()
	return os.RemoveAll(s.Dir)
}

func (s *Sandbox) onStop(stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stops = append(s.stops, stop)
}

// kubernetesVariable may name a directory with the kube-apiserver and kube-controller-manager of another version.
const kubernetesVariable = "SANDBOX_KUBERNETES"

// launch starts one of the built programs, at home in dir, until the sandbox stops.
func (s *Sandbox) launch(dir string, log Log, program string, args ...string) (*Process, error) {
	return s.adopt(program, &Process{Log: log, args: args, home: dir})
}

func (s *Sandbox) adopt(program string, process *Process) (_ *Process, err error) {
	if dir := os.Getenv(kubernetesVariable); dir != "" && program == "controlplane" && process.args[0] != "etcd" {
		process.path, process.args = filepath.Join(dir, process.args[0]), process.args[1:]
	}
	if process.path == "" {
		if process.path, err = programPath(program); err != nil {
			return nil, err
		}
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	s.onStop(process.Kill)
	return process, nil
}

func (s *Sandbox) startEtcd(ctx context.Context) error {
	clientPort, err := s.reservePort()
	if err != nil {
		return err
	}
	peerPort, err := s.reservePort()
	if err != nil {
		return err
	}
	s.etcdURL = loopbackURL("http", clientPort)
	peerURL := loopbackURL("http", peerPort)

	s.Etcd, err = s.launch(s.Dir, logIn(s.Dir, "etcd"), "controlplane", "etcd",
		"--data-dir="+filepath.Join(s.Dir, "etcd"),
		"--listen-client-urls="+s.etcdURL,
		"--advertise-client-urls="+s.etcdURL,
		"--listen-peer-urls="+peerURL,
		"--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL,
		"--socket-reuse-port",
		"--unsafe-no-fsync",
		// The most that etcd advises. A large simulated fleet outgrows the default.
		"--quota-backend-bytes=8589934592",
		// A lone member still sits out one election timeout.
		"--heartbeat-interval=20",
		"--election-timeout=100",
		"--log-level=warn",
	)
	if err != nil {
		return err
	}
	return await(ctx, "etcd to serve", func(ctx context.Context) error {
		return probe(ctx, s.etcdURL+"/readyz")
	}, s.Etcd)
}
