package takeover

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/validation"
)

// Severity says what a Note means for the move.
type Severity int

const (
	// Blocking stops the move, which would do harm.
	Blocking Severity = iota
	// Lossy is a field that Capstan's CRD lacks, and that the move would drop.
	Lossy
	// Unsupported is a cluster, a profile or one of its features that Capstan will leave alone until it is edited.
	Unsupported
	// Caution is something that Capstan does in another way.
	Caution
)

// Note is one thing to know about some objects before the move.
type Note struct {
	Severity Severity
	Message  string
	Objects  []string
}

// Noted returns the notes of one severity.
func (s *Survey) Noted(severity Severity) []Note {
	return slices.DeleteFunc(slices.Clone(s.Notes), func(note Note) bool { return note.Severity != severity })
}

// fold joins the notes that say the same.
func fold(notes []Note) (folded []Note) {
	compare := func(a, b Note) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Message, b.Message))
	}
	for _, note := range slices.SortedStableFunc(slices.Values(notes), compare) {
		if last := len(folded) - 1; last >= 0 && compare(folded[last], note) == 0 {
			folded[last].Objects = append(folded[last].Objects, note.Objects...)
		} else {
			folded = append(folded, note)
		}
	}
	return folded
}

// obstacles returns what keeps a CRD from being replaced.
func (k Kind) obstacles() []Note {
	if !k.Implemented() {
		return nil
	}
	crd := []string{"CRD " + k.definition.Name}
	if stored, wanted := storageVersion(k.definition), storageVersion(k.successor); stored != wanted {
		return []Note{{Blocking, fmt.Sprintf("stored as %s, not %s; upgrade Sveltos first", stored, wanted), crd}}
	}
	if k.definition.DeletionTimestamp != nil {
		return []Note{{Blocking, "being deleted, with all of its objects", crd}}
	}
	return nil
}

// review gathers the notes on one object.
type review struct {
	object *unstructured.Unstructured
	notes  []Note
}

func (r *review) note(applies bool, severity Severity, message string) {
	if applies {
		r.notes = append(r.notes, Note{Severity: severity, Message: message, Objects: []string{nameOf(r.object)}})
	}
}

func notesOn(object *unstructured.Unstructured) []Note {
	r := &review{object: object}
	switch object.GetKind() {
	case configv1.ClusterProfileKind:
		r.profile(&configv1.ClusterProfile{})
	case configv1.ProfileKind:
		r.profile(&configv1.Profile{})
	case "SveltosCluster":
		r.cluster()
	case "ClusterSummary":
		r.summary()
	case "ClusterSet":
		r.decode(&libv1.ClusterSet{})
	case "Set":
		r.decode(&libv1.Set{})
	case "ClusterPromotion":
		r.decode(&configv1.ClusterPromotion{})
	}
	return r.notes
}

// decode reads an object, less its status, as Capstan's type, and notes the fields that are lost by that.
func (r *review) decode(into runtime.Object) (ok bool) {
	fields := map[string]any{"metadata": r.object.Object["metadata"], "spec": r.object.Object["spec"]}
	// One object that the hub cannot read would keep it from listing any.
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, into); err != nil {
		r.note(true, Blocking, "cannot be read: "+err.Error())
		return false
	}
	set := map[string]any{"spec": withoutZeros(fields["spec"])}
	err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(set, into.DeepCopyObject(), true)
	if strict, found := runtime.AsStrictDecodingError(err); found {
		for _, unknown := range strict.Errors() {
			r.note(true, Lossy, unknown.Error())
		}
	}
	return true
}

// withoutZeros drops the fields that ask for nothing, as do most that a CRD's defaults fill in.
func withoutZeros(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, field := range value {
			if field = withoutZeros(field); field != nil {
				kept[key] = field
			}
		}
		if len(kept) > 0 {
			return kept
		}
	case []any:
		var kept []any
		for _, item := range value {
			kept = append(kept, withoutZeros(item))
		}
		if len(kept) > 0 {
			return kept
		}
	default:
		if value != false && value != "" && value != int64(0) {
			return value
		}
	}
	return nil
}

func (r *review) profile(profile configv1.AnyProfile) {
	if !r.decode(profile) {
		return
	}
	if profile.GetDeletionTimestamp() != nil {
		r.note(true, Caution, "being deleted; what Sveltos has not removed yet stays in the clusters")
		return
	}
	if problem := validation.Check(profile); problem != nil {
		r.note(true, Unsupported, problem.Message)
		return
	}
	for _, finding := range validation.Findings(profile) {
		r.note(true, Unsupported, finding.String())
	}
	identity, _ := fleet.IdentityOf(profile) // Check has reported a bad one.
	r.note(!identity.IsZero(), Caution, fmt.Sprintf(
		"runs as ServiceAccount %s/%s, which must exist in each cluster and have its rights there; RoleRequests are not read", identity.Namespace, identity.Name))
	r.note(profile.GetSpec().SyncMode == configv1.SyncModeOneTime, Caution,
		"syncMode OneTime: every matching cluster gets the spec as it is now, once")
}

func (r *review) cluster() {
	cluster := &libv1.SveltosCluster{}
	if !r.decode(cluster) {
		return
	}
	if problem := fleet.NewCluster(cluster, nil, time.Now()).Problem; problem != nil {
		r.note(true, Unsupported, problem.Message)
	}
	r.note(cluster.Spec.PullMode, Caution, `pull mode: stop Sveltos's agent there first, and afterwards install Capstan's with "capstanctl register cluster"`)
}

// summary looks for what only a summary knows, since it is about to be deleted.
func (r *review) summary() {
	_, paused := r.object.GetAnnotations()[configv1.ClusterPausedAnnotation]
	r.note(paused, Blocking, "paused, which would be forgotten; pause its cluster instead, and remove the annotation "+configv1.ClusterPausedAnnotation)
	r.note(r.object.GetDeletionTimestamp() != nil, Caution, "being withdrawn; what Sveltos has not removed yet stays in the cluster")

	var conflict bool
	for list, field := range map[string]string{"helmReleaseSummaries": "status", "featureSummaries": "failureMessage"} {
		entries, _, _ := unstructured.NestedSlice(r.object.Object, "status", list)
		for _, entry := range entries {
			fields, _ := entry.(map[string]any)
			text, _ := fields[field].(string)
			conflict = conflict || strings.Contains(strings.ToLower(text), "conflict")
		}
	}
	r.note(conflict, Caution, "has lost a conflict; unless the winner has a lower tier, either may win it now")
}
