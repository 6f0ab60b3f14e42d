// Command dist makes Capstan's packages, and pushes its image. "make dist" and "make push" run it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	r := release{root: ".", progress: os.Stderr}
	flag.StringVar(&r.dir, "dir", "dist", "The folder of the packages.")
	flag.StringVar(&r.version, "version", "", "The version to stamp.")
	flag.StringVar(&r.image, "image", "", "The reference that install.yaml and the chart name, or to push to.")
	platforms := flag.String("platforms", "", "The platforms to build for, as OS/ARCH with spaces between.")
	pushing := flag.Bool("push", false, "Push the image that is in the folder, and build nothing.")
	plainHTTP := flag.Bool("plain-http", false, "Push without TLS, as to a registry on this machine.")
	flag.Parse()

	if *pushing {
		if r.image == "" {
			return errors.New("say where to push: make push IMAGE=registry.example.com/capstan:v1")
		}
		digest, err := push(ctx, r.dir, r.image, *plainHTTP)
		if err == nil {
			fmt.Println(r.image + "@" + digest)
		}
		return err
	}
	for text := range strings.FieldsSeq(*platforms) {
		parsed, err := parsePlatform(text)
		if err != nil {
			return err
		}
		r.platforms = append(r.platforms, parsed)
	}
	if r.version == "" {
		return errors.New("there is no Git history to take a version from: make dist VERSION=v1.2.3")
	}
	return r.write(ctx)
}
