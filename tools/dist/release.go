package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"capstan.dev/capstan/pkg/install"
)

const (
	manifestName  = "install.yaml"
	imageName     = "capstan-image.tar"
	checksumsName = "checksums.txt"
)

// release is one version's packages.
type release struct {
	// root is the top of the repository, and dir the folder to write to.
	root, dir      string
	version, image string
	platforms      []platform
	progress       io.Writer
}

// write makes every package, and last their checksums. The same source gives the same bytes.
func (r release) write(ctx context.Context) error {
	manifest, err := install.HubManifest(r.image)
	if err != nil {
		return err
	}
	chart, err := packageChart(filepath.Join(r.root, "manifests", "chart"), r.version, manifest)
	if err != nil {
		return err
	}
	license, err := os.ReadFile(filepath.Join(r.root, "LICENSE"))
	if err != nil {
		return err
	}
	notices := []file{{name: "LICENSE", data: license}}
	packages := []file{{name: manifestName, data: manifest}, chart}

	var images []platformImage
	for _, target := range r.platforms {
		fmt.Fprintf(r.progress, "Building for %s (about 5 minutes the first time)\n", target)
		programs, err := build(ctx, r.root, r.version, target)
		if err != nil {
			return err
		}
		archive, err := target.archive(r.version, slices.Concat(programs, notices))
		if err != nil {
			return err
		}
		packages = append(packages, archive)
		if target.runsPods() {
			images = append(images, platformImage{target, slices.DeleteFunc(slices.Concat(programs, notices), isCLI)})
		}
	}
	if len(images) > 0 {
		image, err := packageImage(r.version, r.image, images)
		if err != nil {
			return err
		}
		packages = append(packages, image)
	}
	return r.save(append(packages, checksums(packages)))
}

func (r release) save(packages []file) error {
	if err := os.MkdirAll(r.dir, 0o755); err != nil {
		return err
	}
	for _, p := range packages {
		path := filepath.Join(r.dir, p.name)
		if err := os.WriteFile(path, p.data, 0o644); err != nil {
			return err
		}
		fmt.Fprintln(r.progress, path)
	}
	return nil
}

// checksums are in the form that "sha256sum --check" reads.
func checksums(packages []file) file {
	var lines strings.Builder
	for _, p := range packages {
		fmt.Fprintf(&lines, "%x  %s\n", sha256.Sum256(p.data), p.name)
	}
	return file{name: checksumsName, data: []byte(lines.String())}
}
