package sandbox

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// MetricsAddress is where a program serves its metrics.
type MetricsAddress string

// NewMetricsAddress returns an address that is kept free until the sandbox stops.
func (s *Sandbox) NewMetricsAddress() (MetricsAddress, error) {
	port, err := s.reservePort()
	return MetricsAddress(net.JoinHostPort(loopback, strconv.Itoa(port))), err
}

// Flag has a program serve there.
func (a MetricsAddress) Flag() string { return "--metrics-bind-address=" + string(a) }

// Scrape returns the metrics by name, as Prometheus reads them.
func (a MetricsAddress) Scrape(ctx context.Context) (map[string]*dto.MetricFamily, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+string(a)+"/metrics", nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("scraping %s: %s", a, response.Status)
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	return parser.TextToMetricFamilies(response.Body)
}
