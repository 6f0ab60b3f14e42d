package sandbox

import (
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
)

const tailLines = 20

// Log is a file of lines that a process appends to, seen from some point on.
type Log struct {
	Path  string
	start int64
}

func logIn(dir, name string) Log {
	return Log{Path: filepath.Join(dir, name+".log")}
}

// FromNow returns the same log without what it holds so far.
func (l Log) FromNow() Log {
	if info, err := os.Stat(l.Path); err == nil {
		l.start = info.Size()
	}
	return l
}

// Lines returns the lines that have been written in full.
func (l Log) Lines() ([]string, error) {
	file, err := os.Open(l.Path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	// A file grows page by page, so start can be within a line. The byte before it tells.
	from := max(l.start-1, 0)
	content, err := io.ReadAll(io.NewSectionReader(file, from, math.MaxInt64-from))
	if err != nil {
		return nil, err
	}
	text := string(content)
	if l.start > 0 {
		_, text, _ = strings.Cut(text, "\n")
	}
	lines := strings.Split(text, "\n")
	return lines[:len(lines)-1], nil
}

// Tail returns the last lines under a heading, for a failure report.
func (l Log) Tail(count int) string {
	lines, err := l.Lines()
	if err != nil {
		lines = []string{err.Error()}
	}
	return fmt.Sprintf("--- %s\n%s", l.Path, strings.Join(lines[max(0, len(lines)-count):], "\n"))
}
