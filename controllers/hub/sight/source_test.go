package sight

import (
	"context"
	"errors"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
)

func TestAWatchWaitsOnlyForAServerThatIsDown(t *testing.T) {
	forbidden := errors.New("forbidden")
	for name, tt := range map[string]struct {
		failure, want   error
		lasts, answered time.Duration
	}{
		"until it is back":        {syscall.ECONNREFUSED, nil, time.Minute, time.Minute},
		"until the hub stops":     {syscall.ECONNREFUSED, syscall.ECONNREFUSED, 2 * time.Hour, time.Hour},
		"and not when it says no": {forbidden, forbidden, time.Minute, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, start := NewWithT(t), time.Now()
				ctx, stop := context.WithTimeout(t.Context(), time.Hour)
				defer stop()
				s := &source{inner: &toolscache.ListWatch{WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) {
					if time.Since(start) < tt.lasts {
						return nil, tt.failure
					}
					return watch.NewEmptyWatch(), nil
				}}}

				_, err := s.dial(ctx, metav1.ListOptions{})
				g.Expect(errors.Is(err, tt.want)).To(BeTrue(), "the error is %v", err)
				g.Expect(time.Since(start)).To(BeNumerically("~", tt.answered, redial))
			})
		})
	}
}
