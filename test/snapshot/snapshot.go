// Package snapshot compares text for people with golden files. Unlike those of
// test/compatibility, these promise nothing: "go test -update" rewrites them.
package snapshot

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// Match fails a test unless a file holds the text.
func Match(t *testing.T, path, text string) {
	t.Helper()
	if *update {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	golden, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if difference := cmp.Diff(string(golden), text); difference != "" {
		t.Errorf("%s is out of date (-has +would have). If the change is meant, run the test with -update.\n%s", path, difference)
	}
}
