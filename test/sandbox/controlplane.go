package sandbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The API server's files, in the cluster's directory, where it also runs.
const (
	servingCertFile = "serving.crt"
	servingKeyFile  = "serving.key"
	signingKeyFile  = "service-accounts.key"
	tokensFile      = "tokens.csv"
	auditPolicyFile = "audit-policy.yaml"
)

// ClusterOptions say what runs beside an API server.
type ClusterOptions struct {
	// Bare leaves out the controller manager and the status writer, so that
	// nothing is collected, no namespace finishes deleting and nothing turns ready.
	Bare bool
	// KeepHistory leaves etcd uncompacted, for Sandbox.Changes. Every cluster of the sandbox needs it.
	KeepHistory bool
	// NoAudit leaves Cluster.Audit empty. Only service accounts' requests are logged, which would bias a measurement against them.
	NoAudit bool
	// OneCore has the API server use one core at a time, which makes it cheaper to keep idle. It is for a machine with far more servers than cores.
	OneCore bool
}

// StartClusters starts a cluster for each name, all at once. The context bounds only the start.
func (s *Sandbox) StartClusters(ctx context.Context, options ClusterOptions, names ...string) ([]*Cluster, error) {
	clusters := make([]*Cluster, len(names))
	group, ctx := errgroup.WithContext(ctx)
	for i, name := range names {
		group.Go(func() (err error) {
			if clusters[i], err = s.startCluster(ctx, options, name); err != nil {
				return fmt.Errorf("starting cluster %s: %w", name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return clusters, nil
}

func (s *Sandbox) startCluster(ctx context.Context, options ClusterOptions, name string) (*Cluster, error) {
	port, err := s.reservePort()
	if err != nil {
		return nil, err
	}
	if err := writeClusterFiles(filepath.Join(s.Dir, name), name, port); err != nil {
		return nil, err
	}
	cluster, err := Open(s.Dir, name)
	if err != nil {
		return nil, err
	}
	if err := s.startAPIServer(ctx, cluster, port, options); err != nil {
		return nil, err
	}
	if options.Bare {
		return cluster, nil
	}
	if err := s.StartStatusWriter(cluster); err != nil {
		return nil, err
	}
	return cluster, s.startControllerManager(ctx, cluster)
}

// writeClusterFiles gives each cluster keys of its own, so that no credential works in another.
func writeClusterFiles(dir, name string, port int) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	certificates, servingKey, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	for file, content := range map[string][]byte{
		servingCertFile: certificates,
		servingKeyFile:  servingKey,
		signingKeyFile:  signingKey,
		tokensFile:      []byte(token + ",admin,admin,system:masters\n"),
		auditPolicyFile: []byte(auditPolicy),
	} {
		if err := os.WriteFile(filepath.Join(dir, file), content, 0o600); err != nil {
			return err
		}
	}
	return writeKubeconfig(filepath.Join(dir, kubeconfigFile), name, &rest.Config{
		Host:            loopbackURL("https", port),
		BearerToken:     token,
		TLSClientConfig: rest.TLSClientConfig{CAData: certificates},
	})
}

func (s *Sandbox) startAPIServer(ctx context.Context, c *Cluster, port int, options ClusterOptions) (err error) {
	compaction := "5m"
	if options.KeepHistory {
		compaction = "0"
	}
	args := []string{
		"kube-apiserver",
		"--etcd-servers=" + s.etcdURL,
		"--etcd-prefix=/" + c.Name,
		"--etcd-compaction-interval=" + compaction,

		// Every address stays on loopback, those of Services included. Aggregator
		// routing is left off: it needs Endpoints, which may not be on loopback.
		"--bind-address=" + loopback,
		"--advertise-address=" + loopback,
		"--secure-port=" + strconv.Itoa(port),
		"--permit-port-sharing",
		"--service-cluster-ip-range=127.64.0.0/16",
		"--endpoint-reconciler-type=none",

		"--tls-cert-file=" + servingCertFile,
		"--tls-private-key-file=" + servingKeyFile,
		"--token-auth-file=" + tokensFile,
		"--service-account-issuer=" + c.Config.Host,
		"--service-account-key-file=" + signingKeyFile,
		"--service-account-signing-key-file=" + signingKeyFile,
		"--authorization-mode=RBAC",
		"--allow-privileged",
	}
	server := &Process{Log: c.Log("kube-apiserver"), home: c.dir, args: args}
	if !options.NoAudit {
		server.env = []string{lazyCollection}
		server.args = append(server.args,
			"--audit-policy-file="+auditPolicyFile,
			"--audit-log-path="+c.Audit().log.Path,
			// In megabytes. Rotation would take the file from under its readers.
			"--audit-log-maxsize=100000",
		)
	}
	if options.OneCore {
		server.env = append(server.env, "GOMAXPROCS=1")
	}
	if c.Server, err = s.adopt("controlplane", server); err != nil {
		return err
	}
	return c.AwaitServer(ctx)
}

// AwaitServer returns once the API server is ready, as after a restart.
func (c *Cluster) AwaitServer(ctx context.Context) error {
	api, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return err
	}
	return await(ctx, "the API server to be ready", func(ctx context.Context) error {
		if err := api.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		return c.Get(ctx, client.ObjectKey{Name: corev1.NamespaceDefault}, &corev1.Namespace{})
	}, c.Server)
}

func (s *Sandbox) startControllerManager(ctx context.Context, c *Cluster) error {
	// The workload controllers are left out: they would make Pods that nothing runs.
	controllers := []string{
		"clusterrole-aggregation-controller",
		"garbage-collector-controller",
		"namespace-controller",
		"persistentvolumeclaim-protection-controller",
		"root-ca-certificate-publisher-controller",
		"serviceaccount-controller",
	}
	manager, err := s.launch(c.dir, c.Log("kube-controller-manager"), "controlplane", "kube-controller-manager",
		"--kubeconfig="+c.Kubeconfig,
		"--controllers="+strings.Join(controllers, ","),
		"--secure-port=0",
		"--leader-elect=false",
		"--kube-api-qps=500",
		"--kube-api-burst=1000",
	)
	if err != nil {
		return err
	}
	return await(ctx, "the controller manager to work", func(ctx context.Context) error {
		return c.Get(ctx, client.ObjectKey{Namespace: corev1.NamespaceDefault, Name: "default"}, &corev1.ServiceAccount{})
	}, manager)
}
