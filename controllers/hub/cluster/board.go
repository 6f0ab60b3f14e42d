package cluster

import (
	"reflect"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"capstan.dev/capstan/controllers/hub/reconciling"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/plan"
)

// Board is where other controllers leave what belongs in a cluster's status, so that the status has one writer.
type Board struct {
	changed reconciling.Trigger[fleet.ClusterID]

	mu    sync.Mutex
	notes map[fleet.ClusterID]notes
}

// notes are nil or zero until they are first made, and status then keeps what it says.
type notes struct {
	uid types.UID

	// joinFailure is empty if the cluster's kubeconfig worked when it was last used.
	joinFailure    *string
	upToDate       *metav1.Condition
	tokenRenewedAt time.Time
}

// SetJoinFailure notes why the cluster's kubeconfig does not work, or with nil that it does.
func (b *Board) SetJoinFailure(cluster *fleet.Cluster, err error) {
	failure := ""
	if err != nil {
		failure = plan.Clip(err.Error(), plan.MaxMessage)
	}
	b.edit(cluster, func(n *notes) { n.joinFailure = &failure })
}

// SetUpToDate notes the UpToDate condition.
func (b *Board) SetUpToDate(cluster *fleet.Cluster, condition metav1.Condition) {
	b.edit(cluster, func(n *notes) { n.upToDate = &condition })
}

// SetTokenRenewed notes when the token in the cluster's kubeconfig was renewed.
func (b *Board) SetTokenRenewed(cluster *fleet.Cluster, at time.Time) {
	b.edit(cluster, func(n *notes) { n.tokenRenewedAt = at })
}

func (b *Board) edit(cluster *fleet.Cluster, change func(*notes)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	before := b.of(cluster)
	after := before
	if change(&after); reflect.DeepEqual(before, after) {
		return
	}
	if b.notes == nil {
		b.notes = map[fleet.ClusterID]notes{}
	}
	b.notes[cluster.ID] = after
	b.changed.Wake(cluster.ID)
}

func (b *Board) read(cluster *fleet.Cluster) notes {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.of(cluster)
}

func (b *Board) of(cluster *fleet.Cluster) notes {
	if n := b.notes[cluster.ID]; n.uid == cluster.Object.GetUID() {
		return n
	}
	return notes{uid: cluster.Object.GetUID()}
}

func (b *Board) forget(id fleet.ClusterID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.notes, id)
}
