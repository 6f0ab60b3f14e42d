package source

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// ErrUnchanged answers a download whose origin still has the version that the caller knows.
var ErrUnchanged = errors.New("the source has not changed")

// Origin is a place that serves a tree of files.
type Origin struct {
	// URL is a Git repository's if Git is set. Otherwise it serves a document or a tarball, by http(s):// or oci://.
	URL string
	Git *GitReference `json:",omitempty"`

	// Digest, as "algorithm:hex", is what the download from an http(s):// URL must match.
	Digest string `json:",omitempty"`

	Access Access
}

// GitReference names a commit by at most one of its fields. Empty means the default branch.
type GitReference struct {
	Branch, Tag, Commit string
}

// String names the origin to a person, without credentials.
func (o Origin) String() string {
	location, err := o.location()
	if err != nil {
		return "URL [not valid]"
	}
	if o.Git == nil {
		return "URL " + display(location)
	}
	name := "Git repository " + display(location)
	switch {
	case o.Git.Branch != "":
		name += fmt.Sprintf(", branch %q", o.Git.Branch)
	case o.Git.Tag != "":
		name += fmt.Sprintf(", tag %q", o.Git.Tag)
	case o.Git.Commit != "":
		name += fmt.Sprintf(", commit %.12s", o.Git.Commit)
	}
	return name
}

// Host returns the server's name, with the port if the URL has one. It is empty if the URL is not valid.
func (o Origin) Host() string {
	location, err := o.location()
	if err != nil {
		return ""
	}
	return strings.ToLower(location.Host)
}

// location does not repeat a bad URL, in which a password could be anywhere.
func (o Origin) location() (*url.URL, error) {
	if o.Git != nil {
		return parseGitURL(o.URL)
	}
	location, err := url.Parse(strings.TrimSpace(o.URL))
	if err != nil || location.Host == "" || !isHTTP(location) && location.Scheme != "oci" {
		return nil, problem("it must start with http://, https:// or oci:// and a host")
	}
	return location, nil
}

// Trees fetches trees of files. It is safe for concurrent use.
type Trees struct {
	limits limits
	charts *Charts
}

// NewTrees returns a Trees that fetches the dependencies of charts through charts.
func NewTrees(charts *Charts) *Trees {
	return &Trees{limits: charts.limits, charts: charts}
}

// Download returns all that an origin holds, or ErrUnchanged if known is still its Snapshot's Version.
// Any other error, but that of ctx, is an *Error.
func (t *Trees) Download(ctx context.Context, origin Origin, known string) (*Snapshot, error) {
	location, err := origin.location()
	if err != nil {
		return nil, &Error{Kind: Unusable, Cause: err}
	}
	limited, cancel := context.WithTimeout(ctx, t.limits.fetch)
	defer cancel()
	snapshot, err := t.download(limited, location, origin, known)
	_, classified := errors.AsType[*Error](err)
	_, oversized := errors.AsType[limitError](err)
	switch {
	case err == nil, errors.Is(err, ErrUnchanged), classified:
		return snapshot, err
	case oversized:
		return nil, &Error{Kind: Unusable, Cause: err}
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		err = t.limits.tooSlow()
	}
	return nil, &Error{Kind: Unreachable, Cause: err}
}

func (t *Trees) download(ctx context.Context, location *url.URL, origin Origin, known string) (*Snapshot, error) {
	if location.Scheme == "ssh" {
		return t.fromGit(ctx, &sshRemote{location: location, access: origin.Access, limits: t.limits}, *origin.Git, known)
	}
	origin.Access.takeLogin(location)
	transport, err := newTransport(origin.Access, t.limits.response)
	if err != nil {
		return nil, err
	}
	defer transport.CloseIdleConnections()

	client := repositoryClient{client: newClient(transport), location: location, access: origin.Access}
	switch {
	case origin.Git != nil:
		return t.fromGit(ctx, &httpRemote{repositoryClient: client, limit: t.limits.downloadBytes}, *origin.Git, known)
	case location.Scheme == "oci":
		return t.fromArtifact(ctx, transport, location, origin.Access, known)
	default:
		return t.fromURL(ctx, client, origin.Digest, known)
	}
}
