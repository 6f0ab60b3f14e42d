package source

import (
	"net"
	"net/http"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"capstan.dev/capstan/test/repository"
)

func beConfined(host string) types.GomegaMatcher {
	return MatchError(ContainSubstring(host + " is not among the hosts"))
}

func TestHostPatterns(t *testing.T) {
	g := NewWithT(t)
	var hosts Hosts
	g.Expect(hosts.Set("Charts.example.com, *.example.org,git.example.com:22,[::1]:8080")).To(Succeed())
	for address, allowed := range map[string]bool{
		"charts.example.com:443": true, "CHARTS.example.com:80": true, "a.b.example.org:443": true, "git.example.com:22": true, "[::1]:8080": true,
		"a.charts.example.com:443": false, "example.org:443": false, "notexample.org:443": false, "git.example.com:443": false, "[::1]:80": false,
	} {
		host, port, _ := net.SplitHostPort(address)
		g.Expect(hosts.check(host, port) == nil).To(Equal(allowed), address)
	}
	for _, bad := range []string{"https://example.com", "example.com/charts", "*", "*example.com", "a,,b", "example.com:http"} {
		g.Expect(hosts.Set(bad)).To(MatchError(ContainSubstring("is not a host")), bad)
	}
}

func TestHostsLimitEveryStepOfAFetch(t *testing.T) {
	var reached atomic.Bool
	outside := serve(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	f, refused := newFetcher(t), beConfined(outside.Listener.Addr().String())
	for name, handler := range map[string]http.HandlerFunc{
		"a redirect": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, outside.URL, http.StatusFound) },
		"an index's URL": func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write([]byte(indexOf(outside.URL + "/web.tgz")))
		},
		"a token service": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("WWW-Authenticate", `Bearer realm="`+outside.URL+`"`)
			w.WriteHeader(http.StatusUnauthorized)
		},
	} {
		host, scheme := serve(t, handler).Listener.Addr().String(), "http://"
		if name == "a token service" {
			scheme = "oci://"
		}
		r := request(scheme+host, "1.0.0")
		r.Access.Hosts = Hosts{host}
		f.Expect(f.charts.Fetch(t.Context(), r)).Error().To(refused, name)
	}
	f.Expect(reached.Load()).To(BeFalse())

	eachOrigin(t, repository.Options{}, "a", func(f fetcher, origin Origin, _ []byte) {
		origin.Access.Hosts = Hosts{"127.0.0.1:1"}
		f.Expect(f.read(origin, FormTree)).Error().To(beConfined(""))
		origin.Access.Hosts = Hosts{"127.0.0.1"}
		f.Expect(f.read(origin, FormTree)).To(HaveKey("a.yaml"))
	})
}
