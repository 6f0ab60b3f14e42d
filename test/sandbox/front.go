package sandbox

import (
	"crypto/tls"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/rest"
)

// Front is a load balancer before an API server, which ends TLS with a
// certificate of its own. Callers keep their own rights behind it.
type Front struct {
	// URL is where it listens.
	URL string

	server  *httptest.Server
	cluster *Cluster

	mu          sync.Mutex
	certificate *tls.Certificate
	cut         bool
	dials       int
	tokens      map[string]struct{}
	handler     http.Handler
}

// StartFront serves the cluster's API at another address, until the sandbox stops.
// Without a certificate it shows the API server's own.
func (s *Sandbox) StartFront(c *Cluster, certificate *tls.Certificate) (*Front, error) {
	if certificate == nil {
		own, err := tls.LoadX509KeyPair(filepath.Join(c.dir, servingCertFile), filepath.Join(c.dir, servingKeyFile))
		if err != nil {
			return nil, err
		}
		certificate = &own
	}
	target, err := url.Parse(c.Config.Host)
	if err != nil {
		return nil, err
	}
	quiet := log.New(io.Discard, "", 0)
	backend := httputil.NewSingleHostReverseProxy(target)
	backend.FlushInterval, backend.ErrorLog = -1, quiet
	if backend.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(c.Config)); err != nil {
		return nil, err
	}

	f := &Front{cluster: c, certificate: certificate, tokens: map[string]struct{}{}, handler: backend}
	f.server = httptest.NewUnstartedServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		f.noteToken(request)
		f.currentHandler().ServeHTTP(response, request)
	}))
	f.server.Listener = gate{f.server.Listener, f.admit}
	f.server.EnableHTTP2, f.server.Config.ErrorLog = true, quiet
	f.server.TLS = &tls.Config{MinVersion: tls.VersionTLS12, GetConfigForClient: f.currentTLS}
	f.server.StartTLS()
	f.URL = f.server.URL
	s.onStop(func() {
		f.Cut()
		f.server.Close()
	})
	return f, nil
}

// Cluster returns the cluster with this front as its address in all that is
// made for others, such as a pod's kubeconfig. Its own client still goes straight there.
func (f *Front) Cluster() *Cluster {
	fronted := *f.cluster
	fronted.Config = rest.CopyConfig(f.cluster.Config)
	fronted.Config.Host = f.URL
	return &fronted
}

// Intercept puts a handler before the API server, for the requests that are yet to come.
func (f *Front) Intercept(wrap func(next http.Handler) http.Handler) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.handler = wrap(f.handler)
}

func (f *Front) currentHandler() http.Handler {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.handler
}

// Mend ends a cut.
func (f *Front) Mend() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cut = false
}

// Serve ends a cut, and has every client connect again and see this certificate.
func (f *Front) Serve(certificate *tls.Certificate) {
	f.mu.Lock()
	f.certificate, f.cut = certificate, false
	f.mu.Unlock()
	f.server.CloseClientConnections()
}

// Cut drops every connection, present and future, until Mend or Serve is called.
func (f *Front) Cut() {
	f.mu.Lock()
	f.cut = true
	f.mu.Unlock()
	f.server.CloseClientConnections()
}

// Dials counts the connections made so far, dropped ones included.
func (f *Front) Dials() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.dials
}

// Tokens returns the bearer tokens that clients have sent so far.
func (f *Front) Tokens() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Keys(f.tokens))
}

func (f *Front) noteToken(request *http.Request) {
	if token, found := strings.CutPrefix(request.Header.Get("Authorization"), "Bearer "); found {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.tokens[token] = struct{}{}
	}
}

func (f *Front) admit() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dials++
	return !f.cut
}

func (f *Front) currentTLS(*tls.ClientHelloInfo) (*tls.Config, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{*f.certificate}, NextProtos: []string{"h2", "http/1.1"}}, nil
}

// gate closes the connections that it does not admit.
type gate struct {
	net.Listener
	admit func() bool
}

func (g gate) Accept() (net.Conn, error) {
	for {
		connection, err := g.Listener.Accept()
		if err != nil || g.admit() {
			return connection, err
		}
		_ = connection.Close()
	}
}

// StartProxy returns the URL of an HTTP proxy that tunnels every CONNECT to the front, whatever address is asked for.
func (s *Sandbox) StartProxy(to *Front) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		far, err := new(net.Dialer).DialContext(request.Context(), "tcp", to.server.Listener.Addr().String())
		if err != nil {
			http.Error(response, err.Error(), http.StatusBadGateway)
			return
		}
		defer func() { _ = far.Close() }()
		near, _, err := http.NewResponseController(response).Hijack()
		if err != nil {
			return
		}
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(near, far)
			_ = near.Close()
		}()
		_, _ = io.Copy(far, near)
	}))
	s.onStop(proxy.Close)
	return proxy.URL
}
