package main

import (
	"archive/tar"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	ociv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/cert"

	"capstan.dev/capstan/test/repository"
)

var _ = Describe("The image", func() {
	images := []platformImage{
		{platform{"linux", "amd64"}, []file{{"capstan-hub", 0o755, []byte("for amd64")}}},
		{platform{"linux", "arm64"}, []file{{"capstan-hub", 0o755, []byte("for arm64")}}},
	}

	It("is the same each time", func() {
		Expect(succeeding(packageImage("v1", "", images))).To(Equal(succeeding(packageImage("v1", "", images))))
	})

	It("is pushed with Docker's login, and has each platform's program, a user and the public roots", func(ctx context.Context) {
		registry := repository.StartOCI(repository.Options{Username: "me", Password: "secret"})
		DeferCleanup(registry.Close)
		dir, reference := GinkgoT().TempDir(), registry.Host()+"/team/capstan:v1"
		GinkgoT().Setenv("DOCKER_CONFIG", dir)
		Expect(push(ctx, dir, reference, true)).Error().To(MatchError(ContainSubstring(`"make dist" writes`)))
		Expect(release{dir: dir, progress: io.Discard}.save([]file{succeeding(packageImage("v1", "", images))})).To(Succeed())
		Expect(push(ctx, dir, registry.Host()+"/capstan", true)).Error().To(MatchError(ContainSubstring("REGISTRY/NAME:TAG")))
		Expect(push(ctx, dir, reference, true)).Error().To(MatchError(ContainSubstring("credential")))

		login := `{"auths": {"` + registry.Host() + `": {"auth": "` + base64.StdEncoding.EncodeToString([]byte("me:secret")) + `"}}}`
		Expect(os.WriteFile(filepath.Join(dir, "config.json"), []byte(login), 0o600)).To(Succeed())
		digest := succeeding(push(ctx, dir, reference, true))

		for _, arch := range []string{"amd64", "arm64"} {
			image := pull(ctx, reference+"@"+digest, arch, remote.WithAuth(&authn.Basic{Username: "me", Password: "secret"}))
			Expect(image.ConfigFile()).To(And(HaveField("Architecture", arch), HaveField("Config.User", "65532:65532")))
			files := filesOf(image)
			Expect(files).To(HaveKeyWithValue("capstan-hub", file{"capstan-hub", 0o755, []byte("for " + arch)}))
			Expect(cert.ParseCertsPEM(files["etc/ssl/certs/ca-certificates.crt"].data)).To(ContainElement(HaveField("Subject.CommonName", "ISRG Root X1")))
		}
	})
})

var _ = DescribeTable("The chart's version", func(version, want string) {
	Expect(chartVersion(version)).To(Equal(want))
},
	Entry(nil, "v1.2.3", "1.2.3"),
	Entry(nil, "v1.2.3-4-gabc1234-dirty", "1.2.3-4-gabc1234-dirty"),
	Entry(nil, "0123456", "0.0.0-g0123456"),
	Entry(nil, "nightly_2", "0.0.0-gnightly-2"),
)

func pull(ctx context.Context, reference, arch string, options ...remote.Option) ociv1.Image {
	GinkgoHelper()
	options = append(options, remote.WithContext(ctx), remote.WithPlatform(ociv1.Platform{OS: "linux", Architecture: arch}))
	image := succeeding(remote.Image(succeeding(name.ParseReference(reference)), options...))
	Expect(validate.Image(image)).To(Succeed())
	return image
}

func filesOf(image ociv1.Image) map[string]file {
	GinkgoHelper()
	flattened := mutate.Extract(image)
	defer func() { _ = flattened.Close() }()
	files := map[string]file{}
	for archive := tar.NewReader(flattened); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		Expect(err).NotTo(HaveOccurred())
		files[header.Name] = file{header.Name, header.FileInfo().Mode(), succeeding(io.ReadAll(archive))}
	}
}
