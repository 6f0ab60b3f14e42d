package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
)

const (
	// MaxMessage is the most bytes of a cause that reach status.
	MaxMessage = 2048

	// MaxListed is the most awaited objects, drifted objects or drifted fields that reach status.
	MaxListed = 10

	maxName          = 320
	maxReleases      = 200
	maxUnclaimed     = 100
	maxPackedReport  = 760 << 10
	maxDecodedReport = 8 << 20

	// maxCommas bounds the elements of a Report, each of which decodes to far more than its two bytes of JSON.
	maxCommas = 100_000
)

// Report is an agent's whole account of its cluster.
type Report struct {
	// Epoch and Sequence are those of the Plan that the agent is working from.
	Epoch    string `json:"epoch,omitempty"`
	Sequence int64  `json:"sequence,omitempty"`

	Agent    Agent           `json:"agent"`
	Features []FeatureReport `json:"features,omitempty"`

	// Withdrawn holds the ids of the Plan's withdrawals that have been carried out.
	Withdrawn []string `json:"withdrawn,omitempty"`

	// LeftBehind lists, by the id of a withdrawal, what its profile's identity had no right to remove.
	LeftBehind map[string][]string `json:"leftBehind,omitempty"`

	// Unclaimed names the profiles whose add-ons are kept though the Plan does not mention them.
	Unclaimed []string `json:"unclaimed,omitempty"`

	// Problem says why the agent is not following the latest Plan.
	Problem string `json:"problem,omitempty"`

	// AwaitsConfirmation is set while the latest Plan is held because the mailbox has gone back in time.
	AwaitsConfirmation bool `json:"awaitsConfirmation,omitempty"`

	Verdict ClusterVerdict `json:"verdict,omitzero"`
}

// Agent describes an agent and the cluster that it runs in.
type Agent struct {
	Version           string `json:"version,omitempty"`
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`

	// ClusterID is the UID of the kube-system namespace.
	ClusterID string `json:"clusterID,omitempty"`

	Workload WorkloadState `json:"workload,omitzero"`
	Endpoint EndpointState `json:"endpoint,omitzero"`
}

// FeatureReport is the state of one feature of one profile.
type FeatureReport struct {
	Profile Profile            `json:"profile"`
	ID      configv1.FeatureID `json:"id"`

	// Hash is that of the feature that Status describes, or the id of the withdrawal.
	Hash   string                 `json:"hash"`
	Status configv1.FeatureStatus `json:"status"`

	Reason    string                 `json:"reason,omitempty"`
	Message   string                 `json:"message,omitempty"`
	Awaiting  []string               `json:"awaiting,omitempty"`
	AppliedAt *metav1.Time           `json:"appliedAt,omitempty"`
	Drift     []configv1.ObjectDrift `json:"drift,omitempty"`
	Releases  []ReleaseReport        `json:"releases,omitempty"`

	// Failures counts the failed attempts in a row, if the feature has a limit on them.
	Failures int32 `json:"failures,omitempty"`
	// AwaitedProfiles lists the prerequisites that are not provisioned yet, each with why, or
	// for a withdrawal the dependants that are not removed yet. Awaiting has them too.
	AwaitedProfiles []string `json:"awaitedProfiles,omitempty"`
	// Health is given only while Status is Provisioned.
	Health Health `json:"health,omitzero"`
}

// HealthState says how a provisioned feature's workloads and checks are doing.
type HealthState string

// The values of HealthState.
const (
	Healthy HealthState = "Healthy"
	// Progressing workloads have not been ready since they were last applied.
	Progressing HealthState = "Progressing"
	// Unhealthy workloads have failed or have stopped being ready, or a check has stopped passing.
	Unhealthy HealthState = "Unhealthy"
)

// Health is a HealthState and its cause.
type Health struct {
	State   HealthState `json:"state,omitempty"`
	Message string      `json:"message,omitempty"`
}

// ReleaseReport is the state of one Helm release.
type ReleaseReport struct {
	ReleaseName

	// Chart and Version are those last deployed.
	Chart   string `json:"chart,omitempty"`
	Version string `json:"version,omitempty"`

	Conflict bool   `json:"conflict,omitempty"`
	Message  string `json:"message,omitempty"`

	// Warning says what needs attention in a release that is deployed.
	Warning string `json:"warning,omitempty"`
}

// Feature returns the report on a feature, or nil.
func (r *Report) Feature(profile Profile, id configv1.FeatureID) *FeatureReport {
	return find(r.Features, func(f *FeatureReport) bool { return f.ID == id && f.Profile == profile })
}

// Encode packs the report into one object, shortening messages until it fits.
// A Report is never paged, so that an agent needs no right to create anything on the hub.
func (r *Report) Encode() (capstanv1.ReportSpec, error) {
	for limit := MaxMessage; ; limit /= 4 {
		data, err := json.Marshal(r.bounded(limit))
		if err != nil {
			return capstanv1.ReportSpec{}, err
		}
		packed := content.Compress(data)
		if len(packed) <= maxPackedReport && len(data) <= maxDecodedReport && bytes.Count(data, []byte(",")) <= maxCommas {
			return capstanv1.ReportSpec{Format: Format, Data: packed}, nil
		}
		if limit < 64 {
			return capstanv1.ReportSpec{}, fmt.Errorf("the report is %d bytes packed, and the limit is %d", len(packed), maxPackedReport)
		}
	}
}

// DecodeReport reads what an agent wrote, and trusts none of it: the result is
// bounded in size, valid as status, and free of control characters.
func DecodeReport(spec capstanv1.ReportSpec) (*Report, error) {
	report, err := decodeWritten[Report](spec, "report", maxDecodedReport)
	switch {
	case err != nil:
		return nil, err
	case report == nil:
		return &Report{}, nil
	}
	return report.bounded(MaxMessage), nil
}

// decodeWritten unpacks a Report or an annex, of at most limit bytes of JSON. It returns nil for one that has never been written.
func decodeWritten[T any](spec capstanv1.ReportSpec, what string, limit int) (*T, error) {
	if spec.Format > Format {
		return nil, &content.FormatError{What: what, Found: int(spec.Format), Known: Format}
	}
	if len(spec.Data) == 0 {
		return nil, nil
	}
	value := new(T)
	data, err := content.Decompress(spec.Data, limit)
	if err == nil && bytes.Count(data, []byte(",")) > maxCommas {
		err = fmt.Errorf("it has more than %d elements", maxCommas)
	}
	if err == nil {
		err = json.Unmarshal(data, value)
	}
	if err != nil {
		return nil, fmt.Errorf("the agent's %s cannot be read: %s", what, Clip(err.Error(), maxName))
	}
	return value, nil
}

func (r *Report) bounded(messageLimit int) *Report {
	bounded := *r
	agent := &bounded.Agent
	agent.Version, agent.KubernetesVersion, agent.ClusterID = Clip(agent.Version, 63), Clip(agent.KubernetesVersion, 63), Clip(agent.ClusterID, 63)
	agent.Workload.Cause, agent.Endpoint.Cause = Clip(agent.Workload.Cause, MaxMessage), Clip(agent.Endpoint.Cause, MaxMessage)
	bounded.Problem = Clip(r.Problem, MaxMessage)
	verdict := &bounded.Verdict
	verdict.Checks, verdict.Readiness, verdict.Liveness = Clip(verdict.Checks, maxName), Clip(verdict.Readiness, MaxMessage), Clip(verdict.Liveness, MaxMessage)
	bounded.Unclaimed = clipList(r.Unclaimed, maxUnclaimed)
	bounded.LeftBehind = nil
	for _, id := range r.Withdrawn {
		if left := r.LeftBehind[id]; len(left) > 0 {
			if bounded.LeftBehind == nil {
				bounded.LeftBehind = map[string][]string{}
			}
			bounded.LeftBehind[id] = clipList(left, MaxListed)
		}
	}
	bounded.Features = slices.Clone(r.Features)
	for i, feature := range r.Features {
		bounded.Features[i] = feature.bounded(messageLimit)
	}
	return &bounded
}

var (
	featureStates = []configv1.FeatureStatus{
		configv1.FeatureProvisioning, configv1.FeatureProvisioned, configv1.FeatureFailed, configv1.FeatureRemoving,
	}
	healthStates = []HealthState{Healthy, Progressing, Unhealthy}
)

// DriftStates lists the states that a finding of drift can have.
var DriftStates = []configv1.DriftState{
	configv1.DriftRepaired, configv1.DriftDetected, configv1.DriftHeld, configv1.DriftContested, configv1.DriftRepairFailed,
}

func (f FeatureReport) bounded(messageLimit int) FeatureReport {
	if !slices.Contains(featureStates, f.Status) {
		f.Status, f.Message = configv1.FeatureFailed, fmt.Sprintf("the agent reported the unknown state %q", f.Status)
	}
	f.Reason, f.Message = Clip(f.Reason, 63), Clip(f.Message, messageLimit)
	f.Awaiting, f.AwaitedProfiles = clipList(f.Awaiting, MaxListed), clipList(f.AwaitedProfiles, MaxListed)
	f.Failures, f.Health.Message = max(f.Failures, 0), Clip(f.Health.Message, messageLimit/2)
	if f.Status != configv1.FeatureProvisioned || !slices.Contains(healthStates, f.Health.State) {
		f.Health = Health{}
	}

	drift, releases := f.Drift, f.Releases
	f.Drift, f.Releases = nil, nil
	for _, d := range drift[:min(len(drift), MaxListed)] {
		if slices.Contains(DriftStates, d.State) && !d.Time.IsZero() {
			d.Object, d.Manager, d.Message = Clip(d.Object, maxName), Clip(d.Manager, maxName), Clip(d.Message, messageLimit)
			d.Fields = clipList(d.Fields, MaxListed)
			f.Drift = append(f.Drift, d)
		}
	}
	for _, r := range releases[:min(len(releases), maxReleases)] {
		r.Namespace, r.Name = Clip(r.Namespace, 63), Clip(r.Name, 63)
		r.Chart, r.Version, r.Message = Clip(r.Chart, maxName), Clip(r.Version, maxName), Clip(r.Message, messageLimit/4)
		r.Warning = Clip(r.Warning, messageLimit/4)
		f.Releases = append(f.Releases, r)
	}
	return f
}

// clipList returns at most limit items, of which the last counts those left out.
func clipList(items []string, limit int) []string {
	var clipped []string
	for i, item := range items {
		if i == limit-1 && len(items) > limit {
			return append(clipped, fmt.Sprintf("and %d more", len(items)-i))
		}
		clipped = append(clipped, Clip(item, maxName))
	}
	return clipped
}

// Clip returns text as one printable line of at most limit bytes. It cuts from
// the middle, since a wrapped error starts with the place and ends with the cause.
func Clip(text string, limit int) string {
	// Most texts are names, which hold nothing to mend.
	if strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		text = strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool {
			return unicode.IsSpace(r) || !unicode.IsPrint(r)
		}), " ")
	}
	if len(text) <= limit {
		return text
	}
	const gap = " ... "
	half := (limit - len(gap)) / 2
	return strings.ToValidUTF8(text[:half]+gap+text[len(text)-half:], "")
}
