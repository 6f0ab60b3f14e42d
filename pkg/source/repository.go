package source

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
)

func (c *Charts) fromRepository(ctx context.Context, transport http.RoundTripper, location *url.URL, request ChartRequest) ([]byte, error) {
	client := repositoryClient{client: newClient(transport), location: location, access: request.Access}
	key := newIndexKey(location, request.Access)
	load := func(ctx context.Context) (index, error) {
		// Without a limit of its own, a stalled download would live on while new requests kept joining it.
		ctx, cancel := context.WithTimeout(ctx, c.limits.fetch)
		defer cancel()
		found, err := client.index(ctx, c.limits.indexBytes)
		switch {
		case err == nil:
			return found, nil
		case ctx.Err() != nil:
			return nil, c.limits.tooSlow()
		default:
			return nil, failed("reading index.yaml", err)
		}
	}

	var outdated *indexDownload
	for {
		download, fresh, err := c.indexes.get(ctx, key, outdated, load)
		if err != nil {
			return nil, err
		}
		mayBeOutdated := !fresh && outdated == nil
		outdated = download

		entry, err := download.index.find(request.Name, request.Version)
		if err != nil {
			if mayBeOutdated {
				continue
			}
			return nil, err
		}
		archive, err := client.archive(ctx, entry, c.limits.archiveBytes)
		if err == nil {
			return archive, nil
		}
		// The version may have been published anew, or moved.
		if !mayBeOutdated || !errors.Is(err, errDigestMismatch) && !errors.Is(err, statusError(http.StatusNotFound)) {
			return nil, failed("downloading the archive", err)
		}
	}
}

func (c repositoryClient) index(ctx context.Context, limit int64) (index, error) {
	body, err := c.open(ctx, c.location.JoinPath("index.yaml"), http.Header{}, limit)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	return decodeIndex(body)
}

func (c repositoryClient) archive(ctx context.Context, entry indexEntry, limit int64) ([]byte, error) {
	target, err := c.resolve(entry.url)
	if err != nil {
		return nil, err
	}
	// Some servers label a .tgz as gzip-encoded. Go would unpack it, unless the header is our own.
	body, err := c.open(ctx, target, http.Header{"Accept-Encoding": {"identity"}}, limit)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	archive, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(archive)
	if want := strings.TrimPrefix(entry.digest, "sha256:"); want != "" && !strings.EqualFold(want, hex.EncodeToString(sum[:])) {
		return nil, errDigestMismatch
	}
	return archive, nil
}

// resolve follows Helm: a relative URL is below the repository's path, and inherits its query.
func (c repositoryClient) resolve(reference string) (*url.URL, error) {
	parsed, err := url.Parse(reference)
	if err != nil || reference == "" {
		return nil, problem("the index gives no valid URL for it")
	}
	target := c.location.JoinPath("/").ResolveReference(parsed)
	if target.Scheme == "oci" {
		return nil, problemf("the index points to a registry; fetch %s through an oci:// repository URL", display(target))
	}
	if target.Scheme != "http" && target.Scheme != "https" {
		return nil, problem("the index gives a URL that is not HTTP")
	}
	if parsed.Host == "" && target.RawQuery == "" {
		target.RawQuery = c.location.RawQuery
	}
	return target, nil
}
