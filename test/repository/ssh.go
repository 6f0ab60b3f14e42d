package repository

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"io"
	"net"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// SSHAccess is all that it takes to reach a Git repository over SSH.
type SSHAccess struct {
	URL, Identity, KnownHosts string
}

// ServeSSH also serves the repository over SSH, to the user git with a new key, which a passphrase locks unless it is empty.
func (g *Git) ServeSSH(passphrase string) SSHAccess {
	userKey, user := newSSHKey()
	_, host := newSSHKey()
	config := &ssh.ServerConfig{PublicKeyCallback: func(client ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if client.User() != "git" || !bytes.Equal(key.Marshal(), user.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(host)
	// As real servers do, it has a second host key, which known_hosts does not list and clients prefer.
	unlistedKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(err)
	unlisted, err := ssh.NewSignerFromKey(unlistedKey)
	must(err)
	config.AddHostKey(unlisted)

	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	must(err)
	g.closers = append(g.closers, listener)
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			go g.serveSSH(connection, config)
		}
	}()

	identity, err := ssh.MarshalPrivateKey(userKey, "")
	if passphrase != "" {
		identity, err = ssh.MarshalPrivateKeyWithPassphrase(userKey, "", []byte(passphrase))
	}
	must(err)
	address := listener.Addr().String()
	return SSHAccess{
		URL: "ssh://git@" + address + gitPath, Identity: string(pem.EncodeToMemory(identity)),
		KnownHosts: knownhosts.Line([]string{address}, host.PublicKey()),
	}
}

func newSSHKey() (ed25519.PrivateKey, ssh.Signer) {
	_, key, err := ed25519.GenerateKey(rand.Reader)
	must(err)
	signer, err := ssh.NewSignerFromKey(key)
	must(err)
	return key, signer
}

func (g *Git) serveSSH(connection net.Conn, config *ssh.ServerConfig) {
	defer func() { _ = connection.Close() }()
	_, channels, requests, err := ssh.NewServerConn(connection, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		channel, requests, err := offered.Accept()
		if err != nil {
			return
		}
		if request := <-requests; request != nil {
			var exec struct{ Command string }
			_ = request.Reply(true, nil)
			if ssh.Unmarshal(request.Payload, &exec) == nil && exec.Command == "git-upload-pack '"+gitPath+"'" {
				g.uploadPack(channel)
			}
		}
		_ = channel.Close()
	}
}

func (g *Git) uploadPack(channel ssh.Channel) {
	command := g.command("upload-pack", g.dir)
	command.Stdout = channel
	input, err := command.StdinPipe()
	must(err)
	go func() {
		_, _ = io.Copy(input, channel)
		_ = input.Close()
	}()
	_ = command.Run()
}
