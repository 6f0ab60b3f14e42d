package render

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/source"
)

const keyringKey = "keyring.gpg"

func secretReference(ref *corev1.SecretReference) reference {
	return reference{Kind: SecretKind, Namespace: ref.Namespace, Name: ref.Name}
}

func (r *Revision) isFixedSecret(ref *corev1.SecretReference) bool {
	return ref == nil || r.isFixed(secretReference(ref))
}

// readSecret reads a Secret for the hub's own use, so it is never frozen. It may have any type, but
// a tenant cannot have the keys to a cluster sent to a server of its choice.
func (r *reading) readSecret(ctx context.Context, key SourceKey) (*Source, error) {
	secret, err := r.inputs.Source(ctx, key)
	switch {
	case err != nil:
		return nil, err
	case secret == nil:
		return nil, missing(key)
	case r.revision.isTenant() && (secret.Type == clusterv1.ClusterSecretType || secret.Type == corev1.SecretTypeServiceAccountToken):
		return nil, invalid("%s has type %s, which a Profile cannot use as credentials", key, secret.Type)
	}
	return secret, nil
}

// readLogin reads the Secret of a URL or a Git repository, with the keys that Sveltos and Flux give theirs.
func (r *reading) readLogin(ctx context.Context, key SourceKey, access *source.Access) error {
	secret, err := r.readSecret(ctx, key)
	if err != nil {
		return err
	}
	first := func(keys ...string) []byte {
		for _, name := range keys {
			if value := secret.Data[name]; len(value) > 0 {
				return value
			}
		}
		return nil
	}
	// A value that was read from a file often ends in a line break.
	line := func(keys ...string) string { return strings.TrimRight(string(first(keys...)), "\r\n") }
	access.Username, access.Password, access.Token = line("username"), line("password"), line("token", "bearerToken")
	access.CA, access.SSHKey, access.KnownHosts = first("caFile", "ca.crt"), first("identity", corev1.SSHAuthPrivateKey), first("known_hosts")
	if access.Username+access.Password+access.Token == "" && access.CA == nil && access.SSHKey == nil {
		return invalid("%s has none of the keys username, password, token, bearerToken, caFile, ca.crt and identity", key)
	}
	return nil
}

// chartSecret reads a Secret that a chart, whose fields are expanded, names.
func (r *reading) chartSecret(ctx context.Context, ref *corev1.SecretReference) (SourceKey, *Source, error) {
	key, err := r.revision.keyOf(secretReference(ref), r.cluster.ID.Namespace)
	if err != nil {
		return key, nil, err
	}
	secret, err := r.readSecret(ctx, key)
	return key, secret, err
}

func (r *reading) chartSecretValue(ctx context.Context, ref *corev1.SecretReference, dataKey string) ([]byte, error) {
	key, secret, err := r.chartSecret(ctx, ref)
	if err != nil {
		return nil, err
	}
	if len(secret.Data[dataKey]) == 0 {
		return nil, invalid("%s has no key %q", key, dataKey)
	}
	return secret.Data[dataKey], nil
}

// registryLogin is a chart's registryCredentialsConfig, with what its Secrets hold.
type registryLogin struct {
	access source.Access

	// dockerConfig, if set, stands in for the username and password. from says where it was.
	dockerConfig []byte
	from         string
}

func (r *reading) registryLogin(ctx context.Context, chart *configv1.HelmChart) (login registryLogin, err error) {
	config := ptr.Deref(chart.RegistryCredentialsConfig, configv1.RegistryCredentialsConfig{})
	login.access = source.Access{
		InsecureSkipTLSVerify: config.InsecureSkipTLSVerify, PlainHTTP: config.PlainHTTP,
		PassCredentialsAll: chart.Options != nil && chart.Options.PassCredentialsAll, Tenant: r.revision.isTenant(),
	}
	if config.CA != nil {
		if login.access.CA, err = r.chartSecretValue(ctx, config.CA, corev1.ServiceAccountRootCAKey); err != nil {
			return login, err
		}
	}
	if config.Credentials == nil {
		return login, nil
	}

	key, secret, err := r.chartSecret(ctx, config.Credentials)
	if err != nil {
		return login, err
	}
	if username, found := secret.Data[corev1.BasicAuthUsernameKey]; found && config.Key == "" {
		login.access.Username, login.access.Password = string(username), string(secret.Data[corev1.BasicAuthPasswordKey])
		return login, nil
	}
	dataKey := config.Key
	if dataKey == "" && len(secret.Data) == 1 {
		dataKey = secret.keys()[0]
	} else if dataKey == "" {
		dataKey = corev1.DockerConfigJsonKey
	}
	if login.dockerConfig, login.from = secret.Data[dataKey], placeOf(key, dataKey); len(login.dockerConfig) == 0 {
		return login, invalid("%s has neither keys username and password nor key %q", key, dataKey)
	}
	return login, nil
}

func (l registryLogin) accessTo(repositoryURL string) (access source.Access, err error) {
	if access = l.access; l.dockerConfig == nil {
		return access, nil
	}
	if access.Username, access.Password, err = source.DockerLogin(l.dockerConfig, repositoryURL); err != nil {
		return access, invalid("%s: %w", l.from, err)
	}
	return access, nil
}

// dependenciesOf says how the dependencies of a chart in a directory are reached.
func (r *reading) dependenciesOf(ctx context.Context, chart *configv1.HelmChart) (*source.Dependencies, error) {
	login, err := r.registryLogin(ctx, chart)
	if err != nil {
		return nil, fmt.Errorf("registryCredentialsConfig: %w", err)
	}
	return &source.Dependencies{Access: login.access, DockerConfig: login.dockerConfig}, nil
}
