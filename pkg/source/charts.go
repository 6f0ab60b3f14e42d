// Package source fetches Helm charts from HTTP repositories and OCI registries.
//
// It reads no Docker or Helm configuration, and neither retries nor keeps archives.
// Its errors hold no credentials and read the same on each attempt, so they can go into status.
package source

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"
)

// ChartRequest names a chart to fetch.
type ChartRequest struct {
	// RepositoryURL is an http(s):// repository, or the oci:// path above the chart.
	RepositoryURL string
	Name          string
	// Version is a version or a range. Empty means the newest that is not a pre-release.
	Version string
	Access  Access
}

// Access is what it takes to reach a repository.
type Access struct {
	// Username and Password go only to the repository's scheme, host and port,
	// and to the token service that a registry names.
	Username, Password string
	// CA holds PEM certificates to trust besides the system's.
	CA                    []byte
	InsecureSkipTLSVerify bool
	// PlainHTTP talks to an OCI registry without TLS.
	PlainHTTP bool
}

// Chart is a packaged chart. Name and Version are those of its Chart.yaml.
type Chart struct {
	Name, Version string
	Archive       []byte
}

// limits bound a fetch. Tests shrink them.
type limits struct {
	// response bounds connecting, and then the wait for each response's header.
	response, fetch          time.Duration
	indexBytes, archiveBytes int64
}

func (l limits) tooSlow() error {
	return problemf("the download took longer than the limit of %s", l.fetch)
}

// Charts fetches charts. It is safe for concurrent use.
type Charts struct {
	limits  limits
	indexes *indexCache
}

// NewCharts returns a Charts that shares the download of an index between requests that come close together.
func NewCharts() *Charts {
	return &Charts{
		limits:  limits{response: 10 * time.Second, fetch: 2 * time.Minute, indexBytes: 256 << 20, archiveBytes: 32 << 20},
		indexes: newIndexCache(30 * time.Second),
	}
}

// Fetch downloads a chart and verifies its digest.
func (c *Charts) Fetch(ctx context.Context, request ChartRequest) (Chart, error) {
	subject := fmt.Sprintf("chart %q", request.Name)
	if request.Version != "" {
		subject += fmt.Sprintf(" version %q", request.Version)
	}
	location, err := parseRepositoryURL(request.RepositoryURL)
	if err != nil {
		return Chart{}, fmt.Errorf("%s: %w", subject, err)
	}
	if login := location.User; login != nil && request.Access.Username == "" && request.Access.Password == "" {
		request.Access.Username = login.Username()
		request.Access.Password, _ = login.Password()
	}
	location.User = nil

	limited, cancel := context.WithTimeout(ctx, c.limits.fetch)
	defer cancel()
	chart, err := c.fetch(limited, location, request)
	switch {
	case err == nil:
		return chart, nil
	case ctx.Err() != nil:
		err = ctx.Err()
	case limited.Err() != nil:
		err = c.limits.tooSlow()
	}
	return Chart{}, fmt.Errorf("%s from %s: %w", subject, display(location), err)
}

func (c *Charts) fetch(ctx context.Context, location *url.URL, request ChartRequest) (Chart, error) {
	transport, err := newTransport(request.Access, c.limits.response)
	if err != nil {
		return Chart{}, err
	}
	defer transport.CloseIdleConnections()

	var archive []byte
	if location.Scheme == "oci" {
		archive, err = c.fromRegistry(ctx, transport, location, request)
	} else {
		archive, err = c.fromRepository(ctx, transport, location, request)
	}
	if err != nil {
		return Chart{}, err
	}
	return readChart(archive)
}

// parseRepositoryURL does not repeat a bad URL, in which a password could be anywhere.
func parseRepositoryURL(raw string) (*url.URL, error) {
	location, err := url.Parse(strings.TrimSpace(raw))
	if err != nil {
		return nil, problem("the repository URL is not a valid URL")
	}
	if location.Host == "" || location.Scheme != "http" && location.Scheme != "https" && location.Scheme != "oci" {
		return nil, problem("the repository URL must start with http://, https:// or oci:// and a host")
	}
	location.Path, location.RawPath = strings.TrimRight(location.Path, "/"), strings.TrimRight(location.RawPath, "/")
	return location, nil
}

// display leaves out the parts of a URL that can hold credentials.
func display(location *url.URL) string {
	if strings.Contains(location.Path+location.RawQuery+location.Fragment, "@") {
		// An unescaped "/", "?" or "#" in a password moves it into the host and the path.
		return location.Scheme + "://[hidden]"
	}
	return (&url.URL{Scheme: location.Scheme, Host: location.Host, Path: location.Path}).String()
}
