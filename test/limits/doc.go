// Package limits holds the limits that docs/guarantees.md states: that they are those of the code,
// that input far beyond them is refused in little memory, and that cost below them grows linearly.
package limits
