package source

import (
	"cmp"
	"context"
	_ "crypto/sha512" // Flux can be set to use SHA-384 and SHA-512.
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
)

func (t *Trees) fromURL(ctx context.Context, client repositoryClient, wanted, known string) (*Snapshot, error) {
	if wanted != "" {
		if digest.Digest(wanted).Validate() != nil {
			return nil, &Error{Kind: Unusable, Cause: problem("its digest is not a valid sha256, sha384 or sha512 one")}
		}
		if known == wanted {
			return nil, ErrUnchanged
		}
	}
	// Some servers label a tarball as gzip-encoded. Go would unpack it, unless the header is our own.
	header := http.Header{"Accept-Encoding": {"identity"}}
	if _, etag, found := strings.Cut(known, " "); found {
		header.Set("If-None-Match", etag)
	}
	response, err := client.send(ctx, http.MethodGet, client.location, header, nil, t.limits.downloadBytes)
	switch {
	case errors.Is(err, statusError(http.StatusNotModified)) && known != "":
		return nil, ErrUnchanged
	case wanted == "" && (errors.Is(err, statusError(http.StatusNotFound)) || errors.Is(err, statusError(http.StatusGone))):
		return nil, notFound(client.location, client.access, problem(cause(err)))
	case err != nil:
		return nil, failed("downloading it", err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, failed("downloading it", err)
	}

	sum := digest.Digest(cmp.Or(wanted, "sha256:")).Algorithm().FromBytes(body).String()
	if wanted != "" && sum != wanted {
		return nil, errDigestMismatch
	}
	snapshot := newSnapshot(sum, t.limits)
	if etag := response.Header.Get("ETag"); etag != "" && wanted == "" {
		snapshot.Version += " " + etag
	}
	if snapshot.Version == known {
		return nil, ErrUnchanged
	}
	return snapshot, snapshot.addDownload(path.Base(client.location.Path), body)
}

// notFound does not take a server at its word when it was shown credentials:
// many hide what is private behind a 404 once those have expired.
func notFound(location *url.URL, access Access, cause error) error {
	if access.hasLogin() || location.RawQuery != "" {
		return &Error{Kind: Hidden, Cause: cause}
	}
	return &Error{Kind: Absent, Cause: cause}
}

// fromArtifact lays the layers of an OCI artifact over each other.
func (t *Trees) fromArtifact(ctx context.Context, transport http.RoundTripper, location *url.URL, access Access, known string) (*Snapshot, error) {
	reference, err := registry.ParseReference(location.Host + location.Path)
	if err != nil {
		return nil, &Error{Kind: Unusable, Cause: problem("it is not of the form oci://HOST/REPOSITORY:TAG or oci://HOST/REPOSITORY@DIGEST")}
	}
	repository := openRegistry(transport, reference, access, nil)
	descriptor, text, err := oras.FetchBytes(ctx, repository, reference.ReferenceOrDefault(), oras.DefaultFetchBytesOptions)
	if errors.Is(err, errdef.ErrNotFound) {
		return nil, notFound(location, access, problem("the registry has no such artifact"))
	}
	if err != nil {
		return nil, failed("reading the manifest", err)
	}
	if descriptor.Digest.String() == known {
		return nil, ErrUnchanged
	}
	var manifest ocispec.Manifest
	if json.Unmarshal(text, &manifest) != nil || len(manifest.Layers) == 0 {
		return nil, problem("the artifact has no layers")
	}

	snapshot, left := newSnapshot(descriptor.Digest.String(), t.limits), t.limits.downloadBytes
	for _, layer := range manifest.Layers {
		if layer.Size > left {
			return nil, overLimitf("its layers have at least %d bytes, over the limit of %d", uint64(t.limits.downloadBytes-left)+uint64(layer.Size), t.limits.downloadBytes)
		}
		left -= layer.Size
		body, err := content.FetchAll(ctx, repository.Blobs(), layer)
		if err != nil {
			return nil, failed("downloading a layer", err)
		}
		if err := snapshot.addDownload(cmp.Or(layer.Annotations[ocispec.AnnotationTitle], layer.Digest.Encoded()+".yaml"), body); err != nil {
			return nil, err
		}
	}
	return snapshot, nil
}
