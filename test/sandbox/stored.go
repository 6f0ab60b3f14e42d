package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

const storedPage = 2000

// Volume is an amount of objects, with their size as etcd holds them.
type Volume struct {
	Objects, Bytes int
}

// Stored returns what etcd holds for a cluster by resource, such as "secrets", without history.
func (s *Sandbox) Stored(ctx context.Context, cluster *Cluster) (map[string]Volume, error) {
	prefix := "/" + cluster.Name + "/"
	// The byte after the slash ends the range of keys with the prefix.
	from, end := []byte(prefix), []byte("/"+cluster.Name+"0")
	stored := map[string]Volume{}
	for {
		page, err := s.readRange(ctx, from, end)
		if err != nil {
			return nil, fmt.Errorf("reading what %s stores: %w", cluster.Name, err)
		}
		for _, entry := range page.KVs {
			resource := resourceOfKey(strings.TrimPrefix(string(entry.Key), prefix))
			stored[resource] = Volume{Objects: stored[resource].Objects + 1, Bytes: stored[resource].Bytes + len(entry.Value)}
		}
		if !page.More {
			return stored, nil
		}
		from = fmt.Appendf(nil, "%s\x00", page.KVs[len(page.KVs)-1].Key)
	}
}

type etcdRange struct {
	More bool
	KVs  []struct{ Key, Value []byte }
}

func (s *Sandbox) readRange(ctx context.Context, from, end []byte) (page etcdRange, err error) {
	request, err := json.Marshal(map[string]any{"key": from, "range_end": end, "limit": storedPage})
	if err != nil {
		return page, err
	}
	answer, err := s.askEtcd(ctx, "/v3/kv/range", string(request))
	if err != nil {
		return page, err
	}
	defer func() { _ = answer.Close() }()
	err = json.NewDecoder(answer).Decode(&page)
	return page, err
}

// resourceOfKey skips the group, which the keys of custom resources begin with.
func resourceOfKey(key string) string {
	first, rest, _ := strings.Cut(key, "/")
	if strings.Contains(first, ".") {
		first, _, _ = strings.Cut(rest, "/")
	}
	return first
}
