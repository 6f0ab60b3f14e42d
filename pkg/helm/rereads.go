package helm

import (
	"bytes"
	"cmp"
	"io"
	"net/http"

	"helm.sh/helm/v3/pkg/kube"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// rereads answers a read that repeats the request just before it. In an update Helm reads each
// object twice in a row, and a third time if it is unchanged. It is for one goroutine.
type rereads struct {
	next http.RoundTripper

	url    string
	answer http.Response
	body   []byte
}

func (r *rereads) RoundTrip(request *http.Request) (*http.Response, error) {
	if isRead := request.Method == http.MethodGet; !isRead || request.URL.String() != r.url {
		r.url = ""
		response, err := r.next.RoundTrip(request)
		if err != nil || !isRead || response.StatusCode != http.StatusOK {
			return response, err
		}
		defer response.Body.Close()
		if r.body, err = io.ReadAll(response.Body); err != nil {
			return nil, err
		}
		r.url, r.answer = request.URL.String(), *response
	}
	answer := r.answer
	answer.Body = io.NopCloser(bytes.NewReader(r.body))
	return &answer, nil
}

// readOnce gives the objects of one update clients that do not ask the same twice in a row.
func (c *Client) readOnce(infos kube.ResourceList) error {
	httpClient := *c.http
	httpClient.Transport = &rereads{next: cmp.Or(httpClient.Transport, http.DefaultTransport)}
	clients := map[schema.GroupVersion]rest.Interface{}
	for _, info := range infos {
		gv := info.Mapping.Resource.GroupVersion()
		if clients[gv] == nil {
			client, err := c.newRESTClient(gv, &httpClient)
			if err != nil {
				return err
			}
			clients[gv] = client
		}
		info.Client = clients[gv]
	}
	return nil
}
