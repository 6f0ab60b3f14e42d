// Package command holds the commands of capstanctl. They write data to
// standard output, and progress, warnings and errors to standard error.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"capstan.dev/capstan/pkg/fleetview"
)

const (
	managementGroup      = "management"
	previewGroup         = "preview"
	troubleshootingGroup = "troubleshooting"
	recoveryGroup        = "recovery"
	otherGroup           = "other"

	clusterNamespaceUsage = "Namespace of the cluster on the hub (default the context's)"
)

// exitCodeError ends a command that has already said all there is to say.
type exitCodeError int

func (e exitCodeError) Error() string { return fmt.Sprint("exit code ", int(e)) }

// Run carries out a command line and returns the exit code.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	hub := &connection{}
	root := newRoot(hub)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if code, said := errors.AsType[exitCodeError](err); said {
		return int(code)
	}
	for line := range strings.Lines("Error: " + hub.explain(err)) {
		fmt.Fprintln(stderr, fleetview.Printable(strings.TrimSuffix(line, "\n")))
	}
	return 1
}

func newRoot(hub *connection) *cobra.Command {
	root := &cobra.Command{
		Use:   "capstanctl",
		Short: "Install Capstan, register clusters and inspect a fleet",
		Long: `Capstan keeps the add-ons of a Kubernetes fleet as its profiles say.
capstanctl talks to the hub: the cluster that holds those profiles.`,
		Example: `  # Make the current cluster a hub, join another to it, and look at the result.
  capstanctl init --hub-url https://hub.example.com:6443 --image registry.example.com/capstan:v1
  capstanctl register cluster edge-1 -n fleet --labels env=prod --spoke-context edge-1
  capstanctl describe cluster edge-1 -n fleet`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	hub.addFlags(root)
	root.SetFlagErrorFunc(withHelpHint)
	root.AddGroup(
		&cobra.Group{ID: managementGroup, Title: "Fleet Management Commands:"},
		&cobra.Group{ID: previewGroup, Title: "Preview Commands:"},
		&cobra.Group{ID: troubleshootingGroup, Title: "Troubleshooting Commands:"},
		&cobra.Group{ID: recoveryGroup, Title: "Recovery Commands:"},
		&cobra.Group{ID: otherGroup, Title: "Other Commands:"},
	)
	root.SetHelpCommandGroupID(otherGroup)
	root.SetCompletionCommandGroupID(otherGroup)
	root.AddCommand(
		newInit(hub),
		newVerb("register", "Add a cluster to the fleet", managementGroup, newRegisterCluster(hub)),
		newVerb("deregister", "Take a cluster out of the fleet", managementGroup, newDeregisterCluster(hub)),
		newVerb("convert", "Move an agentless cluster to pull mode", managementGroup, newConvertCluster(hub)),
		newValidate(), newRender(hub), newPlan(hub),
		newRollout(hub),
		newVerb("confirm", "Confirm a held removal, or a restore of the hub", recoveryGroup, newConfirmRemoval(hub), newConfirmRestore(hub)),
		newVerb("remove", "Remove add-ons whose profiles the hub has lost", recoveryGroup, newRemoveUnclaimed(hub)),
		newVerb("describe", "Show the state of a cluster or a profile", troubleshootingGroup,
			newDescribeCluster(hub), newDescribeProfile(hub)),
		newVerb("show", "Show what a dry run predicts", troubleshootingGroup, newShowDryRun(hub)),
		newVersion(),
	)
	return root
}

// newVerb returns a command that needs a noun. Left to itself, cobra answers a
// misspelt noun with help and success.
func newVerb(name, short, group string, nouns ...*cobra.Command) *cobra.Command {
	verb := &cobra.Command{
		Use:     name,
		Short:   short,
		GroupID: group,
		// The flags belong to the noun that was meant.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			var usages []string
			for _, noun := range nouns {
				usages = append(usages, fmt.Sprintf(`"%s %s"`, cmd.CommandPath(), noun.Use))
			}
			return fmt.Errorf("cannot %s %q; try %s", name, args[0], strings.Join(usages, " or "))
		},
	}
	verb.AddCommand(nouns...)
	return verb
}

func oneName(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "" {
		return withHelpHint(cmd, fmt.Errorf("give the name of one %s", cmd.Name()))
	}
	return nil
}

func checkTimeout(cmd *cobra.Command, timeout time.Duration) error {
	if timeout <= 0 {
		return withHelpHint(cmd, errors.New("--timeout must be positive"))
	}
	return nil
}

func withHelpHint(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nSee \"%s --help\".", err, cmd.CommandPath())
}
