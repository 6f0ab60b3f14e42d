package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	awaitInterval = 50 * time.Millisecond
	// awaitTimeout allows for several control planes starting on a busy machine.
	awaitTimeout = 3 * time.Minute
)

// await retries check until it passes. It gives up at once if one of the
// processes that should make it pass has ended.
func await(ctx context.Context, what string, check func(context.Context) error, processes ...*Process) error {
	var obstacle error
	err := wait.PollUntilContextTimeout(ctx, awaitInterval, awaitTimeout, true, func(ctx context.Context) (bool, error) {
		for _, process := range processes {
			if err := process.Check(); err != nil {
				return false, err
			}
		}
		obstacle = check(ctx)
		return obstacle == nil, nil
	})
	if err == nil {
		return nil
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.Join(err, obstacle)
		for _, process := range processes {
			err = fmt.Errorf("%w\n%s", err, process.Log.Tail(tailLines))
		}
	}
	return fmt.Errorf("waiting for %s: %w", what, err)
}

func probe(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	return nil
}
