// Package install puts Capstan on a hub, and registers the clusters that join it.
package install

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/manifest"
)

const (
	// SettingsName names the ConfigMap, in the hub's system namespace, that holds its Settings.
	SettingsName = "capstan-settings"

	hubURLKey  = "hub-url"
	caKey      = "ca.crt"
	imageKey   = "image"
	restoreKey = "restore-confirmed-at"
)

// ErrNotInstalled means that a cluster has not been made a hub.
var ErrNotInstalled = errors.New("Capstan is not installed")

// Settings are what a hub records for the agents that will join it.
type Settings struct {
	// HubURL is the address at which agents reach the hub's API server.
	HubURL string
	// CA is the PEM that they trust there. Empty means the system's authorities.
	CA []byte
	// Image holds /capstan-hub and /capstan-agent. Empty means a placeholder.
	Image string
	// RestoreConfirmedAt is when a restore was last confirmed, or zero. Only ConfirmRestore changes it.
	RestoreConfirmedAt time.Time
}

// ReadSettings returns what the last installation recorded, or ErrNotInstalled.
func ReadSettings(ctx context.Context, c client.Reader) (Settings, error) {
	stored, err := readSettingsMap(ctx, c)
	if err != nil {
		return Settings{}, err
	}
	return parseSettings(stored.Data)
}

// parseSettings reads the data of the ConfigMap that SettingsName names.
func parseSettings(data map[string]string) (Settings, error) {
	settings := Settings{HubURL: data[hubURLKey], CA: []byte(data[caKey]), Image: data[imageKey]}
	if text := data[restoreKey]; text != "" {
		var err error
		if settings.RestoreConfirmedAt, err = time.Parse(time.RFC3339, text); err != nil {
			return Settings{}, fmt.Errorf("key %q of ConfigMap %s/%s is not an RFC 3339 time: correct it, or remove it",
				restoreKey, mailbox.SystemNamespace, SettingsName)
		}
	}
	return settings, nil
}

// ConfirmRestore tells every agent to follow the hub as it is now, even if it has gone back in time.
func ConfirmRestore(ctx context.Context, c client.Client, now time.Time) error {
	stored, err := readSettingsMap(ctx, c)
	if err != nil {
		return err
	}
	// The time must move forward, even from a machine whose clock is behind.
	if last, err := time.Parse(time.RFC3339, stored.Data[restoreKey]); err == nil && now.Before(last.Add(time.Second)) {
		now = last.Add(time.Second)
	}
	before := stored.DeepCopy()
	stored.Data = labels.Merge(stored.Data, labels.Set{restoreKey: now.UTC().Format(time.RFC3339)})
	if err := c.Patch(ctx, stored, client.MergeFrom(before), client.FieldOwner(FieldOwner+"-confirm")); err != nil {
		return fmt.Errorf("recording the confirmation: %w", err)
	}
	return nil
}

func readSettingsMap(ctx context.Context, c client.Reader) (*corev1.ConfigMap, error) {
	stored := &corev1.ConfigMap{}
	err := c.Get(ctx, client.ObjectKey{Namespace: mailbox.SystemNamespace, Name: SettingsName}, stored)
	if apierrors.IsNotFound(err) {
		return nil, ErrNotInstalled
	}
	if err != nil {
		return nil, fmt.Errorf("reading the hub's settings: %w", err)
	}
	return stored, nil
}

// ParseCA returns the certificates in a PEM file and nothing else, so that a
// private key kept beside them is never published.
func ParseCA(data []byte) ([]byte, error) {
	text, err := manifest.DecodeText(data)
	if err != nil {
		return nil, err
	}
	certificates, err := cert.ParseCertsPEM(text)
	if err != nil {
		return nil, err
	}
	return cert.EncodeCertificates(certificates...)
}

// Validate returns what is wrong with the settings, if anything.
func (s Settings) Validate() error {
	address, err := url.Parse(s.HubURL)
	switch {
	case s.HubURL == "":
		return fmt.Errorf(`the hub URL is not set: run "capstanctl init --hub-url URL", or set the key %s of ConfigMap %s/%s`,
			hubURLKey, mailbox.SystemNamespace, SettingsName)
	case err != nil || address.Scheme != "https" || address.Hostname() == "":
		return errors.New("the hub URL must have the form https://HOST[:PORT]")
	case address.User != nil || address.RawQuery != "" || address.Fragment != "":
		return errors.New("the hub URL must have no user, query or fragment")
	case strings.ContainsFunc(s.Image, unicode.IsSpace):
		return fmt.Errorf("the image %q contains white space", s.Image)
	}
	return nil
}

// configMap leaves out the confirmation, so that applying it keeps the stored one.
func (s Settings) configMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: mailbox.SystemNamespace, Name: SettingsName},
		Data:       map[string]string{hubURLKey: s.HubURL, caKey: string(s.CA), imageKey: s.Image},
	}
}
