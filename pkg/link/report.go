package link

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/untracked"
)

// The answer to a write would otherwise echo the whole Report.
const metadataOnly = "application/json;as=PartialObjectMetadata;g=" + metav1.GroupName + ";v=v1"

// outbox is what is to be in one of the mailbox's Reports.
type outbox struct {
	name string

	sync.Mutex
	encode func() (capstanv1.ReportSpec, error)
	// blank is set if there is nothing to say, which needs no write until something has been said.
	blank bool
	// onHub is nil when it is not known.
	onHub *capstanv1.ReportSpec
}

// Send implements engine.Mailbox. Before the Link is admitted, the Report waits for that.
func (l *Link) Send(ctx context.Context, report *plan.Report) error {
	l.report.Lock()
	defer l.report.Unlock()
	l.report.encode = report.Encode
	return l.deliver(ctx, &l.report)
}

// resend makes sure that the hub has the latest Report, after a time in which it may have lost it. The annexes follow.
func (l *Link) resend(ctx context.Context) error {
	l.holdings.doubt()
	l.predictions.doubt()
	l.report.Lock()
	defer l.report.Unlock()
	l.report.onHub = nil
	return l.deliver(ctx, &l.report)
}

// deliver needs the outbox locked.
func (l *Link) deliver(ctx context.Context, o *outbox) error {
	hub, admitted := l.state()
	if !admitted || o.encode == nil {
		return nil
	}
	spec, err := o.encode()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	client := hub.Discovery().RESTClient()
	path := fmt.Sprintf("/apis/%s/namespaces/%s/reports/%s", capstanv1.GroupVersion, l.mailbox, o.name)

	if o.onHub == nil {
		var stored capstanv1.Report
		data, err := client.Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(ctx)
		if err == nil {
			err = json.Unmarshal(data, &stored)
		}
		if err != nil {
			return fmt.Errorf("reading the %s: %w", o.name, err)
		}
		o.onHub = &stored.Spec
	}
	if o.onHub.Format == spec.Format && bytes.Equal(o.onHub.Data, spec.Data) || o.blank && len(o.onHub.Data) == 0 {
		return nil
	}

	o.onHub = nil
	patch, err := json.Marshal(capstanv1.Report{ObjectMeta: metav1.ObjectMeta{ManagedFields: untracked.Fields()}, Spec: spec})
	if err == nil {
		err = client.Patch(types.MergePatchType).AbsPath(path).SetHeader("Accept", metadataOnly).Body(patch).Do(ctx).Error()
	}
	if err != nil {
		return fmt.Errorf("writing the %s: %w", o.name, err)
	}
	o.onHub = &spec
	return nil
}
