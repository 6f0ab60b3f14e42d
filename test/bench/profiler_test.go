package bench

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"capstan.dev/capstan/test/sandbox"
)

var (
	profilesDir    = flag.String("profiles", "", "Write CPU and heap profiles of each phase to this `directory`. Profiling distorts the figures.")
	profileSeconds = flag.Int("profile-seconds", 3, "How much of the start of each phase a CPU profile covers.")
)

// profiler is where a program serves its profiles.
type profiler struct {
	program, url string
	client       *http.Client
}

// profilerOf returns that of a cluster's API server.
func profilerOf(program string, cluster *sandbox.Cluster) (profiler, error) {
	client, err := rest.HTTPClientFor(cluster.Config)
	return profiler{program, cluster.Config.Host, client}, err
}

// newProfiler also returns the flags to start the program with. Without -profiles there are none.
func newProfiler(ctx context.Context, program string) (_ profiler, flags []string, _ error) {
	if *profilesDir == "" {
		return profiler{}, nil, nil
	}
	address, err := freeAddress(ctx)
	return profiler{program, "http://" + address, http.DefaultClient}, []string{"--pprof-bind-address", address}, err
}

func freeAddress(ctx context.Context) (string, error) {
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// startProfiles begins CPU profiles. What it returns awaits them, and adds heap profiles.
func startProfiles(ctx context.Context, phase string, profilers []profiler) (finish func() error) {
	if *profilesDir == "" {
		return func() error { return nil }
	}
	var cpu errgroup.Group
	for _, p := range profilers {
		cpu.Go(func() error { return p.save(ctx, phase, "cpu", fmt.Sprint("profile?seconds=", *profileSeconds)) })
	}
	return func() error {
		if err := cpu.Wait(); err != nil {
			return err
		}
		for _, p := range profilers {
			if err := p.save(ctx, phase, "heap", "heap?gc=1"); err != nil {
				return err
			}
		}
		return nil
	}
}

func (p profiler) save(ctx context.Context, phase, kind, endpoint string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.url+"/debug/pprof/"+endpoint, nil)
	if err != nil {
		return err
	}
	response, err := p.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	profile, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("profiling %s: %s", p.program, profile)
	}
	if err := os.MkdirAll(*profilesDir, 0o750); err != nil {
		return err
	}
	name := strings.ReplaceAll(fmt.Sprintf("%s-%s.%s", p.program, phase, kind), " ", "-")
	return os.WriteFile(filepath.Join(*profilesDir, name), profile, 0o600)
}
