package main

import (
	"context"
	"crypto/rand"
	"os"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"capstan.dev/capstan/pkg/fence"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/presence"
)

// A standby looks at the Lease at least every 2.2 retry periods, and needs one look to see the last renewal
// and one to see it lapse. So a leader that is killed has a successor within 16.4 s.
const (
	leaseDuration = 12 * time.Second
	retryPeriod   = time.Second

	// leaseTrust leaves a write 3 s to land before a successor can begin.
	leaseTrust = 9 * time.Second

	// A leader that cannot renew, and has not been replaced, writes nothing and tries for renewDeadline. To exit sooner
	// would have an overloaded API server send it everything anew. The writes that it holds back meanwhile are no older than this.
	renewDeadline = 45 * time.Second
)

// elect has the manager work only as the leader, and returns the lock.
func elect(ctx context.Context, cluster *rest.Config, options *manager.Options) (*fence.Leader, error) {
	machine, _ := os.Hostname()
	identity := resourcelock.ResourceLockConfig{Identity: machine + "_" + rand.Text()}
	lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, mailbox.SystemNamespace, presence.ElectionLeaseName, identity, cluster, leaseTrust)
	if err != nil {
		return nil, err
	}
	leader := fence.NewLeader(lock, leaseDuration, leaseTrust)
	leader.Observe(ctx)
	options.LeaderElection, options.LeaderElectionReleaseOnCancel = true, true
	options.LeaderElectionID, options.LeaderElectionResourceLockInterface = presence.ElectionLeaseName, leader
	options.LeaseDuration, options.RenewDeadline, options.RetryPeriod = new(renewDeadline+retryPeriod), new(renewDeadline), new(retryPeriod)
	return leader, nil
}
