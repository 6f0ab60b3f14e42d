// Package golden compares today's code with files that earlier releases left. It adds to those files, and never changes what they hold.
package golden

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Advice ends the error for something that no golden file holds yet.
const Advice = `add to the golden files with "go generate ./test/compatibility" (see docs/upgrades.md)`

var extend = flag.Bool("extend", false, "Add what is new to the golden files. Nothing in them is changed or removed.")

// Extending reports whether the tests were asked to add to the golden files.
func Extending() bool { return *extend }

// Create writes a golden file, unless it exists.
func Create(path string, data []byte) error { return write(path, os.O_EXCL, data) }

func write(path string, mode int, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// List returns an error unless a file has exactly these lines, in any order. The file
// may also have the implied ones, which are weaker promises that the entries still keep.
func List(path string, entries []string, implied ...string) error {
	if len(entries) == 0 {
		return fmt.Errorf("%s: found nothing to list", path)
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	promised, today := sets.New[string](), sets.New(entries...)
	for line := range strings.Lines(string(text)) {
		promised.Insert(strings.TrimRight(line, "\r\n"))
	}

	gone, added := promised.Difference(today).Delete(implied...), today.Difference(promised)
	switch {
	case gone.Len() > 0:
		return fmt.Errorf("%s: a release promised what is now gone or changed:\n%s%s", path, lines("- ", gone), lines("+ ", added))
	case added.Len() == 0:
		return nil
	case !Extending():
		return fmt.Errorf("%s lacks these; %s:\n%s", path, Advice, lines("+ ", added))
	}
	return write(path, os.O_APPEND, []byte(lines("", added)))
}

func lines(prefix string, entries sets.Set[string]) string {
	var text strings.Builder
	for _, entry := range sets.List(entries) {
		text.WriteString(prefix + entry + "\n")
	}
	return text.String()
}
