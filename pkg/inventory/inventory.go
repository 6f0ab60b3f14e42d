// Package inventory is a cluster's record of what Capstan has deployed there
// and for whom. Nothing is deleted that it does not list.
//
// It is stored, so a field may be added but never renamed.
package inventory

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/plan"
)

// Format is the version of the stored layout.
const Format = 1

// Inventory is all that is owned in one cluster. It is one document, so that a
// handover between profiles is one write.
type Inventory struct {
	// Position is that of the latest Plan that was acted on.
	plan.Position

	// Readiness is the digest of the cluster's readiness checks that have passed.
	Readiness string `json:"readiness,omitempty"`

	Records map[Owner]*Record `json:"records,omitempty"`

	// APISets holds, by digest, the served APIs that releases were rendered with.
	APISets map[string][]string `json:"apiSets,omitempty"`

	// LeftBehind lists, by the id of a withdrawal, what its profile's identity had no right to remove.
	LeftBehind map[string][]string `json:"leftBehind,omitempty"`
}

// Record is what one feature of one profile owns.
type Record struct {
	// Feature is the last one whose deployment began, and Complete says that it ended well.
	Feature   plan.Feature `json:"feature"`
	Complete  bool         `json:"complete,omitempty"`
	AppliedAt *metav1.Time `json:"appliedAt,omitempty"`

	Items Items `json:"items,omitempty"`

	// Drift holds one finding per object: those that are outstanding, then the latest repairs.
	Drift []configv1.ObjectDrift `json:"drift,omitempty"`

	Progress
}

// Items are objects and releases.
type Items map[ID]*Item

// Item is an object or a Helm release. It is listed before it is created.
type Item struct {
	// Position is its place in the order of deployment.
	Position int `json:"position,omitempty"`

	// Adopted items existed before Capstan, and are left behind when given up.
	Adopted bool `json:"adopted,omitempty"`

	// FromSveltos is set for an object that Sveltos deployed, until its fields are Capstan's.
	FromSveltos bool `json:"fromSveltos,omitempty"`

	// Tier is that of the reference that the object came from. Zero means the default.
	Tier int32 `json:"tier,omitempty"`

	// Inherited is set for an object that a release took over while it was running.
	Inherited bool `json:"inherited,omitempty"`

	// Digest is that of what was last deployed in full, if anything.
	Digest string `json:"digest,omitempty"`

	Version string    `json:"version,omitempty"`
	UID     types.UID `json:"uid,omitempty"`

	// Baseline is the hash against which drift is judged.
	Baseline string `json:"baseline,omitempty"`

	// Finished is set for a Job or Pod that has run to its end, and may disappear.
	Finished bool `json:"finished,omitempty"`

	// Mounts is the reloader's baseline for a workload. It is replaced, never changed.
	Mounts map[string]string `json:"mounts,omitempty"`

	Release *Release `json:"release,omitempty"`
}

// Release is the part of an Item that only a Helm release has.
type Release struct {
	// Revision is the Helm revision that was last deployed.
	Revision     int    `json:"revision,omitempty"`
	ChartName    string `json:"chartName,omitempty"`
	ChartVersion string `json:"chartVersion,omitempty"`
	ChartDigest  string `json:"chartDigest,omitempty"`

	// APISet is set for a chart that asks which APIs are served.
	APISet string `json:"apiSet,omitempty"`

	// These are for uninstalling, when the profile may be gone.
	Timeout     time.Duration              `json:"timeout,omitempty"`
	NoHooks     bool                       `json:"noHooks,omitempty"`
	KeepHistory bool                       `json:"keepHistory,omitempty"`
	Propagation metav1.DeletionPropagation `json:"propagation,omitempty"`

	// OutdatedCRDs says which of the cluster's CRDs fall short of the chart's, for as long as any does.
	OutdatedCRDs string `json:"outdatedCRDs,omitempty"`

	// Skipped lists the API versions whose objects were left out because they were down.
	Skipped []string `json:"skipped,omitempty"`

	Objects Items `json:"objects"`
}

// Holding says who owns an item.
type Holding struct {
	Owner Owner
	Item  *Item

	// Release is set when the item is one of a release's objects.
	Release *ID

	in Items
}

// Record returns an owner's record, which it creates if need be.
func (inv *Inventory) Record(owner Owner) *Record {
	if inv.Records == nil {
		inv.Records = map[Owner]*Record{}
	}
	if inv.Records[owner] == nil {
		inv.Records[owner] = &Record{}
	}
	record := inv.Records[owner]
	if record.Items == nil {
		record.Items = Items{}
	}
	return record
}

// Items returns what an owner holds, if anything.
func (inv *Inventory) Items(owner Owner) Items {
	if record := inv.Records[owner]; record != nil {
		return record.Items
	}
	return nil
}

// Holdings returns the owners of an item. Only a namespace can have several.
func (inv *Inventory) Holdings(id ID) []Holding {
	var holdings []Holding
	for owner, record := range inv.Records {
		if item := record.Items[id]; item != nil {
			holdings = append(holdings, Holding{Owner: owner, Item: item, in: record.Items})
		}
		if owner.Feature != configv1.FeatureHelm {
			continue
		}
		for release, item := range record.Items {
			if objects := item.Release.Objects; objects[id] != nil {
				holdings = append(holdings, Holding{Owner: owner, Item: objects[id], Release: &release, in: objects})
			}
		}
	}
	return holdings
}

// Release returns a release's item and its owner, or nil.
func (inv *Inventory) Release(id ID) (*Item, Owner) {
	for owner, record := range inv.Records {
		if item := record.Items[id]; item != nil {
			return item, owner
		}
	}
	return nil, Owner{}
}

// Occupies reports whether any item is in a namespace.
func (inv *Inventory) Occupies(namespace string) bool {
	for _, record := range inv.Records {
		if record.Items.occupy(namespace) {
			return true
		}
	}
	return false
}

func (items Items) occupy(namespace string) bool {
	for id, item := range items {
		if id.Namespace == namespace || item.Release != nil && item.Release.Objects.occupy(namespace) {
			return true
		}
	}
	return false
}

// Transfer gives an item to another owner, who has yet to deploy it.
func (inv *Inventory) Transfer(id ID, from Holding, to Owner) {
	record := inv.Record(to)
	record.Complete = false
	from.MoveTo(record.Items, id)
}

// MoveTo lists the item elsewhere, as not deployed there yet.
func (h Holding) MoveTo(items Items, id ID) {
	delete(h.in, id)
	h.Item.Digest = ""
	if items[id] == nil {
		items[id] = h.Item
	}
}

// AddAPISet records a set of served APIs and returns its key.
func (inv *Inventory) AddAPISet(apis []string) string {
	if inv.APISets == nil {
		inv.APISets = map[string][]string{}
	}
	key := content.DigestOf(apis)
	inv.APISets[key] = apis
	return key
}

// Compact drops the API sets that no release refers to.
func (inv *Inventory) Compact() {
	used := map[string]bool{}
	for _, record := range inv.Records {
		for _, item := range record.Items {
			if item.Release != nil {
				used[item.Release.APISet] = true
			}
		}
	}
	maps.DeleteFunc(inv.APISets, func(key string, _ []string) bool { return !used[key] })
}

// InOrder returns the IDs in the order of deployment.
func (items Items) InOrder() []ID {
	return slices.SortedFunc(maps.Keys(items), func(a, b ID) int {
		if difference := items[a].Position - items[b].Position; difference != 0 {
			return difference
		}
		return slices.Compare([]string{a.Group, a.Kind, a.Namespace, a.Name}, []string{b.Group, b.Kind, b.Namespace, b.Name})
	})
}
