package chaos

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/test/chaos/checker"
	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/sandbox"
)

const (
	pollInterval = 200 * time.Millisecond
	// outageLimit is how long a control plane may take to return, on a busy machine.
	outageLimit = 2 * time.Minute
)

// trial is what to run.
type trial struct {
	seed uint64
	// ordeal is what the fleet goes through once it has converged on the seed's opening edits.
	ordeal          func(*run, *author)
	patience, quiet time.Duration

	// hubPath is set to run another build of the hub, and expected to what it is known to violate.
	hubPath  string
	expected checker.Invariant
}

// run is one trial on a rig. It has a namespace, a chart server and programs of its own.
type run struct {
	*rig
	trial

	// ctx ends when the test's own machinery fails, which abort reports.
	ctx   context.Context //nolint:containedctx // It lasts as long as the run.
	abort context.CancelCauseFunc

	namespace         string
	charts            *repository.Helm
	etcd              *service
	servers, programs map[string]*service

	// journal and postponed belong to the goroutine that makes the edits.
	journal *journal
	// postponed holds the profiles that cannot be created until their deleted namesakes have gone.
	postponed map[string]edit

	mu     sync.Mutex
	result outcome
	diary  []string
}

func (r *rig) play(t *testing.T, trial trial) outcome {
	t.Helper()
	g := NewWithT(t)
	r.runs++
	r.spoilt = true
	current := &run{rig: r, trial: trial, namespace: fmt.Sprint("run-", r.runs), postponed: map[string]edit{}}
	current.result.struck = map[faultKind]int{}
	current.ctx, current.abort = context.WithCancelCause(t.Context())
	defer current.abort(nil)

	stop, err := current.start()
	g.Expect(err).NotTo(HaveOccurred())
	defer stop()
	current.follow(newAuthor(trial.seed))

	result := current.result
	result.counts, result.violations = current.journal.Counts, slices.Concat(current.journal.Violations, result.violations)
	if len(result.violations) > 0 && trial.expected == "" || current.ctx.Err() != nil || *keepSandbox {
		r.kept = true
		history, diary := filepath.Join(r.box.Dir, current.namespace+".jsonl"), filepath.Join(r.box.Dir, current.namespace+".txt")
		t.Logf("Each edit and fault is in %s, each write to etcd in %s, and the programs' logs are beside them", diary, history)
		g.Expect(os.WriteFile(diary, []byte(strings.Join(current.diary, "\n")), 0o600)).To(Succeed())
		g.Expect(current.journal.save(t.Context(), history)).To(Succeed())
	}
	g.Expect(context.Cause(current.ctx)).To(Succeed())
	return result
}

func (r *run) start() (stop func(), err error) {
	r.etcd, r.servers = &service{process: r.box.Etcd}, map[string]*service{}
	for name, cluster := range r.clusters {
		r.servers[name] = &service{process: cluster.Server}
		if err := cluster.EnsureNamespace(r.ctx, r.namespace); err != nil {
			return nil, err
		}
	}
	if r.journal, err = newJournal(r.ctx, r.box, r.namespace); err != nil {
		return nil, err
	}
	if r.programs, err = r.startPrograms(r.ctx, r.hubPath); err != nil {
		return nil, err
	}
	r.charts = repository.StartHelm(repository.Options{Root: "/" + r.namespace})

	ctx, cancel := context.WithCancel(r.ctx)
	var supervisors sync.WaitGroup
	for _, s := range slices.Concat([]*service{r.etcd}, slices.Collect(maps.Values(r.servers)), slices.Collect(maps.Values(r.programs))) {
		supervisors.Go(func() {
			if err := s.supervise(ctx); err != nil {
				r.abort(err)
			}
		})
	}
	return func() {
		cancel()
		supervisors.Wait()
		for _, program := range r.programs {
			program.process.Kill()
		}
		r.charts.Close()
	}, nil
}

func (r *run) follow(a *author) {
	logs := r.logsFromNow()
	defer r.findCrashes(logs)

	if r.perform(time.Now(), a.open()); !r.converge(0) {
		return
	}
	r.ordeal(r, a)
	if !r.isCaught() && !r.converge(r.quiet) {
		return
	}
	// What the fleet has lost track of shows only when it should go.
	r.perform(time.Now(), a.close())
	r.spoilt = !r.converge(0)
}

// isCaught reports whether a sabotaged hub has done what it was expected to. It need not converge then.
func (r *run) isCaught() bool {
	if r.expected == "" {
		return false
	}
	r.insist(r.journal.catchUp)
	return slices.ContainsFunc(r.journal.Violations, func(v checker.Violation) bool { return v.Invariant == r.expected })
}

// storm is the ordeal of a random schedule.
func storm(faults int) func(*run, *author) {
	return func(r *run, a *author) { r.weather(newSchedule(a, faults)) }
}

// weather returns when the last edit is made, the last fault is over, and every API server is ready.
func (r *run) weather(plan schedule) {
	start := time.Now()
	ambushes, callOff := context.WithCancel(r.ctx)
	defer callOff()
	var faults sync.WaitGroup
	for _, f := range plan.faults {
		faults.Go(func() {
			if !pause(r.ctx, f.at) {
				return
			}
			r.note("begins: %s", f)
			struck := r.inflict(ambushes, f)
			r.note("ends, struck %t: %s", struck, f)
			if struck {
				r.mu.Lock()
				defer r.mu.Unlock()
				r.result.struck[f.kind]++
			}
		})
	}
	r.perform(start, plan.edits)
	pause(r.ctx, time.Duration(len(plan.faults)+2)*faultInterval-time.Since(start))
	callOff()
	faults.Wait()
	for _, cluster := range r.clusters {
		r.insist(cluster.AwaitServer)
	}
	r.note("all faults are over")
}

// converge waits until the fleet is as the edits say, and has then been asked for no write for a time.
func (r *run) converge(quiet time.Duration) bool {
	var differences []checker.Violation
	var writes sandbox.Requests
	var recovery time.Duration
	audits, quietSince := r.auditsFromNow(), time.Now()
	for began := time.Now(); time.Since(began) < r.patience+quiet && pause(r.ctx, pollInterval); {
		r.resumeCreations()
		r.insist(r.journal.catchUp)
		if differences = r.journal.Outstanding(); len(differences) > 0 || len(r.postponed) > 0 {
			audits, quietSince, recovery = r.auditsFromNow(), time.Now(), 0
			continue
		}
		recovery = cmp.Or(recovery, time.Since(began))
		if latest := r.writesIn(audits); len(latest) > 0 && quiet > 0 {
			writes, audits, quietSince = latest, r.auditsFromNow(), time.Now()
		} else if time.Since(quietSince) >= quiet {
			if r.journal.Settle(); quiet > 0 {
				r.result.recovery = recovery
			}
			r.note("converged at %d", r.journal.Now)
			return true
		}
	}
	if len(differences) == 0 {
		differences = []checker.Violation{{Invariant: checker.WritesCease, Text: fmt.Sprintf("after %s there are still writes, such as %+v", r.patience, writes)}}
	}
	r.result.violations = append(r.result.violations, differences...)
	return false
}

func (r *run) auditsFromNow() (audits []sandbox.Audit) {
	for _, cluster := range r.clusters {
		audits = append(audits, cluster.Audit().FromNow())
	}
	return audits
}

// writesIn goes by the audit logs, which unlike etcd also have the writes that fail or change nothing.
func (r *run) writesIn(audits []sandbox.Audit) (writes sandbox.Requests) {
	for _, audit := range audits {
		requests, err := audit.Requests()
		if err != nil {
			r.abort(err)
		}
		writes = append(writes, requests.Where(func(request sandbox.Request) bool {
			return request.IsWrite() && request.Resource != "leases" && request.Resource != "serviceaccounts/token"
		})...)
	}
	return writes
}

func (r *run) logsFromNow() (logs []sandbox.Log) {
	for _, program := range r.programs {
		logs = append(logs, program.process.Log.FromNow())
	}
	return logs
}

// findCrashes keeps a restart from hiding a panic.
func (r *run) findCrashes(logs []sandbox.Log) {
	for _, log := range logs {
		lines, err := log.Lines()
		if err != nil {
			r.abort(err)
		}
		if i := slices.IndexFunc(lines, func(line string) bool {
			return strings.Contains(line, "panic") || strings.HasPrefix(line, "fatal error:") || strings.Contains(line, "DATA RACE")
		}); i >= 0 {
			r.result.violations = append(r.result.violations, checker.Violation{Invariant: "no program panics", Text: log.Path, History: lines[i:min(i+30, len(lines))]})
		}
	}
}

// insist repeats a request of the test's own through an outage.
func (r *run) insist(request func(context.Context) error) {
	for began := time.Now(); r.ctx.Err() == nil; pause(r.ctx, pollInterval) {
		ctx, cancel := context.WithTimeout(r.ctx, outageLimit)
		err := request(ctx)
		if cancel(); err == nil {
			return
		}
		if time.Since(began) > outageLimit {
			r.abort(err)
		}
	}
}

func (r *run) note(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.diary = append(r.diary, time.Now().Format("15:04:05.000 ")+fmt.Sprintf(format, args...))
}
