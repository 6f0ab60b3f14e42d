package source

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"

	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// ErrorKind says what a failure to fetch a tree means for its content.
type ErrorKind int

// The values of ErrorKind.
const (
	// Unreachable says nothing about the content: the download failed.
	Unreachable ErrorKind = iota
	// Absent means that the origin does not exist.
	Absent
	// Hidden means that the origin seems not to exist, by an answer that can have other causes.
	Hidden
	// NoSuchPath means that the origin exists, and lacks what was selected.
	NoSuchPath
	// Unusable means that the request, or what it selects, is wrong or too large.
	Unusable
	// DependencyFailed means that a chart's dependency could not be fetched.
	DependencyFailed
)

// Error is a failure to fetch a tree.
type Error struct {
	Kind  ErrorKind
	Cause error
}

func (e *Error) Error() string { return e.Cause.Error() }
func (e *Error) Unwrap() error { return e.Cause }

// problem is an error in our own words, which makes it safe to show.
type problem string

func (p problem) Error() string { return string(p) }

func problemf(format string, args ...any) error {
	return problem(fmt.Sprintf(format, args...))
}

// limitError is a problem that another try would only repeat, at a high cost.
type limitError struct{ problem }

func (e limitError) Unwrap() error { return e.problem }

func overLimitf(format string, args ...any) error {
	return limitError{problem(fmt.Sprintf(format, args...))}
}

const errDigestMismatch = problem("the download does not match its digest")

// failed words an error of a transfer afresh. The original can hold ports, times,
// signed URLs and whatever the server chose to say.
func failed(doing string, err error) error {
	if _, ok := errors.AsType[limitError](err); ok {
		return overLimitf("%s: %s", doing, cause(err))
	}
	return problemf("%s: %s", doing, cause(err))
}

func cause(err error) string {
	if own, ok := errors.AsType[problem](err); ok {
		return string(own)
	}
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return statusError(response.StatusCode).Error()
	}
	switch {
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return statusError(http.StatusUnauthorized).Error()
	case errors.Is(err, errdef.ErrNotFound):
		return statusError(http.StatusNotFound).Error()
	case errors.Is(err, content.ErrMismatchedDigest), errors.Is(err, content.ErrTrailingData):
		return string(errDigestMismatch)
	}
	if reason := tlsCause(err); reason != "" {
		return reason
	}
	return networkCause(err)
}

func tlsCause(err error) string {
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return "the server's certificate is signed by an unknown authority"
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return "the server's certificate is for another host name"
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "the server's certificate has expired or is not yet valid"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the server's certificate is not valid"
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return "the server does not speak TLS; use http://, or plainHTTP for a registry"
	}
	return ""
}

func networkCause(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		if lookup.IsNotFound {
			return "no such host"
		}
		return "the host name could not be resolved"
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return "the server did not answer in time"
	}
	// One dropped connection shows as any of these, by chance.
	for _, dropped := range []error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE, net.ErrClosed} {
		if errors.Is(err, dropped) {
			return "the server closed the connection"
		}
	}
	if strings.HasSuffix(err.Error(), "http: server closed idle connection") { // net/http does not export it.
		return "the server closed the connection"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok && operation.Op == "remote error" {
		return "the server refused the handshake: " + operation.Err.Error()
	}
	return "the server's answer was not valid"
}

func statusError(code int) error {
	message := strings.TrimSpace(fmt.Sprintf("the server answered %d %s", code, http.StatusText(code)))
	if code == http.StatusUnauthorized || code == http.StatusForbidden {
		message += "; check the credentials"
	}
	return problem(message)
}
