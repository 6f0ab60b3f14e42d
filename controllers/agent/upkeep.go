package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"

	"capstan.dev/capstan/pkg/engine"
	"capstan.dev/capstan/pkg/link"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
	"capstan.dev/capstan/pkg/selfupdate"
	"capstan.dev/capstan/pkg/task"
)

// escort runs the engine, and beside it carries out what the Plan says about the agent itself.
func (a *Agent) escort(ctx context.Context, e *engine.Engine, cluster kubernetes.Interface) {
	updater := selfupdate.New(cluster, clock.RealClock{}, a.options.Probation)
	workloadKnown, endpointKnown := make(chan struct{}), make(chan struct{})
	know := sync.OnceFunc(func() { close(workloadKnown) })
	defer task.Start(ctx, func(ctx context.Context) {
		updater.Run(logr.NewContext(ctx, a.options.Log), func(state plan.WorkloadState) {
			e.Describe(func(agent *plan.Agent) { agent.Workload = state })
			know()
		})
	})()
	defer task.Start(ctx, func(ctx context.Context) {
		a.followSteering(ctx, e, updater, sync.OnceFunc(func() { close(endpointKnown) }))
	})()

	// A first Report without these would differ from the last one before a restart.
	for _, known := range []chan struct{}{workloadKnown, endpointKnown} {
		select {
		case <-known:
		case <-ctx.Done():
			return
		}
	}
	e.Run(ctx)
}

func (a *Agent) followSteering(ctx context.Context, e *engine.Engine, updater *selfupdate.Updater, started func()) {
	var refused string
	var retryAt time.Time
	for delays := task.Delays(time.Second, time.Minute); ; {
		credentialChanged := a.credentialChanged.Next()
		steering, steered := e.Steering()
		updater.Want(steering.Agent)

		credential := *a.credential.Load()
		current := plan.Endpoint{URL: credential.HubURL, CA: credential.CA}.Digest()
		var retry <-chan time.Time
		switch {
		case steering.Hub == nil || steering.Hub.Digest() == current:
			refused, delays = "", task.Delays(time.Second, time.Minute)
			e.Describe(func(agent *plan.Agent) { agent.Endpoint = plan.EndpointState{Running: current} })
		case steering.Hub.Digest() == refused && time.Now().Before(retryAt):
			retry = time.After(time.Until(retryAt))
		default:
			if err := a.moveTo(ctx, credential, *steering.Hub); err != nil && ctx.Err() == nil {
				if refused != steering.Hub.Digest() {
					a.options.Log.Error(err, "Keeping the hub's old address")
				}
				refused, retryAt = steering.Hub.Digest(), time.Now().Add(delays.Step())
				retry = time.After(time.Until(retryAt))
				e.Describe(func(agent *plan.Agent) {
					agent.Endpoint = plan.EndpointState{Running: current, Rejected: refused, Cause: err.Error()}
				})
			}
		}
		started()
		select {
		case <-ctx.Done():
			return
		case <-steered:
		case <-credentialChanged:
		case <-retry:
		}
	}
}

// moveTo stores a new address and CA in the credential, but only once the hub has answered there.
func (a *Agent) moveTo(ctx context.Context, credential mailbox.Credential, endpoint plan.Endpoint) error {
	secrets := a.client.CoreV1().Secrets(mailbox.SystemNamespace)
	stored, err := secrets.Get(ctx, mailbox.CredentialName, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading the credential: %w", err)
	}
	if latest, err := mailbox.ReadCredential(stored); err != nil || latest.Token != credential.Token {
		return err // It has just been replaced, which is about to be noticed.
	}

	credential.HubURL, credential.CA = endpoint.URL, endpoint.CA
	hub, err := a.options.Dialer.Dial(credential)
	if err == nil {
		err = link.Reach(ctx, hub, credential.Mailbox)
	}
	if err != nil {
		return fmt.Errorf("the hub cannot be reached at %s with its CA: %w", endpoint.URL, redact.LocalPorts(err))
	}

	patch, err := json.Marshal(corev1.Secret{ObjectMeta: metav1.ObjectMeta{ResourceVersion: stored.ResourceVersion}, Data: credential.Secret().Data})
	if err == nil {
		_, err = secrets.Patch(ctx, mailbox.CredentialName, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	if err != nil {
		return fmt.Errorf("storing the hub's new address: %w", err)
	}
	return nil
}
