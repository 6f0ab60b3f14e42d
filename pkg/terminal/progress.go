package terminal

import (
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/briandowns/spinner"
	"github.com/jedib0t/go-pretty/v6/text"
	"k8s.io/cli-runtime/pkg/printers"

	"capstan.dev/capstan/pkg/printable"
)

const (
	// What ends sooner than this shows no spinner, which would only flicker.
	spinAfter = 300 * time.Millisecond

	spinInterval = 100 * time.Millisecond
	dots         = 14
)

// Progress is standard error: it takes notes, warnings and errors, and can show a spinner between them.
type Progress struct {
	out      io.Writer
	spinning atomic.Bool
}

// NewProgress returns a stream that makes printable whatever is written to it.
func NewProgress(out io.Writer) *Progress { return &Progress{out: out} }

// Write implements io.Writer.
func (p *Progress) Write(note []byte) (int, error) {
	if p.spinning.Load() {
		if _, err := io.WriteString(p.out, "\r"+text.EraseLine.Sprint()); err != nil {
			return 0, err
		}
	}
	return printable.Writer(p.out).Write(note)
}

// Error says why a command has failed. Lines that are indented, as commands are, are not wrapped.
func (p *Progress) Error(message string) {
	page := NewPage(p.out)
	first, rest, _ := strings.Cut(message, "\n")
	page.Item(0, Bad.Of("Error: "), Plain.Of(first))
	for line := range strings.Lines(rest) {
		if line = strings.TrimSuffix(line, "\n"); strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t") {
			page.Line(0, Plain.Of(line))
		} else {
			page.Say(0, Plain.Of(line))
		}
	}
	_ = page.Print(p.out) // There is nowhere left to say that this failed.
}

// Spin shows that something is going on until stop is called, and leaves no trace. Without a colour terminal it does nothing.
func (p *Progress) Spin(activity string) (stop func()) {
	file, ok := p.out.(*os.File)
	if !ok || !printers.AllowsColorOutput(file) {
		return func() {}
	}
	wheel := spinner.New(spinner.CharSets[dots], spinInterval,
		spinner.WithWriterFile(file), spinner.WithHiddenCursor(false), spinner.WithSuffix(" "+printable.Line(activity)))
	started := make(chan struct{})
	timer := time.AfterFunc(spinAfter, func() {
		defer close(started)
		p.spinning.Store(true)
		wheel.Start()
	})
	return func() {
		if !timer.Stop() {
			<-started
			wheel.Stop()
			p.spinning.Store(false)
		}
	}
}
