package redact

import (
	"encoding/json"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
)

func TestLeaves(t *testing.T) {
	NewWithT(t).Expect(Leaves(map[string]any{
		"password": "hunter2", "short": "abc", "enabled": true, "none": nil,
		"nested": []any{map[string]any{"pin": json.Number("12345678"), "again": "hunter2"}},
	})).To(Equal([]string{"12345678", "hunter2"}))
}

func TestValues(t *testing.T) {
	for name, test := range map[string]struct {
		secrets    []string
		text, want string
	}{
		"as written":             {[]string{"hunter2"}, `bad "hunter2", hunter2`, `bad "***", ***`},
		"escaped":                {[]string{"two\n\"lines\""}, `got "two\n\"lines\""`, `got "***"`},
		"encoded":                {[]string{"hunter2"}, "got aHVudGVyMg==", "got ***"},
		"decoded":                {[]string{"aHVudGVyMg=="}, "got hunter2", "got ***"},
		"with an exponent":       {[]string{"1234567890123456789012"}, "got 1.2345678901234568e+21", "got ***"},
		"holding another":        {[]string{"password", "password-of-root"}, "got password-of-root", "got ***"},
		"long, inside a word":    {[]string{"s3cr3t-t0ken"}, "Bearers3cr3t-t0kenX", "Bearer***X"},
		"short, inside a word":   {[]string{"valid"}, `Invalid value "valid"`, `Invalid value "***"`},
		"too short to tell from": {[]string{"a"}, "not a map", "not a map"},
	} {
		t.Run(name, func(t *testing.T) {
			cause := errors.New(test.text)
			NewWithT(t).Expect(Values(cause, test.secrets)).To(And(MatchError(test.want), MatchError(cause)))
		})
	}
	NewWithT(t).Expect(Values(nil, []string{"hunter2"})).To(Succeed())
}

func TestQuotations(t *testing.T) {
	for _, text := range []string{
		"a.yaml: cannot read `hunter2` as a map",
		"a.yaml: no kind in map[password:hunter2]",
		`a.yaml: no kind in {"password": "hunter2"}`,
		"a.yaml: cannot parse\npassword: hunter2",
	} {
		NewWithT(t).Expect(Quotations(errors.New(text))).To(MatchError(And(HavePrefix("a.yaml: "), Not(ContainSubstring("hunter2")))))
	}
}
