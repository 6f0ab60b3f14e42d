package sandbox

import (
	"context"
	"path/filepath"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Pod is a process that stands in for a pod of the hub or the agent.
type Pod struct {
	// Program is HubProgram or AgentProgram.
	Program string
	// Name is its POD_NAME, which a restart keeps, and names its log.
	Name  string
	Flags []string
	// Env holds further variables, each as NAME=value.
	Env []string
	// Path, if set, is another build of the program than the one in bin/.
	Path string
}

// StartProgram runs the usual pod of HubProgram or AgentProgram, which has the program's name.
func (s *Sandbox) StartProgram(ctx context.Context, cluster *Cluster, program string, flags ...string) (Member, error) {
	return s.StartPod(ctx, cluster, Pod{Program: program, Name: program, Flags: flags})
}

// StartPod runs a program with no more rights than its ServiceAccount has, which must exist.
func (s *Sandbox) StartPod(ctx context.Context, cluster *Cluster, pod Pod) (Member, error) {
	token, err := cluster.Token(ctx, systemNamespace, pod.Program)
	if err != nil {
		return Member{}, err
	}
	kubeconfig := filepath.Join(cluster.dir, pod.Name+"."+kubeconfigFile)
	if err := writeKubeconfig(kubeconfig, cluster.Name, cluster.ConfigWithToken(token)); err != nil {
		return Member{}, err
	}
	flags := []string{"--kubeconfig", kubeconfig, "--metrics-bind-address", "0", "--health-probe-bind-address", "0"}
	if pod.Program == AgentProgram {
		flags = append(flags, "--update-probation", "100ms")
	}
	process, err := s.adopt(pod.Program, &Process{
		Log:  cluster.Log(pod.Name),
		path: pod.Path,
		args: append(flags, pod.Flags...),
		env:  append([]string{"POD_NAME=" + pod.Name}, pod.Env...),
		home: cluster.dir,
	})
	return Member{Cluster: cluster, Program: process}, err
}

// AwaitAgentInstalled returns once the cluster has the agent's Deployment, when a kubelet would start the agent.
func (c *Cluster) AwaitAgentInstalled(ctx context.Context) error {
	return await(ctx, "the agent to be installed in "+c.Name, func(ctx context.Context) error {
		return c.Get(ctx, client.ObjectKey{Namespace: systemNamespace, Name: AgentProgram}, &appsv1.Deployment{})
	})
}

// ProbeAgent runs the agent's readiness probe, for an agent that was given this --ready-file.
func (c *Cluster) ProbeAgent(ctx context.Context, readyFile string) error {
	_, err := c.run(ctx, "", AgentProgram, "--check-ready", readyFile)
	return err
}
