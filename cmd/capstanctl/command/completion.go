package command

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/fleetview"
)

// A shell that waits longer than this for a name seems to hang.
const completionTimeout = 3 * time.Second

// addCompletions gives each flag that has a shared name its completion, unless it has one, and keeps the shell from offering files as arguments.
func addCompletions(root *cobra.Command, hub *connection) {
	byFlag := map[string]cobra.CompletionFunc{
		"namespace":          hub.completeNamespaces,
		"cluster":            hub.completeClusters,
		"profile":            hub.completeProfiles,
		"context":            hub.completeContexts,
		"kubeconfig-context": hub.completeContexts,
		"spoke-context":      hub.completeContexts,
		"type":               cobra.FixedCompletions([]string{"sveltos", "capi"}, cobra.ShellCompDirectiveNoFileComp),
	}
	eachCommand(root, func(cmd *cobra.Command) {
		for name, complete := range byFlag {
			if _, has := cmd.GetFlagCompletionFunc(name); !has && cmd.Flag(name) != nil {
				_ = cmd.RegisterFlagCompletionFunc(name, complete) // The flag exists, and has none.
			}
		}
		if cmd.ValidArgsFunction == nil && !cmd.HasSubCommands() {
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
	})
}

// completeWith offers fixed values for a flag that the command has just added.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// onlyFirst completes the first argument, and no later one.
func onlyFirst(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}

func (c *connection) completeClusters(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return offer(typed, namesOf(c.lookUp(cmd, givenNamespace(cmd), fleetview.ClusterKeys)))
}

func (c *connection) completeProfiles(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return offer(typed, namesOf(c.lookUp(cmd, givenNamespace(cmd), fleetview.ProfileKeys)))
}

func (c *connection) completeRollouts(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return offer(typed, namesOf(c.lookUp(cmd, givenNamespace(cmd), fleetview.RolloutKeys)))
}

// completeNamespaces offers those that hold a cluster or a Profile. A hub has a mailbox namespace for each cluster besides.
func (c *connection) completeNamespaces(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var namespaces []string
	for _, key := range slices.Concat(c.lookUp(cmd, "", fleetview.ClusterKeys), c.lookUp(cmd, "", fleetview.ProfileKeys)) {
		namespaces = append(namespaces, key.Namespace)
	}
	return offer(typed, namespaces)
}

func (c *connection) completeContexts(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	config, _ := loadKubeconfig(c.kubeconfig, "").RawConfig() // A broken file has no contexts to offer.
	return offer(typed, slices.Collect(maps.Keys(config.Contexts)))
}

// lookUp lists a namespace, or else all, since -n often comes later on the line. A tenant gets only the context's. Errors have nowhere to go.
func (c *connection) lookUp(cmd *cobra.Command, namespace string, list func(context.Context, client.Reader, string) []client.ObjectKey) []client.ObjectKey {
	hub, err := c.connect(cmd)
	if err != nil {
		return nil
	}
	namespaces := []string{namespace}
	if namespace == "" {
		namespaces = append(namespaces, c.namespace)
	}
	// The client's discovery heeds no context.
	found := make(chan []client.ObjectKey, 1)
	go func() {
		var keys []client.ObjectKey
		for _, namespace := range namespaces {
			keys = append(keys, list(cmd.Context(), hub, namespace)...)
		}
		found <- keys
	}()
	select {
	case keys := <-found:
		return keys
	case <-time.After(completionTimeout):
		return nil
	}
}

func givenNamespace(cmd *cobra.Command) string {
	if flag := cmd.Flag("namespace"); flag != nil {
		return flag.Value.String()
	}
	return ""
}

func namesOf(keys []client.ObjectKey) []string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.Name
	}
	return names
}

func offer(typed string, words []string) ([]string, cobra.ShellCompDirective) {
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" || !strings.HasPrefix(word, typed) })
	return slices.Compact(slices.Sorted(slices.Values(words))), cobra.ShellCompDirectiveNoFileComp
}
