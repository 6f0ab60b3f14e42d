package helm

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/untracked"
)

const recordType corev1.SecretType = "helm.sh/release.v1"

// recordStore keeps one release's records as Helm's driver of Secrets does, with less work. An action
// asks for the history up to four times before its first write, and the store lists it once.
//
// Its requests have no context, like those of Helm's driver: an action that is cancelled must still record that.
type recordStore struct {
	driver.Driver
	secrets corev1client.SecretInterface
	name    string

	// listed says that revisions is the history, as of after the last write or wait.
	listed    bool
	revisions []*release.Release
}

func newRecordStore(secrets corev1client.SecretInterface, name string) *recordStore {
	return &recordStore{Driver: driver.NewSecrets(secrets), secrets: secrets, name: name}
}

// forget has the history listed again when it is next asked for.
func (s *recordStore) forget() { s.listed, s.revisions = false, nil }

// assumeEmpty spares the first list. If it is wrong, creating the first revision fails.
func (s *recordStore) assumeEmpty() { s.listed, s.revisions = true, nil }

func (s *recordStore) Query(wanted map[string]string) ([]*release.Release, error) {
	if !s.listed {
		revisions, err := s.Driver.Query(map[string]string{"name": s.name, "owner": "helm"})
		if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
			return nil, err
		}
		s.listed, s.revisions = true, revisions
	}
	var found []*release.Release
	for _, revision := range s.revisions {
		if labels.SelectorFromValidatedSet(wanted).Matches(labels.Set(revision.Labels)) {
			found = append(found, editable(revision))
		}
	}
	if len(found) == 0 {
		return nil, driver.ErrReleaseNotFound
	}
	return found, nil
}

// editable copies all of a revision that an action edits, which is all but its chart.
func editable(revision *release.Release) *release.Release {
	copied := *revision
	copied.Labels, copied.Config, copied.Hooks = maps.Clone(revision.Labels), runtime.DeepCopyJSON(revision.Config), slices.Clone(revision.Hooks)
	if revision.Info != nil {
		copied.Info = new(*revision.Info)
	}
	for i, hook := range copied.Hooks {
		if hook != nil {
			copied.Hooks[i] = new(*hook)
			copied.Hooks[i].Events = slices.Clone(hook.Events)
		}
	}
	return &copied
}

func (s *recordStore) Create(key string, revision *release.Release) error {
	s.forget()
	secret, fits := recordOf(key, revision, "createdAt")
	if !fits {
		return s.Driver.Create(key, revision)
	}
	switch _, err := s.secrets.Create(context.Background(), secret, metav1.CreateOptions{}); {
	case apierrors.IsAlreadyExists(err):
		return driver.ErrReleaseExists
	case err != nil:
		return fmt.Errorf("creating the record of revision %d: %w", revision.Version, err)
	}
	return nil
}

func (s *recordStore) Update(key string, revision *release.Release) error {
	s.forget()
	secret, fits := recordOf(key, revision, "modifiedAt")
	if !fits {
		return s.Driver.Update(key, revision)
	}
	secret.ManagedFields = untracked.Fields()
	if _, err := s.secrets.Update(context.Background(), secret, metav1.UpdateOptions{}); err != nil {
		return fmt.Errorf("updating the record of revision %d: %w", revision.Version, err)
	}
	return nil
}

// Delete does not read the revision in order to return it, since no action looks at that.
func (s *recordStore) Delete(key string) (*release.Release, error) {
	s.forget()
	err := s.secrets.Delete(context.Background(), key, metav1.DeleteOptions{})
	if apierrors.IsNotFound(err) {
		return nil, driver.ErrReleaseNotFound
	}
	return nil, err
}

// recordOf encodes a revision with a compressor that is reused, where Helm allocates a megabyte for each write.
// What does not fit this way is left to Helm, which compresses harder.
func recordOf(key string, revision *release.Release, timeLabel string) (_ *corev1.Secret, fits bool) {
	encoded, err := json.Marshal(revision)
	if err != nil {
		return nil, false
	}
	data := base64.StdEncoding.AppendEncode(nil, content.Compress(encoded))
	marks := labels.Merge(labels.Merge(labels.Set{timeLabel: strconv.FormatInt(time.Now().Unix(), 10)}, revision.Labels), labels.Set{
		"name": revision.Name, "owner": "helm", "status": revision.Info.Status.String(), "version": strconv.Itoa(revision.Version),
	})
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: key, Labels: marks}, Type: recordType, Data: map[string][]byte{"release": data}}
	return secret, len(data) <= corev1.MaxSecretSize
}
