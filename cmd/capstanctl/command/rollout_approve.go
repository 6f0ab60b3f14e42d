package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

func newRolloutApprove(hub *connection) *cobra.Command {
	var stageName string
	cmd := onSubject(&cobra.Command{
		Use:   "approve NAME",
		Short: "Let a change go on from a promotion's stage",
		Long: `Approve the change that waits in a stage of a ClusterPromotion. The approval
names that change, and does not hold for a later one.`,
		Example: `  capstanctl rollout approve cni
  capstanctl rollout approve cni --stage canary`,
	}, hub, func(cmd *cobra.Command, s subject) error { return approve(cmd, s, stageName) })
	cmd.Flags().StringVar(&stageName, "stage", "", "Stage to approve, where several wait")

	// Only a promotion can be meant, even if a profile has the name too.
	find := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 && !strings.Contains(args[0], "/") {
			args = []string{configv1.ClusterPromotionKind, args[0]}
		}
		return find(cmd, args)
	}
	return cmd
}

func approve(cmd *cobra.Command, s subject, stageName string) error {
	promotion, ok := s.Object.(*configv1.ClusterPromotion)
	if !ok {
		return fmt.Errorf("%s is no ClusterPromotion; a held removal is confirmed with \"capstanctl confirm removal\"", s)
	}
	if promotion.Status.ObservedGeneration != promotion.Generation {
		return fmt.Errorf("the hub has not seen the latest edit to %s; try again", s)
	}
	var waiting []string
	var token string
	for _, stage := range promotion.Status.Stages {
		if stage.AwaitingApproval != "" && (stageName == "" || stage.Name == stageName) {
			waiting, token = append(waiting, stage.Name), stage.AwaitingApproval
		}
	}
	switch {
	case len(waiting) > 1:
		return fmt.Errorf("stages %s are waiting; choose one with --stage", strings.Join(waiting, " and "))
	case len(waiting) == 0 && stageName != "":
		return fmt.Errorf("%s has no stage %q that waits for an approval", s, stageName)
	case len(waiting) == 0:
		return fmt.Errorf("no stage of %s waits for an approval; \"capstanctl rollout status\" says how it stands", s)
	}

	// Another stage's approval may still be waiting for its delay to pass.
	tokens := slices.DeleteFunc(strings.Split(promotion.Annotations[configv1.ApproveAnnotation], ","), func(other string) bool {
		other = strings.TrimSpace(other)
		return other == "" || strings.HasPrefix(other, waiting[0]+"/")
	})
	if err := annotate(cmd.Context(), s.hub, promotion, configv1.ApproveAnnotation, strings.Join(append(tokens, token), ",")); err != nil {
		return err
	}
	cmd.PrintErrf("%s: approved %s\n", s, token)
	return nil
}
