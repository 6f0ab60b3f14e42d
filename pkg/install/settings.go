// Package install puts Capstan on a hub, and registers the clusters that join it.
package install

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/mailbox"
)

const (
	settingsName = "capstan-settings"

	hubURLKey = "hub-url"
	caKey     = "ca.crt"
	imageKey  = "image"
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
}

// ReadSettings returns what the last installation recorded, or ErrNotInstalled.
func ReadSettings(ctx context.Context, c client.Reader) (Settings, error) {
	var stored corev1.ConfigMap
	err := c.Get(ctx, client.ObjectKey{Namespace: mailbox.SystemNamespace, Name: settingsName}, &stored)
	if apierrors.IsNotFound(err) {
		return Settings{}, ErrNotInstalled
	}
	if err != nil {
		return Settings{}, fmt.Errorf("reading the hub's settings: %w", err)
	}
	return Settings{HubURL: stored.Data[hubURLKey], CA: []byte(stored.Data[caKey]), Image: stored.Data[imageKey]}, nil
}

// ParseCA returns the certificates in a PEM file and nothing else, so that a
// private key kept beside them is never published.
func ParseCA(data []byte) ([]byte, error) {
	certificates, err := cert.ParseCertsPEM(data)
	if err != nil {
		return nil, err
	}
	return cert.EncodeCertificates(certificates...)
}

func (s Settings) validate() error {
	address, err := url.Parse(s.HubURL)
	switch {
	case err != nil || address.Scheme != "https" || address.Hostname() == "":
		return errors.New("the hub URL must have the form https://HOST[:PORT]")
	case address.User != nil || address.RawQuery != "" || address.Fragment != "":
		return errors.New("the hub URL must have no user, query or fragment")
	case strings.ContainsFunc(s.Image, unicode.IsSpace):
		return fmt.Errorf("the image %q contains white space", s.Image)
	}
	return nil
}

func (s Settings) configMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: mailbox.SystemNamespace, Name: settingsName},
		Data:       map[string]string{hubURLKey: s.HubURL, caKey: string(s.CA), imageKey: s.Image},
	}
}
