package reconciling

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

func TestRequestsAreServedByHowTheyWereQueued(t *testing.T) {
	g, queue := NewWithT(t), priorityqueue.New[string]("")
	defer queue.ShutDown()
	fleet := []string{"1", "2", "3", "4", "5", "6", "7", "8", "9"}
	AddLater(queue, 0, "progress")
	add(queue, fleet...)
	add(queue, "edit")
	AddFirst(queue, "label")

	var served []string
	for queue.Len() > 0 {
		request, _ := queue.Get()
		served = append(served, request)
		queue.Done(request)
	}
	g.Expect(served).To(Equal(slices.Concat([]string{"label", "edit"}, fleet, []string{"progress"})))
}
