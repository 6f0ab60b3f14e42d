package command

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/rollout"
)

// steering returns the body of a command that acts on a profile, or on each stage of a promotion, and says what it did.
func steering(steer func(*cobra.Command, subject, configv1.AnyProfile) (done string, err error)) func(*cobra.Command, subject) error {
	return func(cmd *cobra.Command, s subject) error {
		profiles, err := s.profiles(cmd.Context())
		if err != nil {
			return err
		}
		for _, profile := range profiles {
			done, err := steer(cmd, s, profile)
			if err != nil {
				return fmt.Errorf("%s: %w", fleetview.NameOf(profile), err)
			}
			cmd.PrintErrln(fleetview.NameOf(profile), done)
		}
		return nil
	}
}

func newRolloutPause(hub *connection) *cobra.Command {
	return onSubject(&cobra.Command{
		Use:   "pause NAME",
		Short: "Give no further cluster a change",
		Long: `Keep a profile's edits, new matches, withdrawals and rollbacks from its clusters.
Those that have been given a change finish it, and drift is still repaired.
For a promotion, every stage that has a profile is paused.`,
		Example: "  capstanctl rollout pause cni",
	}, hub, steering(func(cmd *cobra.Command, s subject, profile configv1.AnyProfile) (string, error) {
		if rollout.IsPaused(profile) {
			return "is already paused", nil
		}
		return "paused", annotate(cmd.Context(), s.hub, profile, configv1.ProfilePausedAnnotation, "true")
	}))
}

func newRolloutResume(hub *connection) *cobra.Command {
	return onSubject(&cobra.Command{
		Use:     "resume NAME",
		Short:   "Let a paused rollout go on",
		Example: "  capstanctl rollout resume cni",
	}, hub, steering(func(cmd *cobra.Command, s subject, profile configv1.AnyProfile) (string, error) {
		if !rollout.IsPaused(profile) {
			return "is not paused", nil
		}
		return "resumed", unannotate(cmd.Context(), s.hub, profile, configv1.ProfilePausedAnnotation)
	}))
}

func newRolloutRetry(hub *connection) *cobra.Command {
	return onSubject(&cobra.Command{
		Use:     "retry NAME",
		Short:   "Roll out again what was rolled back or undone",
		Example: "  capstanctl rollout retry cni",
	}, hub, steering(retry))
}

func retry(cmd *cobra.Command, s subject, profile configv1.AnyProfile) (string, error) {
	status, done := profile.GetStatus(), "has nothing that was rolled back or undone"
	retrying, rollback := "goes back to revision "+status.Revision+unlessPaused(profile), status.Rollout.Rollback
	if rollback != nil {
		if err := annotate(cmd.Context(), s.hub, profile, capstanv1.RetryAnnotation, rollback.ID); err != nil {
			return "", err
		}
		done = retrying
	}
	if _, undone := profile.GetAnnotations()[capstanv1.UndoAnnotation]; !undone {
		return done, nil
	}
	if rollout.IsUndone(profile) {
		done = retrying
	}
	return done, unannotate(cmd.Context(), s.hub, profile, capstanv1.UndoAnnotation)
}

func unlessPaused(profile configv1.AnyProfile) string {
	if rollout.IsPaused(profile) {
		return " once it is resumed"
	}
	return ""
}

type undoOptions struct {
	revision string
	dryRun   bool
}

func newRolloutUndo(hub *connection) *cobra.Command {
	var options undoOptions
	cmd := &cobra.Command{
		Use:   "undo NAME",
		Short: "Run an earlier revision, and leave the spec as it is",
		Long: `Have a profile's clusters run an earlier revision, content included: by default
the last one that worked. Broken clusters go back at once, and the others at the
pace of maxUpdate.

The spec is not changed, so a GitOps tool has nothing to fight. The undo lasts
until the profile has a new revision, or "capstanctl rollout retry" is run.`,
		Example: `  capstanctl rollout undo cni
  capstanctl rollout undo cni --to-revision 3`,
	}
	cmd.Flags().StringVar(&options.revision, "to-revision", "", "Revision to run, by number or id (default the last that worked)")
	cmd.Flags().BoolVar(&options.dryRun, "dry-run", false, "Only print the annotation, which can be committed to Git")
	return onSubject(cmd, hub, options.run)
}

func (o *undoOptions) run(cmd *cobra.Command, s subject) error {
	profile, err := s.profile(cmd)
	if err != nil {
		return err
	}
	status := profile.GetStatus()
	if len(status.History) == 0 {
		return errNoHistory(profile)
	}
	// The request names the latest revision, and the hub would ignore one for the revision before.
	if status.ObservedGeneration != profile.GetGeneration() {
		return fmt.Errorf("the hub has not seen the latest edit to %s; try again", s)
	}
	if ready := meta.FindStatusCondition(status.Conditions, configv1.ReadyCondition); ready != nil &&
		(ready.Reason == configv1.InvalidSpecReason || ready.Reason == configv1.UnsupportedReason) {
		return fmt.Errorf("%s changes nothing until its spec is mended: %s", s, ready.Message)
	}
	target, err := o.target(cmd, status)
	if err != nil {
		return fmt.Errorf("%s: %w", s, err)
	}
	request := rollout.UndoRequest(status.History[len(status.History)-1], target.Revision)
	if o.dryRun {
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s: %q\n", capstanv1.UndoAnnotation, request)
		return err
	}
	if err := annotate(cmd.Context(), s.hub, profile, capstanv1.UndoAnnotation, request); err != nil {
		return err
	}
	cmd.PrintErrf("%s goes back to revision %s (number %d)%s\n", s, target.Revision, target.Number, unlessPaused(profile))
	return nil
}

func (o *undoOptions) target(cmd *cobra.Command, status *configv1.ProfileStatus) (target configv1.RevisionRecord, err error) {
	latest := status.History[len(status.History)-1]
	if latest.Outcome == configv1.RevisionDryRun {
		return target, errors.New("a dry run changes nothing, so there is nothing to undo")
	}
	// kubectl takes 0 for the default.
	if !cmd.Flags().Changed("to-revision") || o.revision == "0" {
		if latest.Outcome == configv1.RevisionRolledBack {
			return target, fmt.Errorf("it has been rolled back to %s already; to go further, give --to-revision", status.RunningRevision)
		}
		if target, found := fleetview.PreviousRevision(status); found {
			return target, nil
		}
		return target, errors.New("the history has no earlier revision to return to")
	}
	switch target, err = fleetview.FindRevision(status.History, o.revision); {
	case err != nil:
	case target.Outcome == configv1.RevisionDryRun:
		err = fmt.Errorf("revision %s was a dry run", o.revision)
	case target.Number == latest.Number:
		err = fmt.Errorf("revision %s is the latest; if it has been undone, \"capstanctl rollout retry\" runs it again", o.revision)
	}
	return target, err
}
