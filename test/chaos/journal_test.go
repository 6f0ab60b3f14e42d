package chaos

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/test/chaos/checker"
	"capstan.dev/capstan/test/sandbox"
)

// journal tells the checker what etcd has recorded. All clusters share one etcd,
// so that is every write to hub and spokes in its true order, whatever was down.
type journal struct {
	*checker.Checker
	box       *sandbox.Sandbox
	namespace string
	start     int64

	// unread holds the edits that the history has not reached, each with the revision before it.
	unread []expectedEdit
	// contents holds the edit of each source's content.
	contents map[string]edit

	revisions map[string]revision
	summaries map[string]summaryLife
}

type expectedEdit struct {
	after int64
	edit  checker.Edit
}

// revision is the edits that a revision of a profile has frozen.
type revision struct {
	spec    int
	sources map[checker.Feature]int
}

type summaryLife struct {
	place   checker.Place
	created int64
}

func newJournal(ctx context.Context, box *sandbox.Sandbox, namespace string) (_ *journal, err error) {
	j := &journal{
		Checker: checker.New(), box: box, namespace: namespace,
		contents: map[string]edit{}, revisions: map[string]revision{}, summaries: map[string]summaryLife{},
	}
	j.start, err = box.Revision(ctx)
	j.Now = j.start
	return j, err
}

func (j *journal) expect(after int64, e edit) {
	j.unread = append(j.unread, expectedEdit{after, e.Edit})
	if e.Source != nil {
		_, content := sourceData(j.namespace, e)
		j.contents[string(content)] = e
	}
}

// catchUp must not run beside an edit.
func (j *journal) catchUp(ctx context.Context) error {
	changes, err := j.box.Changes(ctx, j.Now)
	if err != nil {
		return err
	}
	for _, change := range changes {
		j.Now = change.Revision
		j.readEdits(change.Revision - 1)
		if err := j.read(change); err != nil {
			return fmt.Errorf("%s at %d: %w", change.Key, change.Revision, err)
		}
	}
	j.readEdits(j.Now)
	return nil
}

func (j *journal) readEdits(upTo int64) {
	for ; len(j.unread) > 0 && j.unread[0].after <= upTo; j.unread = j.unread[1:] {
		j.Edit(j.unread[0].edit)
	}
}

func (j *journal) read(change sandbox.Change) error {
	cluster, key, _ := strings.Cut(change.Key[1:], "/")
	var name string
	in := func(prefix string) (found bool) {
		name, found = strings.CutPrefix(key, prefix)
		return found
	}
	switch onHub := cluster == hubName; {
	case onHub && in("secrets/capstan-system/revision-"):
		return j.readRevision(change.Value, name)
	case onHub && in(configv1.GroupVersion.Group+"/clustersummaries/"):
		return j.readSummary(change.Value, name)
	case onHub && in(configv1.GroupVersion.Group+"/clusterprofiles/"):
		return j.readProfile(change.Value, name)
	case onHub:
	case in("configmaps/" + j.namespace + "/"), in(widgetGroup + "/widgets/" + j.namespace + "/"):
		return j.readObject(change.Value, checker.Place{Cluster: cluster, Name: name})
	case in("secrets/" + j.namespace + "/sh.helm.release.v1."):
		return j.readRecord(change.Value, cluster, name)
	}
	return nil
}

func (j *journal) readObject(value []byte, place checker.Place) error {
	if value == nil {
		j.Delete(place)
		return nil
	}
	var object metav1.PartialObjectMetadata
	err := decodeStored(value, &object)
	// A hook has no marks. It comes and goes by Helm's rules.
	if marks := object.Annotations; marks[sourceMark] != "" {
		j.Write(checker.Object{Place: place, Stamp: stampOf(marks), Release: marks[releaseMark]})
	}
	return err
}

func stampOf(marks map[string]string) checker.Stamp {
	return checker.Stamp{Spec: number(marks[specMark]), Source: number(marks[sourceMark]), Values: number(marks[valuesMark]), Chart: marks[chartMark]}
}

// number returns zero for what is none, which the checker takes for a missing input.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func (j *journal) readRecord(value []byte, cluster, name string) error {
	release, version, _ := strings.Cut(name, ".v")
	record := checker.Record{Place: checker.Place{Cluster: cluster, Name: release}, Revision: number(version)}
	if value == nil {
		j.Purge(record.Place, record.Revision)
		return nil
	}
	var secret corev1.Secret
	if err := decodeStored(value, &secret); err != nil {
		return err
	}
	packed, err := base64.StdEncoding.DecodeString(string(secret.Data["release"]))
	if err != nil {
		return err
	}
	var stored struct {
		Info     struct{ Status string }
		Chart    struct{ Metadata struct{ Version string } }
		Config   struct{ Inline, Source int }
		Manifest string
	}
	if err := unpack(packed, &stored); err != nil {
		return err
	}
	record.Status = stored.Info.Status
	record.Stamp = checker.Stamp{Spec: stored.Config.Inline, Values: stored.Config.Inline, Source: stored.Config.Source, Chart: stored.Chart.Metadata.Version}
	for document := range strings.SplitSeq(stored.Manifest, "---\n") {
		var object metav1.PartialObjectMetadata
		if err := yaml.Unmarshal([]byte(document), &object); err != nil {
			return err
		}
		if object.Name != "" {
			record.Manifest = append(record.Manifest, checker.Part{Name: object.Name, Stamp: stampOf(object.Annotations), MayLag: isWidget(object.Name)})
		}
	}
	j.Store(record)
	return nil
}

// readRevision learns what the id in a status stands for.
func (j *journal) readRevision(value []byte, name string) error {
	if value == nil {
		return nil
	}
	var secret corev1.Secret
	if err := decodeStored(value, &secret); err != nil {
		return err
	}
	var stored struct {
		Spec    struct{ ExtraAnnotations map[string]string }
		Sources map[string]struct{ Data map[string][]byte }
	}
	if err := unpack(secret.Data["data"], &stored); err != nil {
		return err
	}
	frozen := revision{spec: number(stored.Spec.ExtraAnnotations[specMark]), sources: map[checker.Feature]int{}}
	for _, source := range stored.Sources {
		for _, content := range source.Data {
			if e, known := j.contents[string(content)]; known {
				frozen.sources[e.Source.Feature] = e.Number
			}
		}
	}
	j.revisions[strings.TrimSuffix(name, "-0")] = frozen
	return nil
}

func (j *journal) readSummary(value []byte, name string) error {
	life, known := j.summaries[name]
	if value == nil {
		j.Forget(life.place)
		delete(j.summaries, name)
		return nil
	}
	var summary configv1.ClusterSummary
	if err := decodeStored(value, &summary); err != nil {
		return err
	}
	if !known {
		life = summaryLife{checker.Place{Cluster: summary.Spec.ClusterName, Name: summary.Spec.Profile.Name}, j.Now}
		j.summaries[name] = life
	}
	status := summary.Status
	j.Report(life.place, statusOf(status.Conditions, summary.Generation))
	for _, feature := range status.FeatureSummaries {
		if feature.Status == configv1.FeatureProvisioned {
			j.claim(life, j.revisions[status.Revision], checker.Feature(feature.FeatureID))
		}
	}
	if meta.IsStatusConditionTrue(status.Conditions, configv1.ReadyCondition) {
		j.claim(life, j.revisions[status.Revision], checker.Features()...)
	}
	return nil
}

func (j *journal) readProfile(value []byte, name string) error {
	if value == nil {
		j.Forget(checker.Place{Name: name})
		return nil
	}
	var profile configv1.ClusterProfile
	if err := decodeStored(value, &profile); err != nil {
		return err
	}
	status := statusOf(profile.Status.Conditions, profile.Generation)
	if j.Report(checker.Place{Name: name}, status); !status.Ready {
		return nil
	}
	// Ready speaks for the present spec, whichever revision is named.
	frozen := j.revisions[profile.Status.Revision]
	frozen.spec = number(profile.Spec.ExtraAnnotations[specMark])
	for _, cluster := range profile.Status.MatchingClusters {
		j.claim(summaryLife{place: checker.Place{Cluster: cluster.Name}}, frozen, checker.Features()...)
	}
	return nil
}

func (j *journal) claim(by summaryLife, frozen revision, features ...checker.Feature) {
	for _, feature := range features {
		j.Claim(checker.Claim{Cluster: by.place.Cluster, Feature: feature, Spec: frozen.spec, Source: frozen.sources[feature], Since: by.created})
	}
}

func statusOf(conditions []metav1.Condition, generation int64) checker.Status {
	ready := meta.FindStatusCondition(conditions, configv1.ReadyCondition)
	if ready == nil || ready.ObservedGeneration != generation {
		return checker.Status{Message: fmt.Sprintf("generation %d has no status", generation)}
	}
	return checker.Status{Ready: ready.Status == metav1.ConditionTrue, Message: ready.Message}
}

// save writes the run's history as lines of JSON.
func (j *journal) save(ctx context.Context, path string) error {
	changes, err := j.box.Changes(ctx, j.start)
	if err != nil {
		return err
	}
	var lines bytes.Buffer
	for _, change := range changes {
		object, err := storedJSON(change.Value)
		if err != nil {
			object = []byte("null") // It was deleted, or is of a kind that is of no interest.
		}
		fmt.Fprintf(&lines, `{"revision":%d,"key":%q,"object":%s}`+"\n", change.Revision, change.Key, bytes.TrimSpace(object))
	}
	return os.WriteFile(path, lines.Bytes(), 0o600)
}

// storedJSON converts the protobuf in which built-in kinds are stored.
func storedJSON(value []byte) ([]byte, error) {
	if json.Valid(value) {
		return value, nil
	}
	object, _, err := scheme.Codecs.UniversalDeserializer().Decode(value, nil, nil)
	if err != nil {
		return nil, err
	}
	return json.Marshal(object)
}

func decodeStored[T any](value []byte, into *T) error {
	encoded, err := storedJSON(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

func unpack[T any](gzipped []byte, into *T) error {
	reader, err := gzip.NewReader(bytes.NewReader(gzipped))
	if err != nil {
		return err
	}
	return json.NewDecoder(reader).Decode(into)
}
