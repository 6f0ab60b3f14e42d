package command

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleetview"
)

func newRolloutHistory(hub *connection) *cobra.Command {
	var revision string
	cmd := &cobra.Command{
		Use:   "history NAME",
		Short: "List a profile's revisions, and what changed in each",
		Long: `List a profile's latest revisions, oldest first, with what changed in each and
what became of it. The one that runs has a star. For a promotion, each stage's
are listed.`,
		Example: `  capstanctl rollout history cni
  capstanctl rollout history cni --revision 3`,
	}
	cmd.Flags().StringVar(&revision, "revision", "", "Only this revision, by number or id")
	return onSubject(cmd, hub, func(cmd *cobra.Command, s subject) error {
		profiles, err := s.profiles(cmd.Context())
		if err != nil {
			return err
		}
		page := newPage(cmd)
		for _, profile := range profiles {
			status := profile.GetStatus()
			history := status.History
			if len(history) == 0 {
				return errNoHistory(profile)
			}
			if revision != "" {
				record, err := fleetview.FindRevision(history, revision)
				if err != nil {
					return fmt.Errorf("%s: %w", fleetview.NameOf(profile), err)
				}
				history = []configv1.RevisionRecord{record}
			}
			page.Heading(fleetview.NameOf(profile))
			fleetview.WriteHistory(page, history, status.RunningRevision, time.Now())
		}
		return page.Print(cmd.OutOrStdout())
	})
}

func errNoHistory(profile configv1.AnyProfile) error {
	return fmt.Errorf("%s has no revision yet; \"capstanctl describe profile\" says why", fleetview.NameOf(profile))
}
