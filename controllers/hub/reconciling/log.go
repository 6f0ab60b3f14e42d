package reconciling

import (
	"slices"

	"github.com/go-logr/logr"
)

// deferred holds a logger's values until there is a line to write. Each reconcile is given some, and few log anything.
type deferred struct {
	logr.LogSink
	values []any
}

func deferValues(log logr.Logger) logr.Logger {
	if log.GetSink() == nil {
		return log
	}
	return log.WithSink(deferred{LogSink: log.WithCallDepth(1).GetSink()})
}

func (d deferred) Info(level int, message string, keysAndValues ...any) {
	d.LogSink.Info(level, message, slices.Concat(d.values, keysAndValues)...)
}

func (d deferred) Error(err error, message string, keysAndValues ...any) {
	d.LogSink.Error(err, message, slices.Concat(d.values, keysAndValues)...)
}

func (d deferred) WithValues(keysAndValues ...any) logr.LogSink {
	return deferred{d.LogSink, slices.Concat(d.values, keysAndValues)}
}

func (d deferred) WithName(name string) logr.LogSink {
	return deferred{d.LogSink.WithName(name), d.values}
}
