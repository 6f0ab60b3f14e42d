package check

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"capstan.dev/capstan/pkg/discovery"
	"capstan.dev/capstan/pkg/redact"
	"capstan.dev/capstan/pkg/task"
	"capstan.dev/capstan/pkg/watches"
)

// maxSelectedBytes bounds the memory of the objects that one selector keeps in view.
const maxSelectedBytes = 128 << 20

// Follower runs checks in one cluster. Those that select the same objects share a watch.
type Follower struct {
	apis *discovery.View
	pool *watches.Pool[*unstructured.Unstructured]
}

// NewFollower returns a Follower.
func NewFollower(apis *discovery.View) *Follower {
	keep := func(live *unstructured.Unstructured) *unstructured.Unstructured {
		live.SetManagedFields(nil)
		return live
	}
	weigh := func(live *unstructured.Unstructured) int { return memoryOf(live.Object) }
	return &Follower{apis: apis, pool: watches.NewBoundedPool(keep, weigh, maxSelectedBytes)}
}

// memoryOf estimates what a decoded value takes.
func memoryOf(value any) int {
	const valueBytes, mapBytes = 32, 256
	size := valueBytes
	switch value := value.(type) {
	case string:
		size += len(value)
	case []any:
		for _, item := range value {
			size += memoryOf(item)
		}
	case map[string]any:
		size += mapBytes
		for key, field := range value {
			size += len(key) + memoryOf(field)
		}
	}
	return size
}

// Follow runs checks with a client's rights until ctx ends. The channel gives
// the findings once all checks have seen the cluster as it is now, and then
// whenever they change. It is closed when the watches have been given up.
func (f *Follower) Follow(ctx context.Context, client dynamic.Interface, checks []*Check) <-chan Findings {
	results := make(chan Findings)
	s := &session{Follower: f, client: client, checks: checks, bell: watches.NewBell(), sources: map[selector]*source{}}
	go func() {
		defer close(results)
		defer s.close()
		s.run(ctx, results)
	}()
	return results
}

// session is one call of Follow.
type session struct {
	*Follower
	client  dynamic.Interface
	checks  []*Check
	bell    watches.Bell
	sources map[selector]*source
}

// source is where a selector's objects come from: a view, or else why there is none. With neither, the kind has vanished.
type source struct {
	query watches.Query
	view  *watches.View[*unstructured.Unstructured]
	err   error
}

func (s *session) run(ctx context.Context, results chan<- Findings) {
	var last *Findings
	apisChanged := s.connect(ctx)
	for delays := task.Delays(5*time.Second, 5*time.Minute); ; {
		began := time.Now()
		findings, known := s.evaluate(ctx)
		took := time.Since(began)
		if known && ctx.Err() == nil && (last == nil || !slices.Equal(*last, findings)) {
			last = &findings
			select {
			case results <- findings:
			case <-ctx.Done():
			}
		}
		// No event would tell that a script ran out of time only because the machine was busy.
		var retry <-chan time.Time
		if findings.AnyBroken() || s.awaitsVanishing() {
			retry = time.After(delays.Step())
		}
		if !watches.Rest(ctx, took) {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-s.bell:
		case <-retry:
			apisChanged = s.connect(ctx)
		case <-apisChanged:
			apisChanged = s.connect(ctx)
		}
	}
}

// connect finds each selector's source among the APIs that are served now.
func (s *session) connect(ctx context.Context) (apisChanged <-chan struct{}) {
	apisChanged = s.apis.Changed()
	for _, check := range s.checks {
		if check.invalid != nil {
			continue
		}
		for _, selected := range check.selectors {
			next := &source{}
			next.query, next.err = s.queryFor(ctx, selected)
			previous := cmp.Or(s.sources[selected], &source{})
			if next.query == previous.query {
				next.view = previous.view
			} else {
				previous.close()
			}
			if next.view == nil && next.query.Client != nil {
				next.view = s.pool.Open(next.query, s.bell)
			}
			s.sources[selected] = next
		}
	}
	return apisChanged
}

func (s *session) queryFor(ctx context.Context, selected selector) (watches.Query, error) {
	kind := selected.kind
	if kind.Kind == "" {
		return watches.Query{}, errors.New("it names no kind")
	}
	if apis, err := s.apis.Current(); err == nil && kind.Version == "" {
		preferred, _ := apis.Preferred(kind.GroupKind())
		kind.Version = preferred.Version
	}
	resource, err := s.apis.Resolve(kind)
	if err != nil && selected.mayVanish {
		if _, fate := s.apis.Locate(ctx, kind); errors.Is(fate, discovery.ErrKindGone) {
			return watches.Query{}, nil
		}
	}
	if err != nil {
		return watches.Query{}, err
	}
	query := watches.Query{Client: s.client, Resource: resource.GroupVersionResource, Labels: selected.labels, Name: selected.name}
	if resource.Namespaced {
		query.Namespace = selected.namespace
	}
	return query, nil
}

// awaitsVanishing reports whether a kind has left discovery ahead of its definition, whose going will change no API.
func (s *session) awaitsVanishing() bool {
	for selected, source := range s.sources {
		if selected.mayVanish && source.err != nil {
			return true
		}
	}
	return false
}

func (s *session) evaluate(ctx context.Context) (findings Findings, known bool) {
	for _, check := range s.checks {
		objects, err := s.objectsOf(check)
		var finding Finding
		switch _, unserved := errors.AsType[*discovery.UnavailableError](err); {
		case errors.Is(err, watches.ErrPending):
			return nil, false
		case err != nil:
			// What brings a kind is often still on its way.
			finding = Finding{Text: redact.LocalPorts(err).Error(), Broken: !unserved}
		default:
			finding = check.judge(ctx, objects)
		}
		if finding.Text != "" {
			finding.Text = check.title + ": " + finding.Text
			findings = append(findings, finding)
		}
	}
	return findings, true
}

func (s *session) objectsOf(check *Check) (selected [][]*unstructured.Unstructured, err error) {
	if check.invalid != nil {
		return nil, check.invalid
	}
	selected = make([][]*unstructured.Unstructured, len(check.selectors))
	for i, selector := range check.selectors {
		if selected[i], err = s.sources[selector].objects(); err != nil {
			return nil, err
		}
	}
	return selected, nil
}

func (s *session) close() {
	for _, source := range s.sources {
		source.close()
	}
}

func (s *source) objects() ([]*unstructured.Unstructured, error) {
	if s.view == nil {
		return nil, s.err
	}
	objects, err := s.view.Objects()
	return slices.SortedFunc(maps.Values(objects), func(a, b *unstructured.Unstructured) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	}), err
}

func (s *source) close() {
	if s.view != nil {
		s.view.Close()
	}
}
