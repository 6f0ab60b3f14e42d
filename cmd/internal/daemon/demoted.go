package daemon

import "github.com/go-logr/logr"

// demoted passes all that a library logs, errors too, to the debug level.
type demoted struct{ logr.LogSink }

func (d demoted) Enabled(level int) bool { return d.LogSink.Enabled(level + 1) }

func (d demoted) Info(level int, message string, keysAndValues ...any) {
	d.LogSink.Info(level+1, message, keysAndValues...)
}

func (d demoted) Error(err error, message string, keysAndValues ...any) {
	if d.Enabled(0) {
		d.Info(0, message, append(keysAndValues, "error", err)...)
	}
}

func (d demoted) WithValues(keysAndValues ...any) logr.LogSink {
	return demoted{d.LogSink.WithValues(keysAndValues...)}
}

func (d demoted) WithName(name string) logr.LogSink { return demoted{d.LogSink.WithName(name)} }
