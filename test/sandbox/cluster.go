package sandbox

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
)

const (
	kubeconfigFile = "kubeconfig"
	tokenLifetime  = 365 * 24 * time.Hour
)

// Cluster is an administrator's view of one API server. Its client reads
// without a cache and is not rate limited.
type Cluster struct {
	client.WithWatch

	Name       string
	Kubeconfig string
	Config     *rest.Config
	// Server is the API server, in the process that started it.
	Server *Process

	dir string
}

// Open connects to a running cluster of the sandbox in dir, which another
// process may own.
func Open(dir, name string) (*Cluster, error) {
	c := &Cluster{Name: name, dir: filepath.Join(dir, name)}
	c.Kubeconfig = filepath.Join(c.dir, kubeconfigFile)

	var err error
	if c.Config, err = clientcmd.BuildConfigFromFlags("", c.Kubeconfig); err != nil {
		return nil, fmt.Errorf("opening cluster %s: %w", name, err)
	}
	c.Config.QPS = -1
	c.Config.WarningHandler = rest.NoWarnings{}

	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, configv1.AddToScheme, libv1.AddToScheme, capstanv1.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	if c.WithWatch, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme}); err != nil {
		return nil, fmt.Errorf("opening cluster %s: %w", name, err)
	}
	return c, nil
}

// Log returns the output of a program run against this cluster, such as
// HubProgram or "kube-apiserver".
func (c *Cluster) Log(program string) Log {
	return logIn(c.dir, program)
}

// Audit returns what Capstan's programs have asked of this cluster.
func (c *Cluster) Audit() Audit {
	return Audit{log: c.Log("audit")}
}

// ConfigWithToken returns a configuration that has only the rights of the token.
func (c *Cluster) ConfigWithToken(token string) *rest.Config {
	config := rest.CopyConfig(c.Config)
	config.BearerToken = token
	return config
}

// Token mints a long-lived token for a ServiceAccount.
func (c *Cluster) Token(ctx context.Context, namespace, name string) (string, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))},
	}
	if err := c.SubResource("token").Create(ctx, account, request); err != nil {
		return "", fmt.Errorf("minting a token for %s/%s on %s: %w", namespace, name, c.Name, err)
	}
	return request.Status.Token, nil
}

// EnsureNamespace creates a namespace unless it exists.
func (c *Cluster) EnsureNamespace(ctx context.Context, name string) error {
	return client.IgnoreAlreadyExists(c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
}

// KubeconfigFor returns a kubeconfig for this cluster that has only the rights of the token.
func (c *Cluster) KubeconfigFor(token string) ([]byte, error) {
	return clientcmd.Write(kubeconfigOf(c.Name, c.ConfigWithToken(token)))
}

func writeKubeconfig(path, name string, config *rest.Config) error {
	return clientcmd.WriteToFile(kubeconfigOf(name, config), path)
}

func kubeconfigOf(name string, config *rest.Config) clientcmdapi.Config {
	return clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}
}
