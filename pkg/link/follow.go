package link

import (
	"context"
	"math/rand/v2"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"capstan.dev/capstan/pkg/task"
)

// reconnectDelays are jittered, so that a hub that returns is not met by all of its agents at once.
func reconnectDelays() *wait.Backoff { return task.Delays(250*time.Millisecond, 6*time.Second) }

// FollowSecret passes on one Secret, or nil while there is none, each time that changes, until ctx ends.
// An informer would do, but for its backoff of up to a minute and its silence about an object that does not exist.
func FollowSecret(ctx context.Context, secrets corev1client.SecretInterface, name string, changed func(*corev1.Secret)) {
	version, first := "", true
	pass := func(secret *corev1.Secret) {
		next := ""
		if secret != nil {
			next = secret.ResourceVersion
		}
		if first || next != version {
			version, first = next, false
			changed(secret)
		}
	}
	for delays := reconnectDelays(); ; {
		started := time.Now()
		watchSecret(ctx, secrets, name, pass)
		if time.Since(started) > time.Minute {
			delays = reconnectDelays()
		}
		if !task.Pause(ctx, delays.Step()) {
			return
		}
	}
}

// watchSecret returns when its watch ends, for whatever reason. The heartbeat tells what is wrong with the hub.
func watchSecret(ctx context.Context, secrets corev1client.SecretInterface, name string, pass func(*corev1.Secret)) {
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()}
	list, err := secrets.List(ctx, options)
	if err != nil {
		return
	}
	if len(list.Items) == 0 {
		pass(nil)
	} else {
		pass(&list.Items[0])
	}

	options.ResourceVersion, options.TimeoutSeconds = list.ResourceVersion, new(600+rand.Int64N(600)) //nolint:gosec // Jitter.
	watcher, err := secrets.Watch(ctx, options)
	if err != nil {
		return
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		secret, ok := event.Object.(*corev1.Secret)
		switch {
		case !ok:
			return
		case event.Type == watch.Deleted:
			pass(nil)
		default:
			pass(secret)
		}
	}
}
