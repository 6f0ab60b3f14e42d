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

	maxTags = 100_000
)

func (c *Charts) fromRegistry(ctx context.Context, transport http.RoundTripper, location *url.URL, request ChartRequest) ([]byte, error) {
	repository, err := openRegistry(transport, location, request)
	if err != nil {
		return nil, err
	}
	manifest, err := findManifest(ctx, repository, request.Version)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool {
		return layer.MediaType == chartMediaType || layer.MediaType == legacyChartMediaType
	})
	if i < 0 {
		return nil, problem("the artifact is not a Helm chart")
	}
	if size := manifest.Layers[i].Size; size > c.limits.archiveBytes {
		return nil, failed("downloading the archive", tooLarge(size, c.limits.archiveBytes))
	}
	archive, err := content.FetchAll(ctx, repository.Blobs(), manifest.Layers[i])
	if err != nil {
		return nil, failed("downloading the archive", err)
	}
	return archive, nil
}

func openRegistry(transport http.RoundTripper, location *url.URL, request ChartRequest) (*remote.Repository, error) {
	reference := registry.Reference{Registry: location.Host, Repository: strings.TrimPrefix(location.Path+"/"+request.Name, "/")}
	if reference.Validate() != nil {
		return nil, problem("the URL and the chart's name do not make a valid OCI repository name")
	}
	return &remote.Repository{
		Reference: reference,
		PlainHTTP: request.Access.PlainHTTP,
		Client: &auth.Client{
			Client:     newClient(transport),
			Header:     http.Header{"User-Agent": {userAgent}},
			Cache:      auth.NewCache(),
			Credential: auth.StaticCredential(reference.Host(), auth.Credential{Username: request.Access.Username, Password: request.Access.Password}),
		},
	}, nil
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
