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
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
)

// The answer to a write would otherwise echo the whole Report.
const metadataOnly = "application/json;as=PartialObjectMetadata;g=" + metav1.GroupName + ";v=v1"

type reports struct {
	sync.Mutex
	latest *plan.Report
	// onHub is nil when it is not known.
	onHub *capstanv1.ReportSpec
}

// Send implements engine.Mailbox. Before the Link is admitted, the Report waits for that.
func (l *Link) Send(ctx context.Context, report *plan.Report) error {
	l.reports.Lock()
	defer l.reports.Unlock()
	l.reports.latest = report
	return l.deliver(ctx)
}

// resend makes sure that the hub has the latest Report, after a time in which it may have lost it.
func (l *Link) resend(ctx context.Context) error {
	l.reports.Lock()
	defer l.reports.Unlock()
	l.reports.onHub = nil
	return l.deliver(ctx)
}

func (l *Link) deliver(ctx context.Context) error {
	s := &l.reports
	hub, admitted := l.state()
	if !admitted || s.latest == nil {
		return nil
	}
	spec, err := s.latest.Encode()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	client := hub.Discovery().RESTClient()
	path := fmt.Sprintf("/apis/%s/namespaces/%s/reports/%s", capstanv1.GroupVersion, l.mailbox, mailbox.ReportName)

	if s.onHub == nil {
		var stored capstanv1.Report
		data, err := client.Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(ctx)
		if err == nil {
			err = json.Unmarshal(data, &stored)
		}
		if err != nil {
			return fmt.Errorf("reading the report: %w", err)
		}
		s.onHub = &stored.Spec
	}
	if s.onHub.Format == spec.Format && bytes.Equal(s.onHub.Data, spec.Data) {
		return nil
	}

	s.onHub = nil
	patch, err := json.Marshal(capstanv1.Report{Spec: spec})
	if err == nil {
		err = client.Patch(types.MergePatchType).AbsPath(path).SetHeader("Accept", metadataOnly).Body(patch).Do(ctx).Error()
	}
	if err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	s.onHub = &spec
	return nil
}
