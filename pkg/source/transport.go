package source

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	maxRedirects = 10
	userAgent    = "capstan"
)

func newTransport(access Access, timeout time.Duration) (*confinedTransport, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: access.InsecureSkipTLSVerify} //nolint:gosec // The profile asks for it.
	if len(access.CA) > 0 {
		var err error
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			config.RootCAs = x509.NewCertPool()
		}
		if !config.RootCAs.AppendCertsFromPEM(access.CA) {
			return nil, problem("the CA holds no PEM certificate")
		}
	}
	return &confinedTransport{hosts: access.Hosts, Transport: &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: timeout}).DialContext,
		TLSClientConfig:       config,
		TLSHandshakeTimeout:   timeout,
		ResponseHeaderTimeout: timeout,
		IdleConnTimeout:       timeout,
	}}, nil
}

func newClient(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: checkRedirect}
}

// checkRedirect is stricter than Go, which passes credentials on to a subdomain, another port or plain HTTP.
func checkRedirect(request *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return problemf("more than %d redirects", maxRedirects)
	}
	request.Header.Del("Referer") // It would carry a token in the query.
	if origin(request.URL) != origin(via[0].URL) {
		request.Header.Del("Authorization")
	}
	return nil
}

func origin(u *url.URL) string {
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), portOf(u))
}

func portOf(u *url.URL) string {
	if u.Scheme == "http" {
		return cmp.Or(u.Port(), "80")
	}
	return cmp.Or(u.Port(), "443")
}

// repositoryClient reads from an HTTP server, and from wherever that points.
type repositoryClient struct {
	client   *http.Client
	location *url.URL
	access   Access
}

// send returns a response of status 200, whose body fails past the limit.
func (c repositoryClient) send(ctx context.Context, method string, target *url.URL, header http.Header, body io.Reader, limit int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, target.String(), body)
	if err != nil {
		return nil, err
	}
	request.Header = header
	request.Header.Set("User-Agent", cmp.Or(header.Get("User-Agent"), userAgent))
	switch {
	case origin(target) != origin(c.location) && !c.access.PassCredentialsAll:
	case c.access.Token != "":
		request.Header.Set("Authorization", "Bearer "+c.access.Token)
	case c.access.hasLogin():
		request.SetBasicAuth(c.access.Username, c.access.Password)
	}
	response, err := c.client.Do(request)
	if err != nil {
		return nil, err
	}
	switch {
	case response.StatusCode != http.StatusOK:
		err = statusError(response.StatusCode)
	case response.ContentLength > limit:
		err = tooLarge(response.ContentLength, limit)
	default:
		response.Body = &boundedBody{ReadCloser: response.Body, limit: limit}
		return response, nil
	}
	_ = response.Body.Close()
	return nil, err
}

// boundedBody fails past its limit. io.LimitReader would make a long body look whole.
type boundedBody struct {
	io.ReadCloser
	limit, read int64
}

func (b *boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.read += int64(n); b.read > b.limit {
		return 0, overLimitf("it has at least %d bytes, over the limit of %d", b.limit+1, b.limit)
	}
	return n, err
}

func tooLarge(size, limit int64) error {
	return overLimitf("it has %d bytes, over the limit of %d", size, limit)
}
