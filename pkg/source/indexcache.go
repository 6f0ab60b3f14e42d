package source

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"sync"
	"time"
)

// accessKey covers the credentials, so that nobody reads with another's rights.
type accessKey [sha256.Size]byte

func newAccessKey(location *url.URL, access Access) accessKey {
	return sha256.Sum256(fmt.Appendf(nil, "%q %#v", location, access))
}

// indexCache shares downloads of indexes while they run, and for a short time after. It keeps no failure.
type indexCache struct {
	lifetime  time.Duration
	mutex     sync.Mutex
	downloads map[accessKey]*indexDownload
}

type indexDownload struct {
	// index and err are set when done is closed.
	done  chan struct{}
	index index
	err   error

	waiters int
	cancel  context.CancelFunc
}

func newIndexCache(lifetime time.Duration) *indexCache {
	return &indexCache{lifetime: lifetime, downloads: map[accessKey]*indexDownload{}}
}

// get returns a finished download other than outdated, and whether it finished during this call.
func (c *indexCache) get(
	ctx context.Context, key accessKey, outdated *indexDownload, load func(context.Context) (index, error),
) (download *indexDownload, fresh bool, err error) {
	c.mutex.Lock()
	if download = c.downloads[key]; download == nil || download == outdated {
		download = c.start(ctx, key, load)
	}
	download.waiters++
	fresh = !download.finished()
	c.mutex.Unlock()
	defer c.leave(key, download)

	select {
	case <-download.done:
		return download, fresh, download.err
	case <-ctx.Done():
		return nil, false, ctx.Err()
	}
}

// start needs the mutex held. The download goes on for as long as anyone waits, whoever began it.
func (c *indexCache) start(ctx context.Context, key accessKey, load func(context.Context) (index, error)) *indexDownload {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	download := &indexDownload{done: make(chan struct{}), cancel: cancel}
	c.downloads[key] = download
	go func() {
		defer cancel()
		download.index, download.err = load(ctx)

		c.mutex.Lock()
		defer c.mutex.Unlock()
		close(download.done)
		if download.err != nil {
			c.forget(key, download)
			return
		}
		time.AfterFunc(c.lifetime, func() {
			c.mutex.Lock()
			defer c.mutex.Unlock()
			c.forget(key, download)
		})
	}()
	return download
}

func (c *indexCache) leave(key accessKey, download *indexDownload) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if download.waiters--; download.waiters == 0 && !download.finished() {
		download.cancel()
		c.forget(key, download)
	}
}

func (c *indexCache) forget(key accessKey, download *indexDownload) {
	if c.downloads[key] == download {
		delete(c.downloads, key)
	}
}

func (d *indexDownload) finished() bool {
	select {
	case <-d.done:
		return true
	default:
		return false
	}
}
