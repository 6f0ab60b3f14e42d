package main

import (
	"context"
	"crypto/rand"
	"os"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"capstan.dev/capstan/pkg/fence"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/presence"
)

// A standby looks at the Lease at least every 2.2 retry periods, and needs one look to see the last renewal
// and one to see it lapse. So a leader that is killed has a successor within 16.4 s.
const (
	leaseDuration = 12 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = time.Second
)

// elect has the manager work only as the leader, and returns what keeps a deposed one from writing.
func elect(ctx context.Context, cluster *rest.Config, options *manager.Options) (transport.WrapperFunc, error) {
	machine, _ := os.Hostname()
	identity := resourcelock.ResourceLockConfig{Identity: machine + "_" + rand.Text()}
	lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, mailbox.SystemNamespace, presence.ElectionLeaseName, identity, cluster, renewDeadline)
	if err != nil {
		return nil, err
	}
	leader := fence.NewLeader(lock, renewDeadline-retryPeriod)
	leader.Observe(ctx)
	options.LeaderElection, options.LeaderElectionReleaseOnCancel = true, true
	options.LeaderElectionID, options.LeaderElectionResourceLockInterface = presence.ElectionLeaseName, leader
	options.LeaseDuration, options.RenewDeadline, options.RetryPeriod = new(leaseDuration), new(renewDeadline), new(retryPeriod)
	return fence.Writes(leader.Permit), nil
}
