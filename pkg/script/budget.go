package script

import (
	"context"
	"fmt"
	"time"
)

// Roughly the memory that the interpreter takes.
const (
	slotBytes  = 16
	entryBytes = 160
	tableBytes = 2048
)

var closed = func() chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}()

// budget is what one run has used. It is the interpreter's context, whose Done is asked before
// each instruction: so that counts them, and a script cannot catch its way past a limit.
type budget struct {
	context.Context
	deadline time.Time

	steps int
	bytes float64
	// spent says which limit was passed.
	spent error
}

func (b *budget) Done() <-chan struct{} {
	if !b.step() {
		return closed
	}
	return nil
}

func (b *budget) Err() error { return b.spent }

func (b *budget) step() bool {
	b.steps++
	switch {
	case b.spent != nil:
	case b.steps > maxSteps:
		b.spent = fmt.Errorf("the script is over the limit of %d steps", maxSteps)
	case b.steps%64 != 1: // Reading the clock costs more than most steps do.
	case time.Now().After(b.deadline):
		b.spent = fmt.Errorf("the script is over the limit of %s", maxDuration)
	default:
		b.spent = b.Context.Err()
	}
	return b.spent == nil
}

// spend takes a float so that estimates cannot overflow.
func (b *budget) spend(bytes float64) bool {
	if b.bytes += max(bytes, 0); b.bytes > maxWorkBytes && b.spent == nil {
		b.spent = fmt.Errorf("the script is over the limit of %d bytes of strings and tables", maxWorkBytes)
	}
	return b.spent == nil
}
