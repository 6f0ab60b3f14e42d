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

// fromRepository returns a chart's archive, and its provenance file if that is to be verified.
func (c *Charts) fromRepository(ctx context.Context, transport http.RoundTripper, location *url.URL, request ChartRequest) (archive, provenance []byte, err error) {
	client := repositoryClient{client: newClient(transport), location: location, access: request.Access}
	key := newAccessKey(location, request.Access)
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
			return nil, nil, err
		}
		mayBeOutdated := !fresh && outdated == nil
		outdated = download

		entry, err := download.index.find(request.Name, request.Version)
		if err != nil {
			if mayBeOutdated {
				continue
			}
			return nil, nil, err
		}
		archive, err := client.archive(ctx, entry, c.limits.archiveBytes)
		if err == nil {
			if len(request.Keyring) > 0 {
				provenance, err = client.provenance(ctx, entry)
			}
			return archive, provenance, err
		}
		// The version may have been published anew, or moved.
		if !mayBeOutdated || !errors.Is(err, errDigestMismatch) && !errors.Is(err, statusError(http.StatusNotFound)) {
			return nil, nil, failed("downloading the archive", err)
		}
	}
}

func (c repositoryClient) index(ctx context.Context, limit int64) (index, error) {
	response, err := c.send(ctx, http.MethodGet, c.location.JoinPath("index.yaml"), http.Header{}, nil, limit)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return decodeIndex(response.Body)
}

func (c repositoryClient) archive(ctx context.Context, entry indexEntry, limit int64) ([]byte, error) {
	target, err := c.resolve(entry.url)
	if err != nil {
		return nil, err
	}
	archive, err := c.read(ctx, target, limit)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(archive)
	if want := strings.TrimPrefix(entry.digest, "sha256:"); want != "" && !strings.EqualFold(want, hex.EncodeToString(sum[:])) {
		return nil, errDigestMismatch
	}
	return archive, nil
}

func (c repositoryClient) provenance(ctx context.Context, entry indexEntry) ([]byte, error) {
	target, err := c.resolve(entry.url)
	if err != nil {
		return nil, err
	}
	target.Path += ".prov"
	if target.RawPath != "" {
		target.RawPath += ".prov"
	}
	provenance, err := c.read(ctx, target, maxMetadataBytes)
	if err != nil {
		return nil, failed("downloading the provenance file", err)
	}
	return provenance, nil
}

func (c repositoryClient) read(ctx context.Context, target *url.URL, limit int64) ([]byte, error) {
	// Some servers label a .tgz as gzip-encoded. Go would unpack it, unless the header is our own.
	response, err := c.send(ctx, http.MethodGet, target, http.Header{"Accept-Encoding": {"identity"}}, nil, limit)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return io.ReadAll(response.Body)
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
	if !isHTTP(target) {
		return nil, problem("the index gives a URL that is not HTTP")
	}
	if parsed.Host == "" && target.RawQuery == "" {
		target.RawQuery = c.location.RawQuery
	}
	return target, nil
}
