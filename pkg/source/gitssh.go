package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
)

// sshRemote runs git-upload-pack over SSH.
type sshRemote struct {
	location *url.URL
	access   Access
	limits   limits

	connection net.Conn
	input      io.Writer
	output     io.Reader
	// asked is set once the server has been told what we want.
	asked bool
}

func (r *sshRemote) advertise(ctx context.Context) (io.Reader, error) {
	host, port := r.location.Hostname(), cmp.Or(r.location.Port(), "22")
	if err := r.access.Hosts.check(host, port); err != nil {
		return nil, err
	}
	address := net.JoinHostPort(host, port)
	config, err := r.config(address)
	if err != nil {
		return nil, err
	}
	connection, err := (&net.Dialer{Timeout: r.limits.response}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, failed("connecting", err)
	}
	r.connection = connection
	context.AfterFunc(ctx, func() { _ = connection.Close() })

	_ = connection.SetDeadline(time.Now().Add(r.limits.response))
	if err := r.start(address, config); err != nil {
		return nil, explainLogin(err)
	}
	_ = connection.SetDeadline(time.Time{})
	return r.output, nil
}

func (r *sshRemote) config(address string) (*ssh.ClientConfig, error) {
	if len(r.access.SSHKey) == 0 || len(r.access.KnownHosts) == 0 {
		return nil, problem("SSH needs a secretRef with the keys identity and known_hosts")
	}
	signer, err := ssh.ParsePrivateKey(r.access.SSHKey)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		signer, err = ssh.ParsePrivateKeyWithPassphrase(r.access.SSHKey, []byte(r.access.Password))
	}
	if err != nil {
		return nil, problem("identity is not a private key, or password does not unlock it")
	}
	hosts, err := readKnownHosts(r.access.KnownHosts)
	if err != nil {
		return nil, err
	}
	return &ssh.ClientConfig{
		User: cmp.Or(r.location.User.Username(), r.access.Username, "git"), Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)},
		// The server could otherwise choose a key of a type that is not listed.
		HostKeyCallback: hosts.HostKeyCallback(), HostKeyAlgorithms: hosts.HostKeyAlgorithms(address),
	}, nil
}

// readKnownHosts goes through a file, which is all that the library reads. It holds only public keys.
func readKnownHosts(text []byte) (*knownhosts.HostKeyDB, error) {
	file, err := os.CreateTemp("", "known_hosts")
	if err == nil {
		defer func() { _ = os.Remove(file.Name()) }()
		_, err = file.Write(text)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return nil, problem("known_hosts cannot be written to the directory for temporary files")
	}
	hosts, err := knownhosts.NewDB(file.Name())
	if err != nil {
		return nil, problem(`known_hosts is not in the format that "ssh-keyscan" prints`)
	}
	return hosts, nil
}

func (r *sshRemote) start(address string, config *ssh.ClientConfig) error {
	connection, channels, requests, err := ssh.NewClientConn(r.connection, address, config)
	if err != nil {
		return err
	}
	session, err := ssh.NewClient(connection, channels, requests).NewSession()
	if err != nil {
		return err
	}
	if r.input, err = session.StdinPipe(); err != nil {
		return err
	}
	output, err := session.StdoutPipe()
	if err != nil {
		return err
	}
	r.output = &boundedBody{ReadCloser: io.NopCloser(output), limit: r.limits.downloadBytes}
	repository := r.location.Path
	if strings.HasPrefix(repository, "/~") {
		repository = repository[1:]
	} else if strings.HasPrefix(repository, "-") {
		repository = "./" + repository
	}
	return session.Start(uploadPack + " '" + strings.ReplaceAll(repository, "'", `'\''`) + "'")
}

func explainLogin(err error) error {
	switch {
	case knownhosts.IsHostUnknown(err):
		return problem("known_hosts has no key for this host and port")
	case knownhosts.IsHostKeyChanged(err):
		return problem("the server's host key is not the one in known_hosts")
	case strings.Contains(err.Error(), "no common algorithm for host key"): // Neither has a type of its own.
		return problem("the server has no host key of a type that known_hosts lists")
	case strings.Contains(err.Error(), "unable to authenticate"):
		return problem("the server refused the key; check the credentials")
	}
	return failed("connecting", err)
}

func (r *sshRemote) upload(_ context.Context, request []byte) (io.Reader, error) {
	r.asked = true
	_, err := r.input.Write(request)
	return r.output, err
}

func (*sshRemote) explain(err error) error {
	if _, refused := errors.AsType[*pktline.ErrorLine](err); refused || errors.Is(err, packp.ErrEmptyInput) {
		return problem("the server did not serve the repository; check its path and the key's rights")
	}
	return failed("listing references", err)
}

func (r *sshRemote) close() {
	if r.input != nil && !r.asked {
		// To hang up without a word would put an error in the server's log at every poll.
		_, _ = r.input.Write(pktline.FlushPkt)
	}
	if r.connection != nil {
		_ = r.connection.Close()
	}
}
