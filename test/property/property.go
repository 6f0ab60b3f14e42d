// Package property runs rapid from a fixed seed, and has the generators that several packages share.
//
// RAPID_SEED chooses another seed, or a random one if it is 0, and RAPID_CHECKS the number of cases.
package property

import (
	"flag"
	"os"
	"strconv"

	"pgregory.net/rapid"
)

// This runs before flags are parsed, so -rapid.seed still wins.
func init() {
	if os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1") // Package rapid has defined it.
	}
}

// Check tests a property.
func Check(t rapid.TB, holds func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, holds)
}

// CheckFew is Check with a twentieth of the cases, for a property that moves megabytes. It must not run in parallel with another.
func CheckFew(t rapid.TB, holds func(*rapid.T)) {
	t.Helper()
	checks := flag.Lookup("rapid.checks").Value
	usual := checks.String()
	defer func() { _ = checks.Set(usual) }()
	count, _ := strconv.Atoi(usual)
	_ = checks.Set(strconv.Itoa(max(count/20, 5)))
	rapid.Check(t, holds)
}
