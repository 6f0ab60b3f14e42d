package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
)

// gitRemote is one conversation with git-upload-pack. The transports of go-git are
// not used: they read the user's SSH configuration, bound no size, and can hang for ever.
type gitRemote interface {
	// advertise returns the list of references.
	advertise(ctx context.Context) (io.Reader, error)
	// upload answers a request with a pack.
	upload(ctx context.Context, request []byte) (io.Reader, error)
	// explain words a failure to read the list.
	explain(err error) error
	close()
}

var scpLike = regexp.MustCompile(`^([\w.-]+)@([\w.-]+):([^@]+)$`)

// parseGitURL does not repeat a bad URL, in which a password could be anywhere.
func parseGitURL(raw string) (*url.URL, error) {
	raw = strings.TrimSpace(raw)
	if parts := scpLike.FindStringSubmatch(raw); parts != nil {
		return &url.URL{Scheme: "ssh", User: url.User(parts[1]), Host: parts[2], Path: parts[3]}, nil
	}
	location, err := url.Parse(raw)
	if err != nil || location.Host == "" || !isHTTP(location) && location.Scheme != "ssh" {
		return nil, problem("it must start with https://, http:// or ssh:// and a host, or be USER@HOST:PATH")
	}
	return location, nil
}

func (t *Trees) fromGit(ctx context.Context, remote gitRemote, reference GitReference, known string) (*Snapshot, error) {
	if reference.Commit != "" && !plumbing.IsHash(reference.Commit) {
		return nil, &Error{Kind: Unusable, Cause: problem("a commit must be written in full, as 40 hexadecimal digits")}
	}
	if known != "" && strings.EqualFold(known, reference.Commit) {
		return nil, ErrUnchanged
	}
	defer remote.close()
	list, err := remote.advertise(ctx)
	if err != nil {
		return nil, err
	}
	advertised := packp.NewAdvRefs()
	if err := advertised.Decode(list); err != nil && !errors.Is(err, packp.ErrEmptyAdvRefs) {
		return nil, remote.explain(err)
	}
	commit, request, err := planFetch(advertised, reference)
	if err != nil {
		return nil, err
	}
	if commit.String() == known {
		return nil, ErrUnchanged
	}
	pack, err := fetchPack(ctx, remote, request)
	if err != nil {
		return nil, failed("fetching the commit", err)
	}
	snapshot := newSnapshot(commit.String(), t.limits)
	return snapshot, snapshot.addCommit(pack, commit)
}

// planFetch finds the commit, and the least that must be asked for to get it.
func planFetch(advertised *packp.AdvRefs, reference GitReference) (plumbing.Hash, *packp.UploadRequest, error) {
	offers := advertised.Capabilities.Supports
	request := packp.NewUploadRequestFromCapabilities(advertised.Capabilities)
	request.Capabilities.Delete(capability.ThinPack)

	commit, tip, err := findCommit(advertised, reference)
	if err != nil {
		return commit, nil, err
	}
	request.Wants = []plumbing.Hash{tip}
	if reference.Commit != "" && !offers(capability.AllowReachableSHA1InWant) && !slices.Contains(slices.Collect(maps.Values(advertised.References)), tip) {
		// This server gives out a commit only with the history that it is part of.
		request.Wants = nil
		for name, hash := range advertised.References {
			if ref := plumbing.ReferenceName(name); ref.IsBranch() || ref.IsTag() {
				request.Wants = append(request.Wants, hash)
			}
		}
		return commit, request, nil
	}
	if offers(capability.Shallow) {
		request.Depth = packp.DepthCommits(1)
		err = request.Capabilities.Set(capability.Shallow)
	}
	return commit, request, err
}

// findCommit also returns what to ask for, which for an annotated tag is not the commit.
func findCommit(advertised *packp.AdvRefs, reference GitReference) (commit, tip plumbing.Hash, err error) {
	if len(advertised.References) == 0 {
		// It may be a mirror that is yet to be filled.
		return commit, tip, &Error{Kind: Hidden, Cause: problem("the repository is empty")}
	}
	var name, noun string
	switch {
	case reference.Commit != "":
		commit = plumbing.NewHash(reference.Commit)
		return commit, commit, nil
	case reference.Branch != "":
		name, noun = "refs/heads/"+reference.Branch, "branch"
	case reference.Tag != "":
		name, noun = "refs/tags/"+reference.Tag, "tag"
	case advertised.Head == nil:
		return commit, tip, problem("the repository has no default branch; name a branch")
	default:
		return *advertised.Head, *advertised.Head, nil
	}
	tip, found := advertised.References[name]
	if !found {
		return commit, tip, &Error{Kind: Absent, Cause: problemf("the repository has no such %s", noun)}
	}
	return cmp.Or(advertised.Peeled[name], tip), tip, nil
}

func fetchPack(ctx context.Context, remote gitRemote, request *packp.UploadRequest) ([]byte, error) {
	var encoded bytes.Buffer
	if err := errors.Join(request.Encode(&encoded), pktline.NewEncoder(&encoded).EncodeString("done\n")); err != nil {
		return nil, err
	}
	answer, err := remote.upload(ctx, encoded.Bytes())
	if err != nil {
		return nil, err
	}
	// We have nothing in common with the server, so the pack follows its NAK.
	for lines := pktline.NewScanner(answer); !bytes.HasPrefix(lines.Bytes(), []byte("NAK")); {
		if lines.Scan() {
			continue
		}
		if _, refused := errors.AsType[*pktline.ErrorLine](lines.Err()); refused {
			return nil, problem("the server does not have it, or refuses to send it")
		}
		return nil, cmp.Or(lines.Err(), io.ErrUnexpectedEOF)
	}
	switch {
	case request.Capabilities.Supports(capability.Sideband64k):
		answer = sideband.NewDemuxer(sideband.Sideband64k, answer)
	case request.Capabilities.Supports(capability.Sideband):
		answer = sideband.NewDemuxer(sideband.Sideband, answer)
	}
	return io.ReadAll(answer)
}
