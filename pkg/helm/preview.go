package helm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"capstan.dev/capstan/pkg/inventory"
)

// ErrUnanswered marks an error of Preview that is the cluster's or a worker's, and may not be the chart's, so that another try may succeed.
var ErrUnanswered = errors.New("the cluster did not answer")

// Preview returns the objects that a release would have, with namespaces as the chart writes them. It only reads.
func (c *Client) Preview(ctx context.Context, request Request) (ids []inventory.ID, err error) {
	if request.Uninstall {
		return nil, nil
	}
	defer recoverInto(&err)
	s := c.newSession(ctx, request.ReleaseName, nil)
	revisions, err := s.history()
	if err != nil && !mayPass(err) {
		return nil, err
	}
	if err == nil {
		err = s.useCurrentAPIs(request)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnanswered, err)
	}

	transport, config := &lookupTransport{}, rest.CopyConfig(c.config)
	config.Wrap(transport.over)
	request.base, s.find = revisions.base(), finderFor(ctx, config)
	var manifests []*unstructured.Unstructured
	if err = s.vet(request); err == nil {
		manifests, err = s.renderObjects(request, s.next(revisions))
	}
	if _, inconclusive := errors.AsType[inconclusiveError](err); inconclusive || err != nil && transport.unanswered {
		return nil, fmt.Errorf("%w: %w", ErrUnanswered, err)
	}
	for _, manifest := range manifests {
		ids = append(ids, inventory.IDOf(manifest))
	}
	return ids, err
}

// mayPass tells the failure of a request from its refusal, which would be the same each time.
func mayPass(err error) bool {
	if status, answered := errors.AsType[*apierrors.StatusError](err); answered {
		return status.ErrStatus.Code >= http.StatusInternalServerError || apierrors.IsTooManyRequests(err) || apierrors.IsUnauthorized(err)
	}
	_, unreachable := errors.AsType[net.Error](err)
	return unreachable || errors.Is(err, io.ErrUnexpectedEOF)
}

// lookupTransport notes how a chart's last lookup went, since Helm turns its error into text.
type lookupTransport struct{ unanswered bool }

func (l *lookupTransport) over(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		// Status 503 is that of a broken API group, which can last, and must hold up nothing else.
		l.unanswered = err != nil || response.StatusCode == http.StatusTooManyRequests ||
			response.StatusCode >= http.StatusInternalServerError && response.StatusCode != http.StatusServiceUnavailable
		return response, err
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }
