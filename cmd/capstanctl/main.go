// Command capstanctl installs Capstan, registers clusters, previews changes and shows the state of a fleet.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // Kubeconfigs may name an OIDC provider.
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"capstan.dev/capstan/cmd/capstanctl/command"
	"capstan.dev/capstan/pkg/helm"
	"capstan.dev/capstan/pkg/kustomize"
)

func main() {
	kustomize.ServeIfWorker()
	helm.ServeIfWorker()

	// What the libraries would log comes back as errors too, and is explained once.
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := command.Run(ctx, os.Args, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}
