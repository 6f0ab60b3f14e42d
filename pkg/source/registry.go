package source

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

const (
	chartMediaType       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyChartMediaType = "application/tar+gzip"
	provenanceMediaType  = "application/vnd.cncf.helm.chart.provenance.v1.prov"

	maxTags = 100_000
)

// fromRegistry returns a chart's archive, and its provenance file if that is to be verified.
func (c *Charts) fromRegistry(ctx context.Context, transport http.RoundTripper, location *url.URL, request ChartRequest) (archive, provenance []byte, err error) {
	reference := registry.Reference{Registry: location.Host, Repository: strings.TrimPrefix(location.Path+"/"+request.Name, "/")}
	if reference.Validate() != nil {
		return nil, nil, problem("the URL and the chart's name do not make a valid OCI repository name")
	}
	repository := openRegistry(transport, reference, request.Access, c.tokenCache(location, request))
	manifest, err := findManifest(ctx, repository, request.Version)
	if err != nil {
		return nil, nil, err
	}
	read := func(what string, limit int64, mediaTypes ...string) ([]byte, error) {
		i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool { return slices.Contains(mediaTypes, layer.MediaType) })
		if i < 0 {
			return nil, problemf("the artifact holds no Helm %s", what)
		}
		if size := manifest.Layers[i].Size; size > limit {
			return nil, failed("downloading the "+what, tooLarge(size, limit))
		}
		data, err := content.FetchAll(ctx, repository.Blobs(), manifest.Layers[i])
		if err != nil {
			return nil, failed("downloading the "+what, err)
		}
		return data, nil
	}
	archive, err = read("archive", c.limits.archiveBytes, chartMediaType, legacyChartMediaType)
	if err == nil && len(request.Keyring) > 0 {
		provenance, err = read("provenance file", maxMetadataBytes, provenanceMediaType)
	}
	return archive, provenance, err
}

// tokenCache returns the cache that is kept for these credentials, or nil if the request wants none.
func (c *Charts) tokenCache(location *url.URL, request ChartRequest) auth.Cache {
	if !request.CacheTokens {
		return nil
	}
	key := newAccessKey(location, request.Access)
	cache, found := c.tokens.Get(key)
	if !found {
		cache = auth.NewCache()
		c.tokens.Add(key, cache)
	}
	return cache.(auth.Cache)
}

func openRegistry(transport http.RoundTripper, reference registry.Reference, access Access, tokens auth.Cache) *remote.Repository {
	if tokens == nil {
		tokens = auth.NewCache()
	}
	return &remote.Repository{
		Reference: reference,
		PlainHTTP: access.PlainHTTP,
		Client: &auth.Client{
			Client:     newClient(transport),
			Header:     http.Header{"User-Agent": {userAgent}},
			Cache:      tokens,
			Credential: auth.StaticCredential(reference.Host(), auth.Credential{Username: access.Username, Password: access.Password, AccessToken: access.Token}),
		},
	}
}

// findManifest lists tags only when it must, since that is slow and not always allowed.
func findManifest(ctx context.Context, repository *remote.Repository, wanted string) (ocispec.Manifest, error) {
	if IsExactVersion(wanted) {
		for _, version := range spellings(wanted) {
			manifest, err := fetchManifest(ctx, repository, version)
			if err == nil {
				return manifest, nil
			}
			if !errors.Is(err, errdef.ErrNotFound) {
				return manifest, failed("reading the manifest", err)
			}
		}
	}
	versions, err := listVersions(ctx, repository)
	switch {
	case err == nil:
	case isNotFound(err):
		return ocispec.Manifest{}, problem("the registry has no such chart")
	case IsExactVersion(wanted):
		return ocispec.Manifest{}, failed("no such version; listing versions", err)
	default:
		return ocispec.Manifest{}, failed("listing versions", err)
	}
	version, err := pickVersion(versions, wanted)
	if err != nil {
		return ocispec.Manifest{}, err
	}
	manifest, err := fetchManifest(ctx, repository, version)
	if err != nil {
		return manifest, failed("reading the manifest", err)
	}
	return manifest, nil
}

func isNotFound(err error) bool {
	response, ok := errors.AsType[*errcode.ErrorResponse](err)
	return ok && response.StatusCode == http.StatusNotFound
}

func fetchManifest(ctx context.Context, repository *remote.Repository, version string) (ocispec.Manifest, error) {
	var manifest ocispec.Manifest
	// A tag cannot hold "+", so Helm writes it as "_".
	_, text, err := oras.FetchBytes(ctx, repository, strings.ReplaceAll(version, "+", "_"), oras.DefaultFetchBytesOptions)
	if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	return manifest, err
}

func listVersions(ctx context.Context, repository *remote.Repository) ([]string, error) {
	var versions []string
	seen := 0
	err := repository.Tags(ctx, "", func(tags []string) error {
		if seen += len(tags); seen > maxTags {
			return problemf("there are more than the limit of %d tags", maxTags)
		}
		for _, tag := range tags {
			// Other tags, such as a build's number, must not pass for the newest version.
			if version := strings.ReplaceAll(tag, "_", "+"); IsExactVersion(version) {
				versions = append(versions, version)
			}
		}
		return nil
	})
	return versions, err
}
