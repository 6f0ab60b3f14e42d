package bench

import (
	"context"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/controllers/hub/wire"
	"capstan.dev/capstan/test/sandbox"
)

// bareShare is the part of the install's summaries that bareWrites makes: one in so many.
const bareShare = 10

// bareWrites has a loop make the two writes that no hub could do without, a summary's creation and
// its status. It must come last, since it stops the hub and the agents, and leaves its summaries behind.
func (t *trial) bareWrites(ctx context.Context) error {
	t.disconnect()
	t.hub.Program.Kill()
	config := rest.CopyConfig(t.hub.Config)
	config.WarningHandlerWithContext = rest.NoWarnings{}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	writer, err := wire.NewWriter(config, httpClient, t.hub.Scheme(), t.hub.RESTMapper())
	if err != nil {
		return err
	}

	count := max(t.pairs()/bareShare, 1)
	servers := meter{programs: []programs{{"API server and etcd", []*sandbox.Process{t.hub.Server, t.box.Etcd}}}}
	measured, err := servers.measure(ctx, fmt.Sprintf("bare writes of %d summaries", count), func() error {
		var group errgroup.Group
		group.SetLimit(writers)
		for i := range count {
			group.Go(func() error { return t.writeSample(ctx, writer, fmt.Sprint(t.sample.Name, "-", i)) })
		}
		return group.Wait()
	})
	if err != nil {
		return err
	}
	measured.print(os.Stdout)
	perPair := measured.usage["API server and etcd"].CPU.Seconds() / float64(count)
	fmt.Printf("  per pair: %.2f ms, of CPU %.2f ms in the API server and etcd, which for the install is %.0f s of %d cores\n",
		measured.wall.Seconds()*1000/float64(count), perPair*1000, perPair*float64(t.pairs())/float64(runtime.NumCPU()), runtime.NumCPU())
	return nil
}

func (t *trial) writeSample(ctx context.Context, writer *wire.Writer, name string) error {
	sample := &t.sample
	created := &configv1.ClusterSummary{Spec: sample.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: sample.Namespace, Name: name, Labels: sample.Labels, Finalizers: sample.Finalizers, OwnerReferences: sample.OwnerReferences,
	}}
	if err := writer.Create(ctx, created); err != nil {
		return err
	}
	return writer.UpdateStatus(ctx, &configv1.ClusterSummary{Status: sample.Status, ObjectMeta: metav1.ObjectMeta{
		Namespace: sample.Namespace, Name: name, ResourceVersion: created.ResourceVersion,
	}})
}
