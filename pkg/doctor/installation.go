package doctor

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/presence"
	"capstan.dev/capstan/pkg/selfupdate"
)

const (
	crdKind = "CustomResourceDefinition"

	// mendCommand puts back whatever is missing, and keeps the hub's URL and CA.
	mendCommand = "capstanctl upgrade apply"
	planCommand = "capstanctl upgrade plan"
	initCommand = "capstanctl init --hub-url URL --hub-ca-file FILE"
	podsCommand = "kubectl describe pods -n capstan-system -l app.kubernetes.io/name=capstan-hub"
)

func (e *examination) checkCRDs(ctx context.Context) (Check, error) {
	crds, err := install.ReadCRDs(ctx, e.client)
	if err != nil {
		return Check{}, err
	}
	clusterAPITooOld, err := install.ClusterAPIIsTooOld(ctx, e.client)
	return judgeCRDs(crds, clusterAPITooOld), err
}

func judgeCRDs(crds []install.InstalledCRD, clusterAPITooOld bool) Check {
	var check Check
	served := 0
	for _, crd := range crds {
		switch {
		case crd.Live == nil:
			check.add(Finding{Status: Failed, Reason: "CRDMissing", Message: "CRDs are missing.", Advice: "Install them, and restart the hub.", Command: mendCommand}, crd.Name)
		case !install.IsInstalled(crd.Live):
			check.add(Finding{
				Status: Failed, Reason: "CRDForeign", Message: "CRDs are not Capstan's, and may be Sveltos's.",
				Advice: "See what taking them over would meet.", Command: "capstanctl init --dry-run",
			}, crd.Name)
		case crd.Live.DeletionTimestamp != nil:
			check.add(Finding{
				Status: Failed, Reason: "CRDTerminating", Message: "CRDs are being deleted, and their objects with them. The add-ons stay.",
				Advice: "That cannot be called off. Once they are gone, install them, and apply the objects again.", Command: mendCommand,
			}, crd.Name)
		case !apihelpers.IsCRDConditionTrue(crd.Live, apiextensionsv1.Established):
			check.add(Finding{
				Status: Failed, Reason: "CRDNotServed", Message: "The API server does not serve some CRDs.",
				Advice: "Their conditions say why.", Command: "kubectl describe crd " + crd.Name,
			}, crd.Name)
		default:
			served++
			judgeFields(&check, crd)
		}
	}
	if clusterAPITooOld {
		check.add(Finding{
			Status: Warning, Reason: "ClusterAPITooOld", Message: "Cluster API does not serve v1beta2, so its clusters are ignored.",
			Advice: "Upgrade it to v1.11 or later.",
		})
	}
	check.Summary = fmt.Sprintf("%d of %d CRDs are served", served, len(crds))
	return check
}

func judgeFields(check *Check, crd install.InstalledCRD) {
	switch {
	case len(crd.Adds) > 0:
		check.add(Finding{
			Status: Warning, Reason: "CRDNewer", Message: "CRDs have fields that this capstanctl does not know.", Advice: "Use the capstanctl of the hub's release.",
		}, crd.Name+": "+crd.Adds[0])
	case len(crd.Lacks) > 0:
		check.add(Finding{
			Status: Warning, Reason: "CRDOlder", Message: "CRDs lack fields of this capstanctl's release, which the API server therefore refuses or drops.",
			Advice: "Upgrade the hub.", Command: planCommand,
		}, crd.Name+": "+crd.Lacks[0])
	}
}

func (e *examination) checkHub(ctx context.Context) (Check, error) {
	parts, err := e.parts()
	if err != nil {
		return Check{}, err
	}
	hub, err := e.hub()
	if err != nil {
		return Check{}, err
	}
	deployment, err := install.ReadHubDeployment(ctx, e.client)
	check := judgeHub(hub, deployment, e.Now)
	judgeParts(&check, parts)
	return check, err
}

// judgeHub takes a nil Deployment.
func judgeHub(hub presence.Hub, deployment *appsv1.Deployment, now time.Time) Check {
	check := Check{Summary: "it is at work"}
	if !hub.IsRunning(now) {
		down := Finding{
			Status: Failed, Reason: "HubDown", Message: "No hub has worked here yet, or it is too old to say so.",
			Advice: "Add-ons keep running, but no change is delivered and all status is stale. See why its pod does not run, and then its log.", Command: podsCommand,
		}
		if !hub.Seen.IsZero() {
			down.Message = fmt.Sprintf("The hub was last at work at %s, which is %s ago by this machine's clock.", hub.Seen.UTC().Format(time.RFC3339), fleetview.Age(hub.Seen, now))
		}
		check = Check{Summary: "it is not at work", Findings: []Finding{down}}
	}
	if deployment == nil {
		return check
	}
	if install.ImageOf(deployment) == "" {
		check.add(Finding{
			Status: Warning, Reason: "PlaceholderImage", Message: "The hub's Deployment has a placeholder for an image, and cannot start.",
			Advice: "Give it one, unless you run capstan-hub as a plain process.", Command: mendCommand + " --image IMAGE",
		})
	} else if err := selfupdate.CheckRollout(deployment); err != nil {
		check.add(Finding{
			Status: Warning, Reason: "RolloutUnfinished", Message: fmt.Sprintf("The hub's Deployment has not rolled out: %v.", err),
			Advice: "If that lasts, see its pods.", Command: podsCommand,
		})
	}
	return check
}

func judgeParts(check *Check, parts []install.Part) {
	for _, part := range parts {
		switch {
		case part.Wanted.GetKind() == crdKind:
		case part.Live == nil:
			check.add(Finding{Status: Failed, Reason: "ObjectMissing", Message: "Objects of the installation are missing.", Advice: "Put them back.", Command: mendCommand}, part.String())
		case part.Live.DeletionTimestamp != nil:
			check.add(Finding{
				Status: Failed, Reason: "ObjectTerminating", Message: "Objects of the installation are being deleted.",
				Advice: "Once they are gone, install again.", Command: initCommand,
			}, part.String())
		}
	}
}
