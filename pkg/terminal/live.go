package terminal

import (
	"fmt"
	"io"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
)

const (
	cursorHome = text.EscapeStart + "H"
	eraseBelow = text.EscapeStart + "J"
)

// Live shows one page after another. A terminal has each drawn over the last, and a pipe gets them in a row.
type Live struct {
	out   io.Writer
	shown string
}

// NewLive returns a Live that has shown nothing yet.
func NewLive(out io.Writer) *Live { return &Live{out: out} }

// InPlace reports whether a page replaces the one before it.
func (l *Live) InPlace() bool {
	_, height := size(l.out)
	return height > 0
}

// Show does nothing if the page looks like the last.
func (l *Live) Show(page *Page) error {
	_, height := size(l.out)
	frame, separator := page.String(), ""
	if height > 0 {
		frame = screenful(frame, height)
	} else if l.shown != "" {
		separator = "\n"
	}
	if frame == l.shown {
		return nil
	}
	l.shown = frame
	_, err := io.WriteString(l.out, separator+frame)
	return err
}

// screenful returns what draws lines over a screen, without scrolling it.
func screenful(frame string, height int) string {
	lines := strings.Split(strings.TrimSuffix(frame, "\n"), "\n")
	if room := max(height-1, 2); len(lines) > room {
		lines = append(lines[:room-1], fmt.Sprintf("... %d more lines", len(lines)-room+1))
	}
	// Each line is erased before it is drawn: afterwards, that would take the last column of a full one.
	erase := text.EraseLine.Sprint()
	return cursorHome + erase + strings.Join(lines, "\n"+erase) + "\n" + eraseBelow
}
