// Package kubeconfig reads the kubeconfigs that a hub holds for its clusters.
// They are someone else's input, and their content never appears in an error.
package kubeconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/content"
	"capstan.dev/capstan/pkg/manifest"
)

// RenewedFromAnnotation holds, on a Secret, the digest of the kubeconfig whose
// token the hub last renewed, so that a replacement by hand takes precedence.
const RenewedFromAnnotation = "capstan.dev/renewed-from"

// Location is where a cluster's kubeconfig is.
type Location struct {
	Secret client.ObjectKey

	// Key is empty if the cluster does not say which it is.
	Key string

	// RenewedKey is where renewed kubeconfigs go, if not to Key.
	RenewedKey string
}

// Of returns where the kubeconfig of a SveltosCluster or a Cluster API Cluster is.
func Of(cluster client.Object) Location {
	registered, ok := cluster.(*libv1.SveltosCluster)
	if !ok {
		return Location{Secret: client.ObjectKey{Namespace: cluster.GetNamespace(), Name: cluster.GetName() + "-kubeconfig"}, Key: "value"}
	}
	location := Location{
		Secret: client.ObjectKey{Namespace: registered.Namespace, Name: cmp.Or(registered.Spec.KubeconfigName, registered.Name+"-sveltos-kubeconfig")},
		Key:    registered.Spec.KubeconfigKeyName,
	}
	if renewal := registered.Spec.TokenRequestRenewalOption; renewal != nil && renewal.KubeconfigKeyName != location.Key {
		location.RenewedKey = renewal.KubeconfigKeyName
	}
	return location
}

// Kubeconfig is a kubeconfig that has been read and checked.
type Kubeconfig struct {
	Secret *corev1.Secret

	// Key is the one that the user provided, even if a renewed copy is in use.
	Key string

	// File holds only the current context.
	File *clientcmdapi.Config
	REST *rest.Config
}

type unusableError struct{ error }

// IsUnusable reports whether an error of Read lasts until the Secret changes.
func IsUnusable(err error) bool {
	_, unusable := errors.AsType[unusableError](err)
	return unusable
}

// Read returns the kubeconfig as it is now. Unless trusted is set, it refuses
// one that would run a program or read a file on the machine that uses it.
func (l Location) Read(ctx context.Context, reader client.Reader, trusted bool) (*Kubeconfig, error) {
	secret := &corev1.Secret{}
	if err := reader.Get(ctx, l.Secret, secret); apierrors.IsNotFound(err) {
		return nil, unusableError{fmt.Errorf("the kubeconfig's Secret %s does not exist: create it", l.Secret)}
	} else if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig's Secret %s: %w", l.Secret, err)
	}
	key, err := l.keyIn(secret)
	if err != nil {
		return nil, unusableError{fmt.Errorf("the kubeconfig's Secret %s %w", l.Secret, err)}
	}
	data := secret.Data[key]
	if renewed := secret.Data[l.RenewedKey]; len(renewed) > 0 && cmp.Or(secret.Annotations[RenewedFromAnnotation], content.Digest(data)) == content.Digest(data) {
		data = renewed
	}

	read := &Kubeconfig{Secret: secret, Key: key}
	if read.File, read.REST, err = parse(data, trusted); err != nil {
		return nil, unusableError{fmt.Errorf("the kubeconfig in Secret %s, key %q, %w", l.Secret, key, err)}
	}
	return read, nil
}

func (l Location) keyIn(secret *corev1.Secret) (string, error) {
	keys := slices.Sorted(maps.Keys(secret.Data))
	if len(keys) > 1 {
		keys = slices.DeleteFunc(keys, func(key string) bool { return key == l.RenewedKey })
	}
	switch wanted := cmp.Or(l.Key, "kubeconfig"); {
	case slices.Contains(keys, wanted):
		return wanted, nil
	case l.Key != "" || len(keys) == 0:
		return "", fmt.Errorf("has no key %q", wanted)
	case len(keys) > 1:
		return "", fmt.Errorf("has the keys %q: name one in spec.kubeconfigKeyName", keys)
	default:
		return keys[0], nil
	}
}

// parse does not refuse an untidy file that kubectl could use, but names what is untidy if that fails.
func parse(data []byte, trusted bool) (*clientcmdapi.Config, *rest.Config, error) {
	tidied, mistake := manifest.Tidy(data)
	if mistake == nil {
		data = tidied
	}
	file, config, err := load(data, trusted)
	if err != nil && mistake != nil {
		err = fmt.Errorf("%w; %w", err, mistake)
	}
	return file, config, err
}

func load(data []byte, trusted bool) (*clientcmdapi.Config, *rest.Config, error) {
	file, err := clientcmd.Load(data)
	if err != nil {
		return nil, nil, errors.New("is not a kubeconfig")
	}
	if file.CurrentContext == "" && len(file.Contexts) == 1 {
		file.CurrentContext = slices.Collect(maps.Keys(file.Contexts))[0]
	}
	if err := clientcmdapi.MinifyConfig(file); err != nil {
		return nil, nil, fmt.Errorf("has no usable context: %w", err)
	}
	// This comes first, since building the config already opens the files.
	if field := unsafeField(file); field != "" && !trusted {
		return nil, nil, fmt.Errorf("is refused: its %s would run a program or read a file on the hub; "+
			"embed the credentials, or start the hub with --allow-unsafe-kubeconfigs", field)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, file.CurrentContext, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot be used: %w", err)
	}
	if _, _, err := rest.DefaultServerUrlFor(config); err != nil {
		return nil, nil, errors.New("cannot be used: its server is not a URL")
	}
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	return file, config, nil
}

func unsafeField(file *clientcmdapi.Config) string {
	for _, cluster := range file.Clusters {
		if cluster.CertificateAuthority != "" {
			return "certificate-authority"
		}
	}
	for _, user := range file.AuthInfos {
		switch {
		case user.Exec != nil:
			return "exec"
		case user.AuthProvider != nil:
			return "auth-provider"
		case user.TokenFile != "":
			return "tokenFile"
		case user.ClientCertificate != "":
			return "client-certificate"
		case user.ClientKey != "":
			return "client-key"
		}
	}
	return ""
}
