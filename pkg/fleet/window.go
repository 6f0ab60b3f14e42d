package fleet

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // The image has no time zones of its own.

	"github.com/robfig/cron/v3"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
)

// Window holds the next ends of a cluster's activeWindow. It is zero if there is none.
type Window struct {
	Opens, Closes time.Time
}

// IsOpen needs no memory of the last end: a window that closes before it next opens is open now.
func (w Window) IsOpen() bool { return !w.Opens.Before(w.Closes) }

// NextChange returns when the window next opens or closes.
func (w Window) NextChange() time.Time {
	if w.IsOpen() {
		return w.Closes
	}
	return w.Opens
}

// WindowAt returns the next ends of a recurring window.
func WindowAt(spec *libv1.ActiveWindow, now time.Time) (window Window, err error) {
	if window.Opens, err = nextTime(spec.From, now); err != nil {
		return Window{}, fmt.Errorf("from: %w", err)
	}
	if window.Closes, err = nextTime(spec.To, now); err != nil {
		return Window{}, fmt.Errorf("to: %w", err)
	}
	return window, nil
}

// nextTime reads a schedule in UTC, unless it starts with CRON_TZ=.
func nextTime(expression string, now time.Time) (time.Time, error) {
	// The parser panics on a zone with nothing after it, and @every has no fixed times.
	if strings.Contains(expression, "@every") || strings.Contains(expression, "TZ=") && !strings.Contains(expression, " ") {
		return time.Time{}, fmt.Errorf("%q is not a schedule such as \"0 22 * * 5\"", expression)
	}
	schedule, err := cron.ParseStandard(expression)
	if err != nil {
		return time.Time{}, fmt.Errorf("%q: %w", expression, err)
	}
	next := schedule.Next(now.UTC())
	if next.IsZero() {
		return next, fmt.Errorf("%q never comes", expression)
	}
	return next, nil
}
