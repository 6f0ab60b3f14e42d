package main

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/test/repository"
	"capstan.dev/capstan/test/sandbox"
)

// These specs take what "make dist" wrote, and use it outside the checkout. "make test-dist" runs them.
var _ = Describe("A profile is deployed", Label("dist"), func() {
	var dist, home string

	BeforeEach(func() {
		dist, home = succeeding(filepath.Abs(filepath.Join(root, "dist"))), GinkgoT().TempDir()
	})

	unpackArchive := func(ctx context.Context) string {
		shell(ctx, dist, "sha256sum --check --strict checksums.txt")
		shell(ctx, home, fmt.Sprintf("tar -xzf '%s'/capstan_*_linux_%s.tar.gz --strip-components=1", dist, runtime.GOARCH))
		return home
	}

	It("by the programs in the archive", func(ctx context.Context) {
		bin := unpackArchive(ctx)
		deployWith(ctx, bin, asProcess(bin))
	})

	It(`by the programs of "go install" in a clone`, func(ctx context.Context) {
		shell(ctx, home, fmt.Sprintf("git clone --quiet 'file://%s' clone && cd clone && GOBIN='%s' go install ./cmd/... && cd .. && rm -rf clone", filepath.Dir(dist), home))
		deployWith(ctx, home, asProcess(home))
	})

	It("by the programs in the image, run as their Deployments say", func(ctx context.Context) {
		registry := repository.StartOCI(repository.Options{})
		DeferCleanup(registry.Close)
		reference := registry.Host() + "/capstan:v1"
		succeeding(push(ctx, dist, reference, true))
		deployWith(ctx, unpackArchive(ctx), asPod(filesOf(pull(ctx, reference, runtime.GOARCH))))
	})
})

// starter runs the hub or the agent against a cluster, until the spec ends.
type starter func(ctx context.Context, cluster *sandbox.Cluster, program string)

const everyFeature = `
apiVersion: v1
kind: ConfigMap
metadata: {name: sources, namespace: default}
data:
  plain.yaml: "{apiVersion: v1, kind: ConfigMap, metadata: {name: plain, namespace: default}}"
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata: {name: all}
spec:
  clusterSelector: {matchLabels: {env: prod}}
  policyRefs: [{kind: ConfigMap, namespace: default, name: sources}]
  kustomizationRefs: [{kind: ConfigMap, namespace: default, name: overlay}]
  helmCharts:
  - {repositoryURL: %q, repositoryName: local, chartName: local/app, chartVersion: 1.0.0, releaseName: app, releaseNamespace: default}
`

// deployWith installs a hub with the CLI in bin, joins a spoke, and deploys all three features to it.
func deployWith(ctx context.Context, bin string, start starter) {
	GinkgoHelper()
	configMap := func(name string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: " + name + "}}"
	}
	charts := repository.StartHelm(repository.Options{})
	DeferCleanup(charts.Close)
	charts.Add(repository.Chart{Name: "app", Version: "1.0.0", Files: repository.Files{"templates/a.yaml": configMap("charted")}})
	overlay := repository.Files{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": configMap("kustomized")}

	_, clusters := startClusters(ctx, "hub", "spoke")
	hub, spoke := clusters[0], clusters[1]
	capstanctl := "./capstanctl --kubeconfig " + hub.Kubeconfig
	shell(ctx, bin, capstanctl+" init --image registry.example.com/capstan:v1 --hub-url "+hub.Config.Host)
	start(ctx, hub, sandbox.HubProgram)
	Expect(spoke.KubectlApply(ctx, shell(ctx, bin, capstanctl+" register cluster edge -n fleet --labels env=prod"))).To(Succeed())
	start(ctx, spoke, sandbox.AgentProgram)

	Expect(hub.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "overlay"}, BinaryData: map[string][]byte{"kustomize.tar.gz": overlay.Tarball()},
	})).To(Succeed())
	Expect(hub.KubectlApply(ctx, fmt.Sprintf(everyFeature, charts.URL()))).To(Succeed())
	succeeding(hub.Kubectl(ctx, "wait", "clusterprofile/all", "--for=condition=Ready", "--timeout=1m"))
	for _, name := range []string{"plain", "kustomized", "charted"} {
		Eventually(spoke.Get).WithArguments(ctx, client.ObjectKey{Namespace: "default", Name: name}, &corev1.ConfigMap{}).Should(Succeed())
	}
}

func asProcess(bin string) starter {
	return func(_ context.Context, cluster *sandbox.Cluster, program string) {
		startUntilCleanup(&exec.Cmd{
			Path: filepath.Join(bin, program), Dir: bin, SysProcAttr: &syscall.SysProcAttr{},
			Args: []string{program, "--kubeconfig", cluster.Kubeconfig, "--metrics-bind-address=0", "--health-probe-bind-address=0"},
		})
	}
}

// asPod does a kubelet's part: the image is the whole file system, only /tmp can be written, and the probes must pass.
// It departs from the Deployment in one thing: the ports are free ones on loopback.
func asPod(image map[string]file) starter {
	return func(ctx context.Context, cluster *sandbox.Cluster, program string) {
		pod := deploymentOf(ctx, cluster, program).Spec.Template.Spec
		container, server := pod.Containers[0], succeeding(url.Parse(cluster.Config.Host))
		const account = "var/run/secrets/kubernetes.io/serviceaccount/"
		rootFS := unpackReadOnly(container.Command[0], append(slices.Collect(maps.Values(image)),
			file{name: account + "token", data: []byte(succeeding(cluster.Token(ctx, systemNamespace, pod.ServiceAccountName)))},
			file{name: account + "ca.crt", data: cluster.Config.CAData},
			file{name: account + "namespace", data: []byte(systemNamespace)},
			file{name: "dev/null", mode: 0o666},
		))
		env := []string{"KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port()}
		for _, variable := range container.Env {
			if variable.ValueFrom != nil {
				Expect(variable.ValueFrom.FieldRef.FieldPath).To(Equal("metadata.name"))
				variable.Value = program + "-0"
			}
			env = append(env, variable.Name+"="+variable.Value)
		}
		inContainer := func(args []string) *exec.Cmd {
			return &exec.Cmd{Path: args[0], Args: args, Dir: "/", Env: env, SysProcAttr: &syscall.SysProcAttr{
				Chroot: rootFS, Cloneflags: syscall.CLONE_NEWUSER,
				UidMappings: []syscall.SysProcIDMap{{ContainerID: int(*pod.SecurityContext.RunAsUser), HostID: os.Getuid(), Size: 1}},
				GidMappings: []syscall.SysProcIDMap{{ContainerID: int(*pod.SecurityContext.RunAsGroup), HostID: os.Getgid(), Size: 1}},
			}}
		}

		args, addresses := slices.Concat(container.Command, container.Args), map[string]string{}
		for _, port := range container.Ports {
			addresses[port.Name] = freeAddress(ctx)
			for i := range args {
				args[i] = strings.Replace(args[i], fmt.Sprintf("=:%d", port.ContainerPort), "="+addresses[port.Name], 1)
			}
		}
		Expect(args).NotTo(ContainElement(ContainSubstring("=:")))
		startUntilCleanup(inContainer(args))

		for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe} {
			if probe.Exec != nil {
				Eventually(func() error { return inContainer(probe.Exec.Command).Run() }).Should(Succeed())
			} else {
				Eventually(http.Get).WithArguments("http://" + addresses[probe.HTTPGet.Port.StrVal] + probe.HTTPGet.Path).Should(HaveHTTPStatus(http.StatusOK))
			}
		}
	}
}

// unpackReadOnly returns a root file system, in which a link stands in for the one entry of /proc that the programs need.
func unpackReadOnly(executable string, files []file) string {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		if f.mode.IsDir() {
			Expect(os.MkdirAll(path, 0o755)).To(Succeed())
			continue
		}
		Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
		Expect(os.WriteFile(path, f.data, f.fileMode())).To(Succeed())
	}
	shell(context.Background(), dir, "mkdir -p proc/self && ln -s "+executable+" proc/self/exe && chmod -R a-w . && chmod u+w tmp dev/null")
	DeferCleanup(func(ctx context.Context) { shell(ctx, dir, "chmod -R u+w .") })
	return dir
}

func startUntilCleanup(command *exec.Cmd) {
	GinkgoHelper()
	command.SysProcAttr.Pdeathsig = syscall.SIGKILL
	session := succeeding(gexec.Start(command, GinkgoWriter, GinkgoWriter))
	DeferCleanup(func() {
		defer session.Kill()
		Eventually(session.Terminate()).Should(gexec.Exit(0))
	})
}

func freeAddress(ctx context.Context) string {
	GinkgoHelper()
	listener := succeeding(new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0"))
	Expect(listener.Close()).To(Succeed())
	return listener.Addr().String()
}

func shell(ctx context.Context, dir, script string) string {
	GinkgoHelper()
	command := exec.CommandContext(ctx, "sh", "-ec", script)
	command.Dir, command.Stderr = dir, GinkgoWriter
	return string(succeeding(command.Output()))
}
