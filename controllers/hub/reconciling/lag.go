package reconciling

import (
	"time"

	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// MaxLag is how long a write is expected to take, at worst, to reach the cache.
const MaxLag = 5 * time.Second

// Lag remembers the versions that a controller has replaced, so that it does not repeat a write that its cache has not seen yet.
type Lag struct{ replaced *cache.Expiring }

// NewLag returns a Lag.
func NewLag() Lag { return Lag{cache.NewExpiring()} }

// Replaced notes a write. The version of an object that did not exist is empty.
func (l Lag) Replaced(key client.ObjectKey, version string) { l.replaced.Set(key, version, MaxLag) }

// Behind reports whether the cached version is one that has been replaced.
func (l Lag) Behind(key client.ObjectKey, version string) bool {
	replaced, found := l.replaced.Get(key)
	if found && replaced != version {
		l.replaced.Delete(key)
	}
	return found && replaced == version
}
