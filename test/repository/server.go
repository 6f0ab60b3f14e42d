package repository

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync"
)

// Options say how a repository is protected. The zero value is open, plain HTTP.
type Options struct {
	// Username and Password, when set, are demanded by basic authentication.
	Username, Password string
	// Token, when set, is demanded as a bearer token.
	Token string
	// TLS serves HTTPS with a certificate that only CA vouches for.
	TLS bool
	// Root, such as "/one", is the path below which a Web or Helm repository serves. A hub
	// remembers charts by their URL, so it tells apart two servers that get the same port in turn.
	Root string
}

// server is what all kinds of repository share: access, outages and counts.
type server struct {
	listener *httptest.Server
	content  http.Handler

	mu       sync.Mutex
	options  Options
	down     bool
	requests map[string]int
}

func startServer(options Options, content http.Handler) *server {
	s := &server{content: content, options: options, requests: map[string]int{}}
	s.listener = httptest.NewUnstartedServer(http.StripPrefix(options.Root, http.HandlerFunc(s.serve)))
	// Tests provoke failed handshakes on purpose.
	s.listener.Config.ErrorLog = log.New(io.Discard, "", 0)
	if options.TLS {
		s.listener.StartTLS()
	} else {
		s.listener.Start()
	}
	return s
}

func (s *server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	down, options := s.down, s.options
	s.mu.Unlock()

	if down {
		panic(http.ErrAbortHandler)
	}
	username, password, _ := r.BasicAuth()
	if options.Username != "" && (username != options.Username || password != options.Password) {
		w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
		http.Error(w, "wrong username or password", http.StatusUnauthorized)
		return
	}
	if options.Token != "" && r.Header.Get("Authorization") != "Bearer "+options.Token {
		w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token"`)
		http.Error(w, "wrong token", http.StatusUnauthorized)
		return
	}
	if r.Method == http.MethodGet {
		s.mu.Lock()
		s.requests[r.URL.Path]++
		s.mu.Unlock()
	}
	s.content.ServeHTTP(w, r)
}

// Host returns the address served, as host:port.
func (s *server) Host() string {
	return s.listener.Listener.Addr().String()
}

// CA returns the PEM certificate to trust, or nil without TLS.
func (s *server) CA() []byte {
	certificate := s.listener.Certificate()
	if certificate == nil {
		return nil
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})
}

// SetPassword replaces the password, as when the old one expires.
func (s *server) SetPassword(password string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.options.Password = password
}

// TakeDown drops every connection unanswered until BringUp. The port stays
// bound, so that nothing else can take it meanwhile.
func (s *server) TakeDown() { s.setDown(true) }

// BringUp ends an outage.
func (s *server) BringUp() { s.setDown(false) }

func (s *server) setDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

// Requests counts the GET requests for a path, such as "/index.yaml", that were let in.
func (s *server) Requests(path string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[path]
}

// Close stops serving for good.
func (s *server) Close() {
	s.listener.Close()
}
