// Package upgrade takes a hub to this release, and only then its agents.
package upgrade

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/mailbox"
	"capstan.dev/capstan/pkg/presence"
	"capstan.dev/capstan/pkg/version"
)

const helmReleaseAnnotation = "meta.helm.sh/release-name"

// Release is a version of Capstan, and the image that holds it. Either may be unknown.
type Release struct {
	Version string `json:"version,omitempty"`
	Image   string `json:"image,omitempty"`
}

// Plan is what an upgrade would do.
type Plan struct {
	From Release `json:"from"`
	To   Release `json:"to"`

	// UpToDate is set if there is nothing to do.
	UpToDate bool `json:"upToDate"`
	// NeedsImage is set if the hub's image is not known to hold the new version, and no other was given.
	NeedsImage bool `json:"needsImage"`
	// Obstacles each forbid the upgrade.
	Obstacles []string `json:"obstacles,omitempty"`

	Create []string `json:"create,omitempty"`
	Update []string `json:"update,omitempty"`
	Agents Agents   `json:"agents"`
}

// Agents counts the pull agents whose image is the hub's to change, and the rest.
type Agents struct {
	// Updated take the new image in turn. Waiting do so once they are heard from and not paused.
	Updated int `json:"updated"`
	Waiting int `json:"waiting"`
	// Pinned keep the image that an AgentConfig gives them.
	Pinned int `json:"pinned"`
}

// installation is what a plan is made from.
type installation struct {
	settings   install.Settings
	hub        presence.Hub
	deployment *appsv1.Deployment
	crds       []install.InstalledCRD
	agents     capstanv1.ClusterAgentList
	configs    capstanv1.AgentConfigList
}

// NewPlan changes nothing. Without an image, the hub keeps the one that it has.
func NewPlan(ctx context.Context, c client.Client, to Release) (Plan, error) {
	found, err := read(ctx, c)
	if err != nil {
		return Plan{}, err
	}
	if err := (install.Settings{HubURL: found.settings.HubURL, Image: to.Image}).Validate(); err != nil {
		return Plan{}, err
	}
	plan := decide(found, to)
	if len(plan.Obstacles) > 0 {
		return plan, nil
	}
	if plan.Create, plan.Update, err = install.PreviewHubAlone(ctx, c, cmp.Or(plan.To.Image, plan.From.Image)); err != nil {
		return Plan{}, err
	}
	plan.UpToDate = plan.UpToDate && len(plan.Create)+len(plan.Update) == 0
	return plan, nil
}

func read(ctx context.Context, c client.Reader) (found installation, err error) {
	if found.settings, err = install.ReadSettings(ctx, c); err != nil {
		return found, err
	}
	if found.hub, err = presence.Read(ctx, c); err != nil {
		return found, err
	}
	if found.deployment, err = install.ReadHubDeployment(ctx, c); err != nil {
		return found, err
	}
	if found.crds, err = install.ReadCRDs(ctx, c); err != nil {
		return found, err
	}
	for _, list := range []client.ObjectList{&found.agents, &found.configs} {
		if err := fleet.IgnoreMissingKind(c.List(ctx, list)); err != nil {
			return found, fmt.Errorf("looking for the agents: %w", err)
		}
	}
	return found, nil
}

func decide(found installation, to Release) Plan {
	// The Deployment is ahead of the settings if an upgrade has stopped halfway.
	from := Release{Version: found.hub.Version, Image: cmp.Or(install.ImageOf(found.deployment), found.agentImage())}
	if from.Version == to.Version {
		to.Image = cmp.Or(to.Image, from.Image)
	}
	plan := Plan{From: from, To: to, NeedsImage: to.Image == "" && from.Image != "", Obstacles: obstacles(found, to)}
	agentsFollow := plan.NeedsImage || to.Image != found.agentImage()
	if agentsFollow {
		plan.Agents = countAgents(found)
	}
	plan.UpToDate = from == to && !agentsFollow && len(plan.Obstacles) == 0
	return plan
}

func (i installation) agentImage() string {
	if install.IsPlaceholder(i.settings.Image) {
		return ""
	}
	return i.settings.Image
}

func obstacles(found installation, to Release) (obstacles []string) {
	if found.deployment != nil && found.deployment.Annotations[helmReleaseAnnotation] != "" {
		obstacles = append(obstacles, fmt.Sprintf(`The hub belongs to the Helm release %q: upgrade it with "helm upgrade".`, found.deployment.Annotations[helmReleaseAnnotation]))
	}
	if version.IsNewer(found.hub.Version, to.Version) {
		obstacles = append(obstacles, fmt.Sprintf("The hub has version %s, and an earlier one may not read what that has stored: use a capstanctl of %[1]s or later.", found.hub.Version))
	}
	if i := slices.IndexFunc(found.crds, func(crd install.InstalledCRD) bool { return crd.Live != nil && !install.IsInstalled(crd.Live) }); i >= 0 {
		return append(obstacles, fmt.Sprintf(`CRD %s is not Capstan's: take over from Sveltos with "capstanctl init".`, found.crds[i].Name))
	}
	if i := slices.IndexFunc(found.crds, func(crd install.InstalledCRD) bool { return len(crd.Adds) > 0 }); i >= 0 {
		obstacles = append(obstacles, fmt.Sprintf("CRD %s is of a later release, and would lose the field %s: use that release's capstanctl.", found.crds[i].Name, found.crds[i].Adds[0]))
	}
	return obstacles
}

func countAgents(found installation) (agents Agents) {
	pinned := map[client.ObjectKey]bool{}
	for i, config := range found.configs.Items {
		pinned[client.ObjectKeyFromObject(&found.configs.Items[i])] = config.Spec.Image != ""
	}
	allPinned := pinned[client.ObjectKey{Namespace: mailbox.SystemNamespace, Name: capstanv1.FleetAgentConfigName}]
	for _, agent := range found.agents.Items {
		reason := fleet.Condition(agent.Status.Conditions, capstanv1.ReadyCondition).Reason
		heard := reason == capstanv1.ConnectedReason || reason == capstanv1.AgentFailingReason || fleet.IsOfChecks(reason)
		switch {
		case agent.Status.Mode != capstanv1.ModePull:
		case allPinned || pinned[client.ObjectKey{Namespace: agent.Namespace, Name: agent.Status.ClusterName}]:
			agents.Pinned++
		case heard && agent.Status.Paused == "":
			agents.Updated++
		default:
			agents.Waiting++
		}
	}
	return agents
}
