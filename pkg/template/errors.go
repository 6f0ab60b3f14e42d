package template

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"runtime"
	"strings"
	"text/template/parse"
)

// MissingKeyError says that a template used a key that is absent or null.
type MissingKeyError struct {
	Template string
	Line     int
	// Path is all that the template asked for, such as .ClusterValues.a.b.
	Path string
	// Key is the first part of Path that has no value.
	Key string
}

func (e *MissingKeyError) Error() string {
	return fmt.Sprintf("template %s, line %d: %s: missing key %.317q", e.Template, e.Line, e.Path, e.Key)
}

// FailError says that a template called fail.
type FailError struct {
	Template string
	Line     int
	// Message is not part of the error's text. Show it only if the template and its data hold no secret.
	Message string
}

func (e *FailError) Error() string {
	return fmt.Sprintf("template %s, line %d: the template called fail", e.Template, e.Line)
}

// problem is an error in our own words, which makes it safe to show.
type problem string

func (p problem) Error() string { return string(p) }

func problemf(format string, args ...any) error {
	return problem(fmt.Sprintf(format, args...))
}

// place gives err the template's name and line.
func (s source) place(pos parse.Pos, err error) error {
	if gap, ok := errors.AsType[*gap](err); ok {
		return &MissingKeyError{Template: s.name, Line: s.line(gap.pos), Path: gap.path(), Key: gap.key()}
	}
	if failure, ok := errors.AsType[*FailError](err); ok {
		return &FailError{Template: s.name, Line: s.line(pos), Message: failure.Message}
	}
	return fmt.Errorf("template %s, line %d: %w", s.name, s.line(pos), err)
}

// callError drops the words of a library function, which tend to quote its arguments.
func callError(function string, err error) error {
	if _, ok := errors.AsType[*FailError](err); ok {
		return err
	}
	if _, ok := errors.AsType[*gap](err); ok {
		return err
	}
	if own, ok := errors.AsType[problem](err); ok {
		return problemf("%s: %s", function, own)
	}
	if invalid, ok := errors.AsType[*syntax.Error](err); ok {
		return problemf("%s: invalid regular expression: %s", function, invalid.Code)
	}
	if fault, ok := errors.AsType[runtime.Error](err); ok && strings.HasSuffix(fault.Error(), "divide by zero") {
		return problemf("%s: division by zero", function)
	}
	return problemf("%s cannot use these arguments", function)
}

var (
	libraryError = regexp.MustCompile(`(?s)^template: ` + rootName + `:(\d+):(?:\d+: executing .*>:)? (.*)`)
	actionStart  = regexp.MustCompile(`started at ` + rootName + `:(\d+)$`)
	// harmlessWords are the beginnings of text/template's messages, up to where they quote the template.
	harmlessWords = regexp.MustCompile(`^(?:unclosed (?:action|comment|left paren|right paren)` +
		`|unterminated (?:quoted string|raw quoted string|character constant)` +
		`|unexpected (?:EOF|"\}"|right paren|\{\{(?:end|else)\}\})|\{\{(?:break|continue)\}\} outside \{\{range\}\}` +
		`|missing value for (?:if|with|range|command|parenthesized pipeline)|undefined variable|bad number syntax` +
		`|bad character|unrecognized character in action|non executable command|too many declarations` +
		`|comment ends before closing delimiter|template: multiple definition of template|max expression depth exceeded` +
		`|can't give argument to non-function|nil is not a command|wrong number of args for (?:and|or|not))`)
)

// reword keeps the line of an error from text/template, and those of its words that are known to be harmless.
func (s source) reword(err error, fallback string) error {
	match := libraryError.FindStringSubmatch(err.Error())
	if match == nil {
		return fmt.Errorf("template %s: %s", s.name, fallback)
	}
	line, message := match[1], match[2]
	if start := actionStart.FindStringSubmatch(message); start != nil {
		line = start[1]
	}
	switch words := harmlessWords.FindString(message); words {
	case "":
	case "unexpected EOF":
		fallback += ": an {{end}} is missing"
	case `unexpected "}"`:
		fallback += ": an action ends with } and not with }}"
	case "bad character":
		fallback += `: bad character; read a key that holds "-" or "/" with index`
	default:
		fallback += ": " + strings.TrimPrefix(words, "template: ")
	}
	return fmt.Errorf("template %s, line %s: %s", s.name, line, fallback)
}
