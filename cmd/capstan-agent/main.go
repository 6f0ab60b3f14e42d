// Command capstan-agent pulls its cluster's add-ons from the hub and deploys them.
package main

import (
	"errors"
	"flag"
	"fmt"
	"net/url"
	"os"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"capstan.dev/capstan/cmd/internal/daemon"
	"capstan.dev/capstan/controllers/agent"
	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/metrics"
	"capstan.dev/capstan/pkg/version"
)

// minTokenLife is the least that an API server grants.
const minTokenLife = 10 * time.Minute

// chartWorkers leaves one for other charts while one hangs.
const chartWorkers = 2

func main() {
	helm.ServeIfWorker()
	daemon.Exit(run())
}

func run() error {
	options := agent.Options{Identity: identity(), Version: version.String(), Log: log.Log}
	flag.IntVar(&options.MaxActive, "max-active", 8, "How many features and releases are worked on at once. Waiting does not count.")
	flag.DurationVar(&options.Dialer.TokenLife, "token-life", time.Hour, "How long each token for the hub lasts. It is renewed halfway.")
	flag.DurationVar(&options.Probation, "update-probation", 30*time.Second, "How long an updated agent must work before the update stands.")
	flag.StringVar(&options.ReadyFile, "ready-file", "", "Create this file once the hub has been reached.")
	checkReady := flag.String("check-ready", "", "Exit at once, with status 0 if this file exists: a readiness probe that needs no port.")
	flags := daemon.Parse()
	if *checkReady != "" {
		_, err := os.Stat(*checkReady)
		return err
	}
	if options.MaxActive < 1 || options.Dialer.TokenLife < minTokenLife {
		return fmt.Errorf("--max-active must be at least 1, and --token-life at least %s", minTokenLife)
	}
	if proxy := os.Getenv("CAPSTAN_HUB_PROXY"); proxy != "" {
		var err error
		if options.Dialer.Proxy, err = url.Parse(proxy); err != nil {
			return errors.New("CAPSTAN_HUB_PROXY is not a URL") // The parser's error would quote its password.
		}
	}

	cluster, err := daemon.ClusterConfig()
	if err != nil {
		return err
	}
	mgr, err := flags.NewManager(cluster, manager.Options{})
	if err != nil {
		return err
	}
	if options.Metrics, err = metrics.NewAgent(ctrlmetrics.Registry, options.Version); err != nil {
		return err
	}
	options.Charts = helm.NewRenderer(chartWorkers)
	defer options.Charts.Close()
	a, err := agent.New(mgr.GetConfig(), options)
	if err != nil {
		return err
	}
	if err := mgr.Add(a); err != nil {
		return err
	}
	log.Log.Info("Starting", "version", options.Version)
	ctx := signals.SetupSignalHandler()
	go returnMemory(ctx)
	return mgr.Start(ctx)
}

// identity survives a restart of the container, and is never shared by two agents that run at once.
func identity() string {
	if pod := os.Getenv("POD_NAME"); pod != "" {
		return pod
	}
	machine, _ := os.Hostname()
	return fmt.Sprintf("%s-%d", machine, os.Getpid())
}
