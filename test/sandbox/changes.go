package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// Change is one write to any cluster of a sandbox, as etcd recorded it.
type Change struct {
	// Revision is the object's resourceVersion. It orders the changes of all clusters.
	Revision int64
	// Key is such as "/hub/secrets/default/token".
	Key string
	// Value is the object as the API server stores it, or nil if it was deleted.
	Value []byte
}

// Revision returns that of the latest change.
func (s *Sandbox) Revision(ctx context.Context) (int64, error) {
	answer, err := s.askEtcd(ctx, "/v3/kv/range", `{"key":"AA=="}`)
	if err != nil {
		return 0, err
	}
	defer func() { _ = answer.Close() }()
	var result struct {
		Header struct {
			Revision int64 `json:"revision,string"`
		}
	}
	err = json.NewDecoder(answer).Decode(&result)
	return result.Header.Revision, err
}

// Changes returns every change since a revision, in order. Unlike a watch on an API
// server, it misses nothing across restarts. The clusters need ClusterOptions.KeepHistory.
func (s *Sandbox) Changes(ctx context.Context, after int64) ([]Change, error) {
	latest, err := s.Revision(ctx)
	if err != nil || latest <= after {
		return nil, err
	}
	// From the zero byte to the zero byte is every key.
	stream, err := s.askEtcd(ctx, "/v3/watch", fmt.Sprintf(`{"create_request":{"key":"AA==","range_end":"AA==","start_revision":%d}}`, after+1))
	if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }()

	var changes []Change
	for decoder := json.NewDecoder(stream); after < latest; {
		var message struct {
			Result struct {
				Canceled bool
				Events   []struct {
					KV struct {
						Key, Value []byte
						Revision   int64 `json:"mod_revision,string"`
					}
				}
			}
		}
		if err := decoder.Decode(&message); err != nil {
			return nil, fmt.Errorf("reading etcd's history: %w", err)
		}
		if message.Result.Canceled {
			return nil, fmt.Errorf("etcd no longer has revision %d", after+1)
		}
		for _, event := range message.Result.Events {
			after = event.KV.Revision
			changes = append(changes, Change{Revision: after, Key: string(event.KV.Key), Value: event.KV.Value})
		}
	}
	return changes, nil
}

// askEtcd goes through etcd's JSON gateway, which spares the module etcd's client.
func (s *Sandbox) askEtcd(ctx context.Context, path, body string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.etcdURL+path, bytes.NewBufferString(body))
	if err != nil {
		return nil, err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("etcd answered %s to %s", response.Status, path)
	}
	return response.Body, nil
}
