// Package daemon is what the hub and agent programs have in common: flags, logging and probes.
package daemon

import (
	"errors"
	"flag"
	"fmt"
	"io"
	stdlog "log"
	"os"

	"github.com/go-logr/logr"
	"go.uber.org/zap/zapcore"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"capstan.dev/capstan/pkg/printable"
	"capstan.dev/capstan/pkg/version"
)

// Flags are those of both programs. controller-runtime adds --kubeconfig.
type Flags struct {
	metricsAddress, probeAddress, pprofAddress string
	logging                                    zap.Options
}

// Parse reads the command line, with the program's own flags already defined, and sets up logging.
func Parse() *Flags {
	f := &Flags{}
	flag.StringVar(&f.metricsAddress, "metrics-bind-address", ":8080", "Address of the metrics endpoint; 0 switches it off.")
	flag.StringVar(&f.probeAddress, "health-probe-bind-address", ":8081", "Address of /healthz and /readyz; 0 switches them off.")
	flag.StringVar(&f.pprofAddress, "pprof-bind-address", "",
		"Address of Go's profiler, such as 127.0.0.1:6060. It asks for no credential, and is off by default.")
	printVersion := flag.Bool("version", false, "Print the version and exit.")
	f.logging.BindFlags(flag.CommandLine)
	flag.Parse()
	if *printVersion {
		fmt.Println(version.String())
		os.Exit(0)
	}

	if f.logging.StacktraceLevel == nil {
		f.logging.StacktraceLevel = zapcore.PanicLevel
	}
	logger := zap.New(zap.UseFlagOptions(&f.logging), zap.WriteTo(printable.Writer(os.Stderr)))
	log.SetLogger(logger)
	// client-go logs each retry of each watch. Lasting trouble is reported, once, by whoever needs the answer.
	klog.SetLogger(logr.New(demoted{logger.GetSink()}))
	// Helm warns through the standard logger, and quotes values.
	stdlog.SetOutput(io.Discard)
	return f
}

// ClusterConfig is for the cluster that --kubeconfig names, or else the one that the program runs in.
func ClusterConfig() (*rest.Config, error) {
	restConfig, err := config.GetConfig()
	if err != nil {
		return nil, fmt.Errorf("finding the cluster: %w", err)
	}
	// The API server warns at every write that the finalizers, which are Sveltos's, have no path.
	restConfig.WarningHandlerWithContext = rest.NoWarnings{}
	// The API server is near, and would compress each event of a watch on its own.
	restConfig.DisableCompression = true
	return restConfig, nil
}

// NewManager returns a manager for a cluster.
func (f *Flags) NewManager(cluster *rest.Config, options manager.Options, wrappers ...transport.WrapperFunc) (manager.Manager, error) {
	restConfig := rest.CopyConfig(cluster)
	restConfig.Wrap(transport.Wrappers(wrappers...))
	options.Metrics.BindAddress, options.HealthProbeBindAddress = f.metricsAddress, f.probeAddress
	options.PprofBindAddress = f.pprofAddress
	mgr, err := manager.New(restConfig, options)
	if err != nil {
		return nil, err
	}
	return mgr, errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping))
}

// Exit ends the program, with status 1 if there is an error.
func Exit(err error) {
	if err != nil {
		log.Log.Error(err, "Stopped")
		os.Exit(1)
	}
}
