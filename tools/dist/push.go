package main

import (
	"context"
	"fmt"
	"path/filepath"

	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content/oci"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/retry"
)

// push copies the image in dir to a registry, with the login that "docker login" has kept, and returns its digest.
func push(ctx context.Context, dir, reference string, plainHTTP bool) (string, error) {
	target, err := remote.NewRepository(reference)
	if err != nil || target.Reference.ValidateReferenceAsTag() != nil {
		return "", fmt.Errorf("the image %q is not of the form REGISTRY/NAME:TAG", reference)
	}
	logins, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if err != nil {
		return "", err
	}
	target.PlainHTTP = plainHTTP
	target.Client = &auth.Client{Client: retry.DefaultClient, Cache: auth.NewCache(), Credential: credentials.Credential(logins)}

	path := filepath.Join(dir, imageName)
	archive, err := oci.NewFromTar(ctx, path)
	if err != nil {
		return "", fmt.Errorf(`reading %s, which "make dist" writes: %w`, path, err)
	}
	versions, err := registry.Tags(ctx, archive)
	if err != nil || len(versions) != 1 {
		return "", fmt.Errorf(`%s does not hold one image: run "make dist" again`, path)
	}
	pushed, err := oras.Copy(ctx, archive, versions[0], target, target.Reference.Reference, oras.DefaultCopyOptions)
	if err != nil {
		return "", fmt.Errorf("pushing %s: %w", reference, err)
	}
	return pushed.Digest.String(), nil
}
