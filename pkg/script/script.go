// Package script runs users' Lua and CEL within limits on time, memory and output.
// A script sees only what it is given: no files, network or environment, and nothing of an earlier run.
// What is compiled is safe for concurrent use.
package script

import (
	"fmt"
	"strings"
	"time"
)

const (
	maxScriptBytes  = 1 << 20
	maxOutputBytes  = 16 << 20
	maxMessageBytes = 1024
	maxSteps        = 5_000_000
	// maxTerms bounds statements and expressions. The compiler takes time by the square of the constants.
	maxTerms = 50_000
	// maxWorkBytes bounds the sum of all strings and tables that a run makes.
	maxWorkBytes = 128 << 20
	// maxDepth bounds the nesting of a script's syntax, and of its values.
	maxDepth = 500
	// maxDuration catches what the other limits underrate. Only they give the same verdict on every machine.
	maxDuration = 10 * time.Second
)

// Verdict is what a script says of objects.
type Verdict struct {
	Passed  bool
	Message string
}

// Error is a fault in a script. Its Message can quote the script and what that was given, which no other error does.
type Error struct {
	// Line is zero if unknown.
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

func shorten(message string) string {
	if len(message) > maxMessageBytes {
		message = message[:maxMessageBytes] + "..."
	}
	return strings.ToValidUTF8(message, "")
}
