// Package redact keeps secret values out of errors, which API servers, charts
// and parsers like to quote.
package redact

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	mask = "***"

	// Shorter values cannot be told from the rest of a sentence.
	minLength = 4
)

// Leaves returns the strings and numbers in a JSON-like value, sorted.
func Leaves(value any) []string {
	var leaves []string
	switch value := value.(type) {
	case map[string]any:
		for _, item := range value {
			leaves = append(leaves, Leaves(item)...)
		}
	case []any:
		for _, item := range value {
			leaves = append(leaves, Leaves(item)...)
		}
	case nil, bool:
	default:
		if text := fmt.Sprint(value); len(text) >= minLength {
			leaves = append(leaves, text)
		}
	}
	slices.Sort(leaves)
	return slices.Compact(leaves)
}

// Values masks secrets in an error's text, also where they are escaped, in
// base64, or numbers in exponent form. errors.Is and errors.As see through it.
func Values(err error, secrets []string) error {
	if err == nil || len(secrets) == 0 {
		return err
	}
	var forms []string
	for _, secret := range secrets {
		quoted := strconv.Quote(secret)
		forms = append(forms, secret, quoted[1:len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(secret)))
		if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil {
			forms = append(forms, string(decoded))
		}
		if number, err := strconv.ParseFloat(secret, 64); err == nil {
			forms = append(forms, fmt.Sprint(number))
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })

	text := err.Error()
	for _, form := range forms {
		if len(form) >= minLength {
			text = maskWord(text, form)
		}
	}
	return &masked{text: text, cause: err}
}

// maskWord leaves a short word alone inside a longer one, so that the value
// "valid" does not make "Invalid" unreadable.
func maskWord(text, word string) string {
	if len(word) >= 2*minLength {
		return strings.ReplaceAll(text, word, mask)
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, word)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		left, _ := utf8.DecodeLastRuneInString(before)
		right, _ := utf8.DecodeRuneInString(after)
		if unicode.IsLetter(left) || unicode.IsLetter(right) {
			out.WriteString(word)
		} else {
			out.WriteString(mask)
		}
		text = after
	}
}

// quotation matches what a tool has copied from its input: a dump of a structure, or all lines but the first.
var quotation = regexp.MustCompile("(?s)`[^`]*`|(map\\[|\\{|\n).*")

// Quotations masks whatever an error quotes at length, for when the input was
// secret but could not be parsed to learn its values.
func Quotations(err error) error {
	return &masked{text: quotation.ReplaceAllString(err.Error(), " "+mask), cause: err}
}

type masked struct {
	text  string
	cause error
}

func (m *masked) Error() string { return m.text }
func (m *masked) Unwrap() error { return m.cause }
