package repository

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cgi" //nolint:gosec // It serves tests, on loopback.
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
)

const (
	gitPath = "/fleet.git"

	// Link and Submodule, followed by a target or a commit, are the content of such entries of a commit.
	Link      = "\x00120000 "
	Submodule = "\x00160000 "
)

// Git is a repository that the git program serves. Its default branch is main.
type Git struct {
	*server
	dir     string
	fetches atomic.Int64
	closers []io.Closer
}

// StartGit serves an empty repository over HTTP until Close. It panics if git is not installed.
func StartGit(options Options) *Git {
	program, err := exec.LookPath("git")
	must(err)
	root, err := os.MkdirTemp("", "git")
	must(err)
	g := &Git{dir: filepath.Join(root, gitPath)}
	g.Run("init", "--quiet", "--bare", "--template=", "--initial-branch=main")

	backend := &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: append(gitEnvironment(), "GIT_PROJECT_ROOT="+root, "GIT_HTTP_EXPORT_ALL=1"),
	}
	g.server = startServer(options, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			g.fetches.Add(1)
		}
		backend.ServeHTTP(w, r)
	}))
	return g
}

// gitEnvironment keeps the user's configuration out.
func gitEnvironment() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

// URL is the repository's address over HTTP.
func (g *Git) URL() string {
	return g.listener.URL + gitPath
}

// Commit makes files the whole content of a branch, and returns the commit.
func (g *Git) Commit(branch string, files Files) string {
	var stream strings.Builder
	fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter Test <test@example.com> now\ndata 0\n", branch)
	if parent := g.Run("for-each-ref", "--format=%(objectname)", "refs/heads/"+branch); parent != "" {
		fmt.Fprintf(&stream, "from %s\n", parent)
	}
	stream.WriteString("deleteall\n")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if commit, ok := strings.CutPrefix(files[name], Submodule); ok {
			fmt.Fprintf(&stream, "M 160000 %s %s\n", commit, name)
		} else if target, ok := strings.CutPrefix(files[name], Link); ok {
			fmt.Fprintf(&stream, "M 120000 inline %s\ndata %d\n%s\n", name, len(target), target)
		} else {
			fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", name, len(files[name]), files[name])
		}
	}
	g.run(stream.String(), "fast-import", "--quiet", "--date-format=now")
	return g.Run("rev-parse", "refs/heads/"+branch)
}

// Run runs git in the repository, and returns what it prints.
func (g *Git) Run(arguments ...string) string {
	return g.run("", arguments...)
}

func (g *Git) run(input string, arguments ...string) string {
	command := g.command(arguments...)
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	if err != nil {
		panic(fmt.Sprintf("git %s: %v: %s", arguments, err, output))
	}
	return strings.TrimSpace(string(output))
}

func (g *Git) command(arguments ...string) *exec.Cmd {
	command := exec.Command("git", arguments...) //nolint:noctx // It ends with its input.
	command.Env = append(gitEnvironment(), "GIT_DIR="+g.dir)
	return command
}

// Polls counts the requests over HTTP for the list of references.
func (g *Git) Polls() int {
	return g.Requests(gitPath + "/info/refs")
}

// Fetches counts the requests over HTTP for a pack.
func (g *Git) Fetches() int {
	return int(g.fetches.Load())
}

// Close stops serving, and deletes the repository.
func (g *Git) Close() {
	for _, closer := range g.closers {
		_ = closer.Close()
	}
	g.server.Close()
	_ = os.RemoveAll(filepath.Dir(g.dir))
}
