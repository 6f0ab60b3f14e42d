package command

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleetview"
)

func newRollout(hub *connection) *cobra.Command {
	cmd := newVerb("rollout", "Follow, pause, undo and approve changes to profiles", steeringGroup,
		newRolloutStatus(hub), newRolloutHistory(hub), newRolloutPause(hub), newRolloutResume(hub),
		newRolloutUndo(hub), newRolloutRetry(hub), newRolloutApprove(hub))
	cmd.Long = `Follow and steer the rollout of a ClusterProfile, a Profile or a ClusterPromotion.

NAME is looked for in that order, or only as a Profile if -n is given. Write
KIND/NAME to choose. Commands that steer only set annotations, never the spec.`
	return cmd
}

// subject is the profile or promotion that a command was given.
type subject struct {
	client.Object
	hub client.Client
}

func (s subject) String() string { return fleetview.NameOf(s.Object) }

// onSubject makes a command find its subject, and hand it to run.
func onSubject(cmd *cobra.Command, hub *connection, run func(*cobra.Command, subject) error) *cobra.Command {
	var namespace string
	cmd.Flags().StringVarP(&namespace, "namespace", "n", "", "Namespace of a Profile (default the context's)")
	cmd.ValidArgsFunction = onlyFirst(hub.completeRollouts)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) < 1 || len(args) > 2 || args[0] == "" {
			return withHelpHint(cmd, errors.New("give one NAME or KIND/NAME"))
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// An unset variable in a script must not turn a tenant's Profile into a ClusterProfile.
		if cmd.Flags().Changed("namespace") && namespace == "" {
			return withHelpHint(cmd, errors.New("--namespace must not be empty"))
		}
		c, err := hub.connect(cmd)
		if err != nil {
			return err
		}
		object, err := fleetview.FindRollout(cmd.Context(), c, strings.Join(args, "/"), namespace, hub.namespace)
		if err != nil {
			return err
		}
		return run(cmd, subject{Object: object, hub: c})
	}
	return cmd
}

// profiles returns the subject itself, or the profiles of its stages.
func (s subject) profiles(ctx context.Context) ([]configv1.AnyProfile, error) {
	profiles, err := fleetview.ProfilesOf(ctx, s.hub, s.Object)
	if err == nil && len(profiles) == 0 {
		err = fmt.Errorf("%s has no stage with a profile yet", s)
	}
	return profiles, err
}

// profile is for a command that makes no sense for several stages at once.
func (s subject) profile(cmd *cobra.Command) (configv1.AnyProfile, error) {
	if profile, ok := s.Object.(configv1.AnyProfile); ok {
		return profile, nil
	}
	stages, err := s.profiles(cmd.Context())
	if err != nil {
		return nil, err
	}
	var names []string
	for _, stage := range stages {
		names = append(names, stage.GetName())
	}
	return nil, fmt.Errorf("%s has several profiles; give %q one of them: %s", s, cmd.CommandPath(), strings.Join(names, ", "))
}
