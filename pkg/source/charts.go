// Package source fetches Helm charts from HTTP repositories and OCI registries,
// and trees of files from Git repositories, URLs and OCI artifacts.
//
// It reads no Docker, Helm, Git or SSH configuration, and neither retries nor keeps archives.
// Its errors hold no credentials and read the same on each attempt, so they can go into status.
package source

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"k8s.io/utils/lru"
)

// ChartRequest names a chart to fetch. Its JSON is hashed and stored, so a new field must be left out while it is unset.
type ChartRequest struct {
	// RepositoryURL is an http(s):// repository, or the oci:// path above the chart.
	RepositoryURL string
	Name          string
	// Version is a version or a range. Empty means the newest that is not a pre-release.
	Version string
	Access  Access

	// Resolved, if set, is the version that the range stood for before, and is fetched in its place.
	Resolved string `json:"-"`
	// Keyring, if set, holds the PGP keys of which one must have signed the chart's provenance file.
	Keyring []byte `json:",omitempty"`
	// Dependencies, if set, has the subcharts fetched that the chart names and lacks.
	Dependencies *Dependencies `json:",omitempty"`
	// CacheTokens keeps what a registry's token service grants for later fetches with the same Access.
	CacheTokens bool `json:"-"`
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

	// Token is a bearer token, in place of Username and Password.
	Token string `json:",omitempty"`
	// PassCredentialsAll sends the login to every host that a repository's index or a chart's dependencies name.
	PassCredentialsAll bool `json:",omitempty"`
	// SSHKey is a private key, which Password unlocks if need be. KnownHosts must list the server's key.
	SSHKey     []byte `json:",omitempty"`
	KnownHosts []byte `json:",omitempty"`

	// Hosts limits where the fetch may connect.
	Hosts Hosts `json:",omitempty"`
	// Tenant marks a namespaced Profile's fetch, for whoever sets Hosts.
	Tenant bool `json:"-"`
}

func (a *Access) hasLogin() bool { return a.Username != "" || a.Password != "" || a.Token != "" }

// takeLogin removes the login from a URL, and uses it if there is no other.
func (a *Access) takeLogin(location *url.URL) {
	if login := location.User; login != nil && !a.hasLogin() {
		a.Username = login.Username()
		a.Password, _ = login.Password()
	}
	location.User = nil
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
	// A tree is bounded as it is downloaded, as it is unpacked, and as the part that is wanted is packed again.
	downloadBytes, snapshotBytes, bundleBytes int64
}

var defaultLimits = limits{
	response: 10 * time.Second, fetch: 2 * time.Minute, indexBytes: 256 << 20, archiveBytes: 32 << 20,
	downloadBytes: 64 << 20, snapshotBytes: 128 << 20, bundleBytes: 20 << 20,
}

func (l limits) tooSlow() error {
	return problemf("the download took longer than the limit of %s", l.fetch)
}

// Charts fetches charts. It is safe for concurrent use.
type Charts struct {
	limits  limits
	indexes *indexCache
	tokens  *lru.Cache
}

// NewCharts returns a Charts that shares the download of an index between requests that come close together.
func NewCharts() *Charts {
	return &Charts{limits: defaultLimits, indexes: newIndexCache(30 * time.Second), tokens: lru.New(256)}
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
	request.Access.takeLogin(location)
	request.Version = cmp.Or(request.Resolved, request.Version)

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

	var archive, provenance []byte
	if location.Scheme == "oci" {
		archive, provenance, err = c.fromRegistry(ctx, transport, location, request)
	} else {
		archive, provenance, err = c.fromRepository(ctx, transport, location, request)
	}
	if err != nil {
		return Chart{}, err
	}
	chart, err := readChart(archive)
	if err == nil && len(request.Keyring) > 0 {
		err = cmp.Or(verifyProvenance(archive, provenance, request.Keyring), checkSigned(chart, request))
	}
	if err == nil && request.Dependencies != nil {
		// The login may have come from the URL.
		dependencies := *request.Dependencies
		dependencies.Repository, dependencies.Access = request.RepositoryURL, request.Access
		chart.Archive, err = c.withDependencies(ctx, archive, &dependencies)
	}
	return chart, err
}

// parseRepositoryURL does not repeat a bad URL, in which a password could be anywhere.
func parseRepositoryURL(raw string) (*url.URL, error) {
	location, err := url.Parse(strings.TrimSpace(raw))
	if err != nil {
		return nil, problem("the repository URL is not a valid URL")
	}
	if location.Host == "" || !isHTTP(location) && location.Scheme != "oci" {
		return nil, problem("the repository URL must start with http://, https:// or oci:// and a host")
	}
	location.Path, location.RawPath = strings.TrimRight(location.Path, "/"), strings.TrimRight(location.RawPath, "/")
	return location, nil
}

func isHTTP(location *url.URL) bool { return location.Scheme == "http" || location.Scheme == "https" }

// display leaves out the parts of a URL that can hold credentials.
func display(location *url.URL) string {
	if strings.Contains(strings.Replace(location.Path, "@sha256:", "", 1)+location.RawQuery+location.Fragment, "@") {
		// An unescaped "/", "?" or "#" in a password moves it into the host and the path.
		return location.Scheme + "://[hidden]"
	}
	return (&url.URL{Scheme: location.Scheme, Host: location.Host, Path: location.Path}).String()
}
