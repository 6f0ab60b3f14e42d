// Command demo runs a hub and three spokes on this machine, and rolls the
// profiles of manifests/examples out to them. "make demo" builds and starts it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/sandbox"
)

const welcome = `Capstan demo: a hub and three spokes, on real etcd, kube-apiserver and
kube-controller-manager, with the real hub and agent programs. Two spokes are
registered with capstanctl, and one joins through Cluster API.
No containers run. There are no nodes, and workloads are only marked as ready.

`

func main() {
	once := flag.Bool("once", false, "check the result in the spokes and exit, instead of staying up")
	flag.Parse()
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())

	// A closed terminal or pipe must also lead through the clean-up.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx, *once)
	if ctx.Err() != nil && err != nil {
		err = errors.New("interrupted")
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, once bool) (err error) {
	fmt.Print(welcome)
	box, err := sandbox.Start(ctx)
	if err != nil {
		return err
	}
	charts := repository.StartHelm(repository.Options{})
	defer func() {
		announce("Cleaning up")
		err = errors.Join(err, box.Close())
		charts.Close()
	}()

	fleet, err := startFleet(ctx, box)
	if err != nil {
		return err
	}
	if err := rollOut(ctx, box, fleet, charts); err != nil {
		return errors.Join(err, fleet.Check(), lastWords(fleet))
	}
	if err := showFleet(ctx, fleet.Hub); err != nil {
		return err
	}
	if once {
		return checkSpokes(ctx, fleet)
	}
	if err := invite(box, fleet); err != nil {
		return err
	}
	return stayUp(ctx, fleet)
}

func announce(step string) {
	fmt.Println("==>", step)
}

// stayUp returns when the user has had enough, or with an error if a program ends.
func stayUp(ctx context.Context, fleet *sandbox.Fleet) error {
	err := wait.PollUntilContextCancel(ctx, time.Second, false, func(context.Context) (bool, error) {
		return false, fleet.Check()
	})
	if ctx.Err() != nil {
		fmt.Println()
		return nil
	}
	return err
}

// lastWords saves the end of each log from the clean-up.
func lastWords(fleet *sandbox.Fleet) error {
	const lines = 10
	tails := []string{fleet.Hub.Program.Log.Tail(lines)}
	for _, spoke := range fleet.Spokes {
		tails = append(tails, spoke.Program.Log.Tail(lines))
	}
	return errors.New(strings.Join(tails, "\n"))
}
