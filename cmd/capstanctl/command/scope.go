package command

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
)

const clusterNamespaceUsage = "Namespace of the cluster on the hub (default the context's)"

// parseClusterType reads the flag --type. Empty stands for either kind.
func parseClusterType(name string) (configv1.ClusterType, error) {
	switch strings.ToLower(name) {
	case "":
		return "", nil
	case "sveltos":
		return configv1.ClusterTypeSveltos, nil
	case "capi":
		return configv1.ClusterTypeCapi, nil
	}
	return "", fmt.Errorf("unknown cluster type %q; use sveltos or capi", name)
}

// clusterFlags go with the name of one cluster.
type clusterFlags struct {
	namespace, typeName string
}

func (f *clusterFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", clusterNamespaceUsage)
	cmd.Flags().StringVar(&f.typeName, "type", "", "Kind of cluster, where both have the name: sveltos or capi")
}

// find takes NAME, or NAMESPACE/NAME as the views print it.
func (f *clusterFlags) find(cmd *cobra.Command, hub *connection, name string) (client.Client, *fleet.Cluster, error) {
	only, err := parseClusterType(f.typeName)
	if err != nil {
		return nil, nil, err
	}
	key := client.ObjectKey{Namespace: f.namespace, Name: name}
	if namespace, rest, qualified := strings.Cut(name, "/"); qualified {
		if key = (client.ObjectKey{Namespace: namespace, Name: rest}); cmp.Or(f.namespace, namespace) != namespace {
			return nil, nil, fmt.Errorf("cluster %s is not in namespace %q", name, f.namespace)
		}
	}
	if key.Name == "" {
		return nil, nil, withHelpHint(cmd, errors.New("the cluster's name must not be empty"))
	}
	return findCluster(cmd, hub, key, only)
}

// findCluster connects to the hub, and looks in the context's namespace if the key has none.
func findCluster(cmd *cobra.Command, hub *connection, key client.ObjectKey, only configv1.ClusterType) (client.Client, *fleet.Cluster, error) {
	c, err := hub.connect(cmd)
	if err != nil {
		return nil, nil, err
	}
	key.Namespace = cmp.Or(key.Namespace, hub.namespace)
	cluster, err := fleetview.FindCluster(cmd.Context(), c, key, only)
	return c, cluster, err
}

// findProfile takes NAME or KIND/NAME. A bare name first means a Profile if a namespace was given, and otherwise a ClusterProfile.
func findProfile(cmd *cobra.Command, hub *connection, argument, namespace string) (client.Client, configv1.AnyProfile, error) {
	name, err := fleetview.ParseProfileName(argument)
	if err != nil {
		return nil, nil, err
	}
	c, err := hub.connect(cmd)
	if err != nil {
		return nil, nil, err
	}
	namespaces := []string{"", hub.namespace}
	if namespace != "" {
		namespaces = []string{namespace, ""}
	}
	profile, err := fleetview.FindProfile(cmd.Context(), c, name, namespaces...)
	return c, profile, err
}

// scopeFlags choose what to list, as kubectl's do.
type scopeFlags struct {
	namespace, selector string
	all                 bool
}

func (f *scopeFlags) addTo(cmd *cobra.Command, selected string) {
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", "Namespace on the hub (default the context's)")
	cmd.Flags().BoolVarP(&f.all, "all-namespaces", "A", false, "List across all namespaces")
	cmd.Flags().StringVarP(&f.selector, "selector", "l", "", "Only the "+selected+" with these labels, such as env=prod,region!=eu")
}

func (f *scopeFlags) scope(cmd *cobra.Command, hub *connection) (fleetview.Scope, error) {
	selector, err := labels.Parse(f.selector)
	if err != nil {
		return fleetview.Scope{}, withHelpHint(cmd, fmt.Errorf("--selector: %w", err))
	}
	scope, err := hub.scope(cmd)
	if scope.Selector = selector; !f.all {
		scope.Namespace = cmp.Or(f.namespace, hub.namespace)
	}
	return scope, err
}

// scope returns the whole hub.
func (c *connection) scope(cmd *cobra.Command) (fleetview.Scope, error) {
	hub, err := c.connect(cmd)
	var said sync.Map
	return fleetview.Scope{Hub: hub, LeftOut: func(kind string) {
		if _, again := said.LoadOrStore(kind, true); !again {
			cmd.PrintErrf("Note: you may not list %s, so they are left out.\n", kind)
		}
	}}, err
}

// readWidest reads one namespace if it is given. Otherwise it reads the whole fleet or, for
// a tenant, the context's namespace. It leaves in scope the namespace that was read.
func readWidest[T any](cmd *cobra.Command, hub *connection, scope *fleetview.Scope, read func(fleetview.Scope) (T, error)) (T, error) {
	defer spin(cmd, readingHub)()
	view, err := read(*scope)
	if scope.Namespace != "" || !apierrors.IsForbidden(err) {
		return view, err
	}
	scope.Namespace = hub.namespace
	view, narrowErr := read(*scope)
	if apierrors.IsForbidden(narrowErr) {
		return view, err
	}
	cmd.PrintErrf("Note: you may not read the whole fleet, so this is namespace %q.\n", scope.Namespace)
	return view, narrowErr
}

// noneFound says where a list has looked.
func noneFound(cmd *cobra.Command, what string, scope fleetview.Scope) {
	if scope.Selector != nil && !scope.Selector.Empty() {
		what += " for " + scope.Selector.String()
	}
	switch {
	case scope.Namespace == "":
		cmd.PrintErrf("Found no %s.\n", what)
	case cmd.Flag("all-namespaces") != nil:
		cmd.PrintErrf("Found no %s in namespace %q. -A looks in all.\n", what, scope.Namespace)
	default:
		cmd.PrintErrf("Found no %s in namespace %q.\n", what, scope.Namespace)
	}
}
