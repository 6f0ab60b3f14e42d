package source

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Hosts lists where a fetch may connect, each as "host", "*.domain" or either with ":port".
// Empty allows every host. It can be a flag's value.
type Hosts []string

// Set adds the hosts of a comma-separated list.
func (h *Hosts) Set(list string) error {
	if list == "" {
		return nil
	}
	for pattern := range strings.SplitSeq(list, ",") {
		pattern = strings.ToLower(strings.TrimSpace(pattern))
		if !isHostPattern(pattern) {
			return fmt.Errorf("%q is not a host, such as charts.example.com, *.example.com or git.example.com:22", pattern)
		}
		*h = append(*h, pattern)
	}
	return nil
}

func (h *Hosts) String() string { return strings.Join(*h, ",") }

func isHostPattern(pattern string) bool {
	host, port := splitHostPattern(pattern)
	if _, err := strconv.ParseUint(port, 10, 16); port != "" && err != nil {
		return false
	}
	_, err := netip.ParseAddr(host)
	return err == nil || len(validation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*."))) == 0
}

func splitHostPattern(pattern string) (host, port string) {
	if host, port, err := net.SplitHostPort(pattern); err == nil {
		return host, port
	}
	return strings.Trim(pattern, "[]"), ""
}

func (h *Hosts) check(host, port string) error {
	host = strings.ToLower(host)
	if len(*h) == 0 || slices.ContainsFunc(*h, func(pattern string) bool {
		allowed, allowedPort := splitHostPattern(pattern)
		domain, wildcard := strings.CutPrefix(allowed, "*")
		return (allowedPort == "" || allowedPort == port) && (host == allowed || wildcard && strings.HasSuffix(host, domain))
	}) {
		return nil
	}
	return problemf("%s is not among the hosts that the hub's --profile-fetch-hosts allows", net.JoinHostPort(host, port))
}

// confinedTransport sees every request, so redirects, an index's URLs and token services are all covered.
type confinedTransport struct {
	*http.Transport
	hosts Hosts
}

func (t confinedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.hosts.check(request.URL.Hostname(), portOf(request.URL)); err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	return t.Transport.RoundTrip(request)
}
