package main

import (
	"bytes"
	"encoding/pem"
	"io"
	"io/fs"
	"os"
	"slices"

	ociv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	imagespec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// imageUser is numeric, or a kubelet could not tell that it is not root.
const imageUser = "65532:65532"

// platformImage is what one platform's image holds, beside the base files.
type platformImage struct {
	platform
	files []file
}

// packageImage returns an OCI archive of one image for all the platforms.
// A container runtime that loads it knows it by the reference, if there is one.
func packageImage(version, reference string, images []platformImage) (file, error) {
	var index ociv1.ImageIndex = empty.Index
	for _, p := range images {
		image, err := p.assemble(version)
		if err != nil {
			return file{}, err
		}
		descriptor := ociv1.Descriptor{Platform: &ociv1.Platform{OS: p.os, Architecture: p.arch}}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: descriptor})
	}

	dir, err := os.MkdirTemp("", "capstan-image-")
	if err != nil {
		return file{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	folder, err := layout.Write(dir, empty.Index)
	if err != nil {
		return file{}, err
	}
	names := map[string]string{imagespec.AnnotationRefName: version}
	if reference != "" {
		names["io.containerd.image.name"] = reference
	}
	if err := folder.AppendIndex(index, layout.WithAnnotations(names)); err != nil {
		return file{}, err
	}
	files, err := readFiles(os.DirFS(dir))
	if err != nil {
		return file{}, err
	}
	data, err := packTar(files)
	return file{name: imageName, data: data}, err
}

func (p platformImage) assemble(version string) (ociv1.Image, error) {
	image, err := mutate.ConfigFile(
		mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON),
		&ociv1.ConfigFile{
			OS: p.os, Architecture: p.arch, RootFS: ociv1.RootFS{Type: "layers"},
			Config: ociv1.Config{
				User: imageUser, WorkingDir: "/", Cmd: []string{"/capstan-hub"},
				Labels: map[string]string{
					imagespec.AnnotationTitle: "capstan", imagespec.AnnotationVersion: version, imagespec.AnnotationLicenses: "Apache-2.0",
				},
			},
		})
	if err != nil {
		return nil, err
	}
	archive, err := packTar(slices.Concat(baseFiles(), p.files))
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

// baseFiles are all that the programs need of an operating system.
func baseFiles() []file {
	return []file{
		{name: "etc/", mode: fs.ModeDir | 0o755},
		{name: "etc/passwd", data: []byte("nonroot:x:" + imageUser + "::/tmp:/sbin/nologin\n")},
		{name: "etc/ssl/", mode: fs.ModeDir | 0o755},
		{name: "etc/ssl/certs/", mode: fs.ModeDir | 0o755},
		{name: "etc/ssl/certs/ca-certificates.crt", data: publicRoots()},
		{name: "tmp/", mode: fs.ModeDir | 0o777},
	}
}

// publicRoots are Mozilla's, and not the build machine's, which may trust a company's proxy.
// A PEM file cannot say that a root is trusted only in part, so those are left out.
func publicRoots() []byte {
	var roots []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}
