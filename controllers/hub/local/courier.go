package local

import (
	"context"
	"reflect"

	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
)

// courier is the engine's mailbox, which needs no API server between the two.
type courier struct{ *Deployer }

// Follow implements engine.Mailbox.
func (c courier) Follow(ctx context.Context, receive func(*plan.Plan, error)) {
	var last *plan.Plan
	for {
		informed := c.informed.Next()
		c.mu.Lock()
		published := c.published
		c.mu.Unlock()
		if published != last {
			receive(published, nil)
			last = published
		}
		select {
		case <-informed:
		case <-ctx.Done():
			return
		}
	}
}

// Content implements engine.Mailbox. All content is inline, so the engine has no need of it.
func (courier) Content(context.Context, content.Ref) ([]byte, error) { return nil, content.ErrMissing }

// Send implements engine.Mailbox.
func (c courier) Send(_ context.Context, report *plan.Report) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !reflect.DeepEqual(c.report, report) {
		c.read(report)
	}
	return nil
}
