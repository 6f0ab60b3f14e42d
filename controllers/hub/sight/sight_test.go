package sight

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	clocktesting "k8s.io/utils/clock/testing"
)

// informer plays the reflector's part, and the API server's.
type informer struct {
	*source
	Gomega
	clock  *clocktesting.FakeClock
	ctx    context.Context //nolint:containedctx // It is the informer's lifetime.
	remove func()

	server *watch.RaceFreeFakeWatcher
	events <-chan watch.Event
}

func watchSecrets(t *testing.T) *informer {
	t.Helper()
	i := &informer{Gomega: NewWithT(t), clock: clocktesting.NewFakeClock(time.Now())}
	i.ctx, i.remove = context.WithCancel(t.Context())
	i.source = &source{sight: New(nil, i.clock), kind: "Secret", noteEnd: func() {}, inner: &toolscache.ListWatch{
		WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) { return i.server, nil },
	}}
	i.connect(metav1.ListOptions{})
	t.Cleanup(func() { i.server.Stop() })
	return i
}

func (i *informer) connect(options metav1.ListOptions) {
	i.server = watch.NewRaceFreeFake()
	watcher, err := i.watch(i.ctx, options)
	i.Expect(err).NotTo(HaveOccurred())
	i.events = watcher.ResultChan()
}

func (i *informer) disconnect(duration time.Duration) {
	i.server.Stop()
	i.Eventually(i.events).Should(BeClosed())
	i.clock.Step(duration)
}

func TestBehind(t *testing.T) {
	resume, relist := metav1.ListOptions{}, metav1.ListOptions{SendInitialEvents: new(true)}
	for name, tt := range map[string]struct {
		happen func(*informer)
		behind bool
	}{
		"while it watches":                  {func(i *informer) { i.clock.Step(time.Hour) }, false},
		"as a watch is renewed":             {func(i *informer) { i.disconnect(blink); i.connect(resume) }, false},
		"in an outage":                      {func(i *informer) { i.disconnect(time.Second) }, true},
		"just after one":                    {func(i *informer) { i.disconnect(time.Second); i.connect(resume) }, true},
		"once it has caught up":             {func(i *informer) { i.disconnect(time.Second); i.connect(resume); i.clock.Step(CatchUp) }, false},
		"when the next watch fails at once": {func(i *informer) { i.disconnect(time.Second); i.connect(resume); i.disconnect(0) }, true},
		"while a list streams in":           {func(i *informer) { i.disconnect(time.Second); i.connect(relist); i.clock.Step(time.Minute) }, true},
		"once that has ended": {func(i *informer) {
			i.disconnect(time.Second)
			i.connect(relist)
			i.server.Action(watch.Bookmark, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}}})
			i.Eventually(i.events).Should(Receive())
			i.clock.Step(CatchUp)
		}, false},
		"once the informer is removed": {func(i *informer) { i.disconnect(time.Second); i.remove() }, false},
	} {
		t.Run(name, func(t *testing.T) {
			i := watchSecrets(t)
			tt.happen(i)
			want := ""
			if tt.behind {
				want = "Secret"
			}
			i.Expect(i.sight.Behind("ConfigMap", "Secret")).To(Equal(want))
			i.Expect(i.sight.Behind("ConfigMap")).To(BeEmpty())
		})
	}
}

func TestOnlyALongGapRestartsTheTimeWatched(t *testing.T) {
	i := watchSecrets(t)
	i.disconnect(time.Second)
	i.Expect(i.sight.Since("Secret")).To(BeZero())

	i.clock.Step(time.Minute)
	i.Expect(i.sight.Since("Secret")).To(Equal(i.clock.Now()))
	i.Expect(i.sight.Since("ConfigMap")).To(BeZero())

	i.connect(metav1.ListOptions{})
	regained := i.clock.Now()
	i.clock.Step(time.Minute)
	i.Expect(i.sight.Since("ConfigMap", "Secret")).To(Equal(regained))
}
