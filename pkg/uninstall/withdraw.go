package uninstall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/presence"
	"capstan.dev/capstan/pkg/selection"
)

// ourOrder is the value of the annotation that withdraws all. It tells this command's orders from those that were there before.
const ourOrder = "capstanctl-delete"

// standing is how far the fleet is from having no add-ons.
type standing struct {
	// left is set while any profile has a summary.
	left     bool
	hubWorks bool
	profiles []configv1.AnyProfile
	agents   capstanv1.ClusterAgentList
}

func readStanding(ctx context.Context, c client.Reader) (standing, error) {
	// The summaries come first. Those of a silent cluster go before its add-ons do, but not before it is called silent.
	summaries := fleet.MetadataList(configv1.GroupVersion.WithKind(configv1.ClusterSummaryKind))
	if err := c.List(ctx, summaries, client.Limit(1)); fleet.IgnoreMissingKind(err) != nil {
		return standing{}, err
	}
	hub, err := presence.Read(ctx, c)
	if err != nil {
		return standing{}, err
	}
	s := standing{left: len(summaries.Items) > 0, hubWorks: hub.IsRunning(time.Now())}
	if s.profiles, err = fleet.ListProfiles(ctx, c, ""); fleet.IgnoreMissingKind(err) != nil {
		return standing{}, err
	}
	return s, fleet.IgnoreMissingKind(c.List(ctx, &s.agents))
}

// obstacle says why a withdrawal would not end, or would seem to and leave add-ons behind.
func (s standing) obstacle() error {
	if s.left && !s.hubWorks {
		return errors.New("no hub is at work")
	}
	for _, agent := range s.agents.Items {
		name, ready := agent.Namespace+"/"+agent.Status.ClusterName, fleet.Condition(agent.Status.Conditions, capstanv1.ReadyCondition)
		switch {
		case agent.Status.LastContact == nil: // It has never been given anything.
		case ready.Status != metav1.ConditionTrue && !fleet.IsOfChecks(ready.Reason):
			return fmt.Errorf("cluster %s is not ready (%s); deregister it to go on without it", name, ready.Message)
		case s.left && agent.Status.Paused != "":
			return fmt.Errorf("cluster %s is paused: %s", name, agent.Status.Paused)
		}
	}
	for _, profile := range s.profiles {
		counts := profile.GetStatus().Clusters
		switch stalled := fleet.Condition(profile.GetStatus().Conditions, configv1.StalledCondition); {
		case !s.left || counts.Matched+counts.Held+counts.Removing == 0:
		case selection.IsFrozen(profile):
			return fmt.Errorf("%s is paused", fleet.ProfileIDOf(profile))
		case stalled.Reason == configv1.InvalidSpecReason || stalled.Reason == configv1.UnsupportedReason:
			return fmt.Errorf("%s is stalled: %s", fleet.ProfileIDOf(profile), stalled.Message)
		}
	}
	return nil
}

// checkNonePaused is for a profile that is paused on one cluster, of which only its summary knows.
func checkNonePaused(ctx context.Context, c client.Reader) error {
	summaries := fleet.MetadataList(configv1.GroupVersion.WithKind(configv1.ClusterSummaryKind))
	if err := c.List(ctx, summaries); fleet.IgnoreMissingKind(err) != nil {
		return fmt.Errorf("the ClusterSummaries cannot be listed: %w", err)
	}
	for _, summary := range summaries.Items {
		if metav1.HasAnnotation(summary.ObjectMeta, configv1.ClusterPausedAnnotation) {
			return fmt.Errorf("ClusterSummary %s is paused", client.ObjectKeyFromObject(&summary))
		}
	}
	return nil
}

// awaited names a profile that is still on a cluster, if any is.
func (s standing) awaited() error {
	if !s.left {
		return nil
	}
	for _, profile := range s.profiles {
		if counts := profile.GetStatus().Clusters; counts.Matched+counts.Held+counts.Removing > 0 {
			return fmt.Errorf("%s is not withdrawn yet: %s", fleet.ProfileIDOf(profile), fleet.Condition(profile.GetStatus().Conditions, configv1.ReadyCondition).Message)
		}
	}
	return errors.New("some ClusterSummaries are left")
}

// withdraw has every cluster match no profile, and waits until they have all answered. Protection and the brake hold as ever.
func withdraw(ctx context.Context, c client.Client, tell func(string)) error {
	s, err := readStanding(ctx, c)
	if err != nil {
		return err
	}
	if err := cmp.Or(s.obstacle(), checkNonePaused(ctx, c)); err != nil {
		return fmt.Errorf("nothing was changed, because %w\nTry again later, or leave out --withdraw to keep the add-ons running.", err)
	}

	tell("Withdrawing the add-ons of every cluster")
	told := map[string]bool{}
	tellOnce := func(news string) {
		if !told[news] {
			told[news] = true
			tell(news)
		}
	}
	err = setOrders(ctx, c, fmt.Sprintf("%q", ourOrder), func(_ string, ordered bool) bool { return !ordered })
	if err == nil {
		err = install.Await(ctx, "the withdrawal", 4*pollInterval, func(ctx context.Context) (err error) {
			if s, err = readStanding(ctx, c); err != nil {
				return err
			}
			for _, profile := range s.profiles {
				for _, held := range profile.GetStatus().HeldRemovals {
					tellOnce(fmt.Sprintf("%s waits for a confirmation. In another terminal, run:\n  %s", fleet.ProfileIDOf(profile), held.Command))
				}
			}
			if err := s.obstacle(); err != nil {
				tellOnce("Waiting, because " + err.Error())
				return err
			}
			return s.awaited()
		})
	}
	if err != nil {
		// Calling it off unasked would install again what has just been removed.
		// The cause is not wrapped, since of an interruption the command would say no more than that.
		return fmt.Errorf("%s\nThe hub is still installed, and the order to withdraw stands. Run this command again to finish, "+
			"or call it off by taking the annotation %s off the clusters.", err.Error(), capstanv1.WithdrawAllAnnotation)
	}

	var unclaimed []string
	for _, agent := range s.agents.Items {
		unclaimed = append(unclaimed, agent.Status.Unclaimed...)
	}
	if slices.Sort(unclaimed); len(unclaimed) > 0 {
		tell("Warning: unclaimed add-ons stay in their clusters: " + strings.Join(slices.Compact(unclaimed), ", "))
	}
	return nil
}

// forgetWithdrawal takes the orders back once no hub would act on that, so that they do not outlive this installation.
func forgetWithdrawal(ctx context.Context, c client.Client) error {
	return setOrders(ctx, c, "null", func(order string, _ bool) bool { return order == ourOrder })
}

// setOrders gives the annotation a JSON value on the clusters that are chosen by their present one.
func setOrders(ctx context.Context, c client.Client, value string, chosen func(order string, ordered bool) bool) error {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, capstanv1.WithdrawAllAnnotation, value))
	for _, kind := range []schema.GroupVersionKind{libv1.GroupVersion.WithKind(libv1.SveltosClusterKind), clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind)} {
		clusters := fleet.MetadataList(kind)
		if err := c.List(ctx, clusters); fleet.IgnoreMissingKind(err) != nil {
			return fmt.Errorf("listing the clusters: %w", err)
		}
		err := each(ctx, clusters.Items, func(ctx context.Context, cluster metav1.PartialObjectMetadata) error {
			if order, ordered := cluster.Annotations[capstanv1.WithdrawAllAnnotation]; !chosen(order, ordered) {
				return nil
			}
			cluster.SetGroupVersionKind(kind)
			if err := c.Patch(ctx, &cluster, patch, client.FieldOwner(install.FieldOwner)); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("annotating cluster %s: %w", client.ObjectKeyFromObject(&cluster), err)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
