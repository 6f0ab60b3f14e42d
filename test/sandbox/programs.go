package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// RepositoryRoot finds the top of the repository from the working directory.
func RepositoryRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "test", "controlplane", "go.mod")); err == nil {
			return dir, nil
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", errors.New("the sandbox must be run from inside the Capstan repository")
		}
		dir = parent
	}
}

func programPath(name string) (string, error) {
	root, err := RepositoryRoot()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, "bin", name)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf(`run "make sandbox" to build %s: %w`, name, err)
	}
	return path, nil
}

// environment is all that a program inherits. It keeps the user's kubeconfig,
// proxies and Helm settings out, and whatever the program writes in the sandbox.
// GORACE says where a program that was built with the race detector reports.
func environment(home string) []string {
	return []string{"HOME=" + home, "TMPDIR=" + home, "PATH=" + os.Getenv("PATH"), "GORACE=" + os.Getenv("GORACE")}
}

// lazyCollection trades memory for the CPU that tests are short of. Hub and agent never get it.
const lazyCollection = "GOGC=400"

// Kubectl runs kubectl as the cluster's administrator and returns its standard output.
func (c *Cluster) Kubectl(ctx context.Context, args ...string) (string, error) {
	return c.run(ctx, "", "kubectl", args...)
}

// Helm runs helm as the cluster's administrator and returns its standard output.
func (c *Cluster) Helm(ctx context.Context, args ...string) (string, error) {
	return c.run(ctx, "", "helm", args...)
}

// Capstanctl runs capstanctl as the cluster's administrator and returns its standard output.
func (c *Cluster) Capstanctl(ctx context.Context, args ...string) (string, error) {
	return c.run(ctx, "", "capstanctl", args...)
}

// KubectlApply pipes manifests to "kubectl apply", as a user would.
func (c *Cluster) KubectlApply(ctx context.Context, manifests string, flags ...string) error {
	_, err := c.run(ctx, manifests, "kubectl", append([]string{"apply", "--filename=-"}, flags...)...)
	return err
}

func (c *Cluster) run(ctx context.Context, input, program string, args ...string) (string, error) {
	path, err := programPath(program)
	if err != nil {
		return "", err
	}
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, path, append(slices.Clip(args), "--kubeconfig", c.Kubeconfig)...)
	command.Env = append(environment(c.dir), lazyCollection)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &stdout, &stderr

	exited, err := startChild(command)
	if err == nil {
		err = <-exited
	}
	if err != nil {
		return stdout.String(), fmt.Errorf("%s %s on %s: %w: %s",
			program, strings.Join(args, " "), c.Name, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout.String(), nil
}
