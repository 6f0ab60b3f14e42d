// Package command holds the commands of capstanctl. They write data to
// standard output, and progress, warnings and errors to standard error.
package command

//go:generate go test -run TestReference . -update

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"capstan.dev/capstan/pkg/terminal"
)

const (
	inspectionGroup      = "inspection"
	troubleshootingGroup = "troubleshooting"
	steeringGroup        = "steering"
	previewGroup         = "preview"
	managementGroup      = "management"
	installGroup         = "install"
	recoveryGroup        = "recovery"
	otherGroup           = "other"
)

// exitCodeError ends a command that has already said all there is to say.
type exitCodeError int

func (e exitCodeError) Error() string { return fmt.Sprint("exit code ", int(e)) }

// These are for --exit-code, and for doctor. An error is 1, as for every command.
const (
	errChanges exitCodeError = 2
	errTrouble exitCodeError = 3
)

// Run carries out a command line, whose first word is the program's name, and returns the exit code.
func Run(ctx context.Context, line []string, stdout, stderr io.Writer) int {
	hub, progress := &connection{}, terminal.NewProgress(stderr)
	root := newRoot(hub)
	root.SetArgs(append(adoptProgram(root, line[0]), line[1:]...))
	root.SetOut(stdout)
	root.SetErr(progress)
	wrapped := fmt.Sprintf(".FlagUsagesWrapped %d ", terminal.NewPage(stdout).Width)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", wrapped))

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if code, said := errors.AsType[exitCodeError](err); said {
		return int(code)
	}
	progress.Error(renamed(root, hub.explain(cmd, err)))
	return 1
}

func newRoot(hub *connection) *cobra.Command {
	root := &cobra.Command{
		Use:   ownName,
		Short: "Install Capstan, register clusters and inspect a fleet",
		Long: `Capstan keeps the add-ons of a Kubernetes fleet as its profiles say.
capstanctl talks to the hub: the cluster that holds those profiles.`,
		Example: `  # Is anything wrong, and why is this add-on not on that cluster?
  capstanctl status
  capstanctl explain ingress --cluster edge-1 -n fleet

  # Make the current cluster a hub, and join another to it.
  capstanctl init --hub-url https://hub.example.com:6443 --image IMAGE
  capstanctl register cluster edge-1 -n fleet --spoke-context edge-1`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	hub.addFlags(root)
	root.SetFlagErrorFunc(withHelpHint)
	root.AddGroup(
		&cobra.Group{ID: inspectionGroup, Title: "Inspection Commands:"},
		&cobra.Group{ID: troubleshootingGroup, Title: "Troubleshooting Commands:"},
		&cobra.Group{ID: steeringGroup, Title: "Steering Commands:"},
		&cobra.Group{ID: previewGroup, Title: "Preview Commands:"},
		&cobra.Group{ID: managementGroup, Title: "Cluster Management Commands:"},
		&cobra.Group{ID: installGroup, Title: "Installation Commands:"},
		&cobra.Group{ID: recoveryGroup, Title: "Recovery Commands:"},
		&cobra.Group{ID: otherGroup, Title: "Other Commands:"},
	)
	root.SetHelpCommandGroupID(otherGroup)
	root.SetCompletionCommandGroupID(otherGroup)
	root.AddCommand(
		newInit(hub), newUpgrade(hub), newDelete(hub), newDoctor(hub),
		newVerb("register", "Add a cluster to the fleet", managementGroup, newRegisterCluster(hub)),
		newVerb("deregister", "Take a cluster out of the fleet", managementGroup, newDeregisterCluster(hub)),
		newVerb("convert", "Move an agentless cluster to pull mode", managementGroup, newConvertCluster(hub)),
		newValidate(), newRender(hub), newPlan(hub),
		newRollout(hub), newPause(hub), newResume(hub), newRedeploy(hub),
		newVerb("confirm", "Confirm a held removal, or a restore of the hub", recoveryGroup, newConfirmRemoval(hub), newConfirmRestore(hub)),
		newVerb("remove", "Remove add-ons whose profiles the hub has lost", recoveryGroup, newRemoveUnclaimed(hub)),
		newVerb("describe", "Show a cluster or a profile as a tree", troubleshootingGroup,
			newDescribeCluster(hub), newDescribeProfile(hub)),
		newStatus(hub), newGet(hub), newExplain(hub),
		newVerb("show", "List what clusters hold, who uses what, and dry runs", inspectionGroup,
			newShowAddOns(hub), newShowUsage(hub), newShowDryRun(hub)),
		newVersion(),
	)
	addCompletions(root, hub)
	return root
}

var firstCommand = regexp.MustCompile(`(?m)^  ` + ownName + ` .*$`)

// newVerb returns a command that needs a noun, with an example of each. Left to itself, cobra answers a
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
	var examples []string
	for _, noun := range nouns {
		examples = append(examples, firstCommand.FindString(noun.Example))
	}
	verb.Example = strings.Join(examples, "\n")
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
