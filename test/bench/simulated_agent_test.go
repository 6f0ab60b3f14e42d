package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/link"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/task"
)

const (
	tokenLife = time.Hour
	// holdingsDelay is the engine's.
	holdingsDelay = time.Second
	retryDelay    = time.Second
)

// simulatedAgent talks to its hub as the real one does. In place of a spoke it has a map, where a release is deployed in no time.
type simulatedAgent struct {
	// name is that of its cluster.
	name string

	credential mailbox.Credential
	trouble    trouble
	// connections counts the times that it has dialled.
	connections int

	mu       sync.Mutex
	features map[featureKey]*simulatedFeature
	charts   map[string]bool
}

// trouble makes agents fail. Its zero value does not.
type trouble struct {
	// refuse returns why a release cannot be deployed to a cluster, if that is so.
	refuse func(cluster string, release plan.ReleaseName) error

	// problem keeps the clusters from being ready, though their agents beat.
	problem string
}

type featureKey struct {
	profile plan.Profile
	id      configv1.FeatureID
}

type simulatedFeature struct {
	report plan.FeatureReport
	values map[plan.ReleaseName]string
}

// values returns the values of each of the cluster's releases, as JSON.
func (a *simulatedAgent) values() map[plan.ReleaseName]string {
	a.mu.Lock()
	defer a.mu.Unlock()
	values := map[plan.ReleaseName]string{}
	for _, feature := range a.features {
		maps.Copy(values, feature.values)
	}
	return values
}

// dial makes a new connection, which no other agent shares.
func (a *simulatedAgent) dial() (*link.Link, error) {
	// Clients whose CAs are the same bytes would share one, and text after the certificates is ignored.
	a.connections++
	credential := a.credential
	credential.CA = fmt.Appendf(nil, "%s\n%s %d\n", credential.CA, a.name, a.connections)
	hub, err := link.Dialer{TokenLife: tokenLife}.Dial(credential)
	if err != nil {
		return nil, err
	}
	return link.New(credential.Mailbox, hub, logr.Discard()), nil
}

// serve follows the Plan until ctx ends. It calls connected when it has first answered one.
func (a *simulatedAgent) serve(ctx context.Context, l *link.Link, connected func()) {
	defer task.Start(ctx, func(ctx context.Context) {
		l.Beat(ctx, link.Pulse{ClusterID: a.name, Check: func(context.Context) error { return nil }})
	})()
	plans := make(chan *plan.Plan, 1)
	defer task.Start(ctx, func(ctx context.Context) {
		l.Follow(ctx, func(next *plan.Plan, err error) {
			if err != nil {
				return
			}
			select {
			case <-plans:
			default:
			}
			plans <- cmp.Or(next, &plan.Plan{})
		})
	})()

	var unanswered *plan.Plan
	var told *plan.Holdings
	var retry, lull <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-lull:
			if holdings := a.holdings(); !reflect.DeepEqual(holdings, told) {
				told = holdings
				l.SetHoldings(holdings)
			}
			continue
		case unanswered = <-plans:
		case <-retry:
		}
		report, err := a.carryOut(ctx, l, unanswered)
		if err == nil {
			err = l.Send(ctx, report)
		}
		if err != nil {
			retry = time.After(retryDelay)
			continue
		}
		unanswered, retry, lull = nil, nil, time.After(holdingsDelay)
		connected()
	}
}

func (a *simulatedAgent) carryOut(ctx context.Context, l *link.Link, p *plan.Plan) (*plan.Report, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	report := &plan.Report{Epoch: p.Epoch, Sequence: p.Sequence, Problem: a.trouble.problem, Agent: plan.Agent{
		Version: "simulated", KubernetesVersion: "v1.37.0", ClusterID: a.name, Workload: plan.WorkloadState{Unmanaged: true},
		Endpoint: plan.EndpointState{Running: plan.Endpoint{URL: a.credential.HubURL, CA: a.credential.CA}.Digest()},
	}}
	if report.Problem != "" {
		return report, nil
	}
	for _, entry := range p.Entries {
		for _, feature := range entry.Features {
			key := featureKey{entry.Profile, feature.ID}
			if known := a.features[key]; known == nil || known.report.Hash != feature.Hash {
				next, err := a.deploy(ctx, l, entry.Profile, feature)
				if err != nil {
					return nil, err
				}
				a.features[key] = next
			}
			report.Features = append(report.Features, a.features[key].report)
		}
	}
	for _, withdrawal := range p.Withdrawals {
		for _, id := range plan.FeatureIDs {
			delete(a.features, featureKey{withdrawal.Profile, id})
		}
		report.Withdrawn = append(report.Withdrawn, withdrawal.ID)
	}
	return report, nil
}

// deploy fetches all of a feature's content, and takes note of its releases.
func (a *simulatedAgent) deploy(ctx context.Context, l *link.Link, profile plan.Profile, feature plan.Feature) (*simulatedFeature, error) {
	d := &simulatedFeature{report: plan.FeatureReport{
		Profile: profile, ID: feature.ID, Hash: feature.Hash, Status: configv1.FeatureProvisioned, Health: plan.Health{State: plan.Healthy},
	}}
	for _, part := range feature.Parts {
		data, err := l.Content(ctx, part.Content)
		if err != nil {
			return nil, err
		}
		if d.report.AppliedAt = new(metav1.Now()); part.Chart == nil {
			continue
		}
		var release plan.Release
		if err := errors.Join(json.Unmarshal(data, &release), a.fetchChart(ctx, l, part.Chart.Archive)); err != nil {
			return nil, err
		}
		state := plan.ReleaseReport{ReleaseName: release.ReleaseName}
		if err := a.refusal(release.ReleaseName); err != nil {
			state.Message = err.Error()
			d.report.Status, d.report.Reason, d.report.Message = configv1.FeatureFailed, plan.ReasonDeployFailed, err.Error()
		} else {
			if d.values == nil {
				d.values = map[plan.ReleaseName]string{}
			}
			state.Chart, state.Version, d.values[release.ReleaseName] = part.Chart.Name, part.Chart.Version, string(release.Values)
		}
		d.report.Releases = append(d.report.Releases, state)
	}
	return d, nil
}

func (a *simulatedAgent) refusal(release plan.ReleaseName) error {
	if a.trouble.refuse == nil {
		return nil
	}
	return a.trouble.refuse(a.name, release)
}

// fetchChart fetches each archive once, as an agent does that stores it in its spoke.
func (a *simulatedAgent) fetchChart(ctx context.Context, l *link.Link, archive content.Ref) error {
	if a.charts[archive.Digest] {
		return nil
	}
	_, err := l.Content(ctx, archive)
	a.charts[archive.Digest] = err == nil
	return err
}

func (a *simulatedAgent) holdings() *plan.Holdings {
	a.mu.Lock()
	defer a.mu.Unlock()
	holdings := &plan.Holdings{}
	for key, feature := range a.features {
		holding := plan.Holding{Profile: key.profile, ID: key.id, AppliedAt: feature.report.AppliedAt}
		for _, release := range feature.report.Releases {
			if release.Chart != "" {
				name := plan.ObjectName{Namespace: release.Namespace, Name: release.Name}
				holding.Items = append(holding.Items, plan.Held{ObjectName: name, Version: release.Version, Chart: release.Chart})
			}
		}
		if len(holding.Items) > 0 {
			holdings.Features = append(holdings.Features, holding)
		}
	}
	slices.SortFunc(holdings.Features, func(a, b plan.Holding) int { return cmp.Compare(a.Profile.Name, b.Profile.Name) })
	return holdings
}
