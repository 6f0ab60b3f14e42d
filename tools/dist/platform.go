package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

const cli = "capstanctl"

type platform struct{ os, arch string }

func parsePlatform(text string) (platform, error) {
	system, arch, _ := strings.Cut(text, "/")
	if system == "" || arch == "" {
		return platform{}, fmt.Errorf("the platform %q is not OS/ARCH, such as linux/arm64", text)
	}
	return platform{system, arch}, nil
}

func (p platform) String() string { return p.os + "/" + p.arch }

// runsPods reports whether hub and agent are built too, beside the CLI.
func (p platform) runsPods() bool { return p.os == "linux" }

// archive packs files into one folder, in the format that the platform opens unaided.
func (p platform) archive(version string, files []file) (file, error) {
	folder := strings.Join([]string{"capstan", version, p.os, p.arch}, "_")
	pack, suffix := packTarGzip, ".tar.gz"
	if p.os == "windows" {
		pack, suffix = packZip, ".zip"
	}
	data, err := pack(inFolder(folder, files))
	return file{name: folder + suffix, data: data}, err
}

func isCLI(f file) bool { return strings.HasPrefix(f.name, cli) }

// build returns the platform's programs, static and free of this machine's paths.
func build(ctx context.Context, root, version string, p platform) ([]file, error) {
	dir, err := os.MkdirTemp("", "capstan-dist-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	programs := "./cmd/" + cli
	if p.runsPods() {
		programs = "./cmd/..."
	}
	command := exec.CommandContext(ctx, "go", "build", "-trimpath", "-o", dir,
		"-ldflags", "-s -w -X capstan.dev/capstan/pkg/version.stamped="+version, programs)
	command.Dir = root
	command.Env = append(command.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch)
	if output, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building for %s: %w\n%s", p, err, output)
	}
	files, err := readFiles(os.DirFS(dir))
	for i := range files {
		files[i].mode = 0o755
	}
	return files, err
}
