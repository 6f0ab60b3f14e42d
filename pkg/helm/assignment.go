package helm

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"time"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"

	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
	"capstan.dev/capstan/pkg/worker"
)

const (
	maxRenderTime  = 30 * time.Second
	maxMemoryBytes = 512 << 20

	// maxFailureBytes is far more than status shows, so that the cut cannot spoil the redaction of what it does.
	maxFailureBytes = 64 << 10
)

var chartWorker = worker.Kind{Flag: "--chart-worker", Timeout: maxRenderTime, MemoryBytes: maxMemoryBytes, Linger: 20 * time.Second}

// ServeIfWorker never returns in a process that a Renderer started, and does nothing in any other.
// It must be called at the start of main, or of TestMain.
func ServeIfWorker() {
	worker.ServeIfAsked(chartWorker, func(a assignment, ask func([]byte) []byte) (outcome, bool) {
		return a.carryOut(finderAsking(ask)), false
	})
}

// assignment is what a worker is to do with a chart.
type assignment struct {
	Archive []byte
	// Terms is JSON, which keeps values as they are stored.
	Terms []byte
}

type terms struct {
	Release   plan.Release
	Retrigger string
	// Base is what is needed of the revision whose values are reused.
	Base *release.Release
	// Occasion is nil if the chart is only to be loaded.
	Occasion *occasion
}

type outcome struct {
	Output       output
	HasSubcharts bool
	Failure      string
}

func (o outcome) err() error {
	if o.Failure == "" {
		return nil
	}
	return errors.New(o.Failure)
}

func newAssignment(request Request, o *occasion) (assignment, error) {
	t := terms{Release: request.Release, Retrigger: request.Retrigger, Occasion: o}
	if request.reusesValues() {
		t.Base = &release.Release{Version: request.base.Version, Config: request.base.Config}
		if stored := request.base.Chart; stored != nil {
			t.Base.Chart = &chart.Chart{Metadata: stored.Metadata, Values: stored.Values}
		}
	}
	text, err := json.Marshal(t)
	return assignment{Archive: request.Archive, Terms: text}, err
}

type digest = [sha256.Size]byte

// key identifies an assignment, given the digest of its archive.
func (a assignment) key(archive digest) digest { return sha256.Sum256(append(archive[:], a.Terms...)) }

func (a assignment) carryOut(find finder) (result outcome) {
	var t terms
	err := json.Unmarshal(a.Terms, &t)
	defer func() {
		if err == nil {
			return
		}
		if result.Failure = redact.Values(err, t.Release.Confidential).Error(); len(result.Failure) > maxFailureBytes {
			result.Failure = plan.Clip(result.Failure, maxFailureBytes)
		}
	}()
	defer recoverInto(&err)
	switch request := (Request{Release: t.Release, Archive: a.Archive, base: t.Base}); {
	case err != nil:
	case t.Occasion == nil:
		result.HasSubcharts, err = request.requireLoadable()
	default:
		result.Output, err = request.render(*t.Occasion, find)
	}
	return result
}
