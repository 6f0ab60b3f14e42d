// Command capstan-agent pulls its cluster's add-ons from the hub and deploys them.
package main

import (
	"errors"
	"flag"

	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"capstan.dev/capstan/cmd/internal/daemon"
	"capstan.dev/capstan/controllers/agent"
	"capstan.dev/capstan/pkg/version"
)

func main() { daemon.Exit(run()) }

func run() error {
	options := agent.Options{Version: version.String(), Log: log.Log}
	flag.IntVar(&options.MaxActive, "max-active", 8, "How many features and releases are worked on at once. Waiting does not count.")
	flags := daemon.Parse()
	if options.MaxActive < 1 {
		return errors.New("--max-active must be at least 1")
	}

	mgr, err := flags.NewManager(manager.Options{})
	if err != nil {
		return err
	}
	a, err := agent.New(mgr.GetConfig(), options)
	if err != nil {
		return err
	}
	if err := mgr.Add(a); err != nil {
		return err
	}
	log.Log.Info("Starting", "version", options.Version)
	return mgr.Start(signals.SetupSignalHandler())
}
