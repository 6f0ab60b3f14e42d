package selfupdate

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
)

// step is the next thing to do to the Deployment.
type step string

const (
	rest step = "rest"
	// begin puts the wanted Workload on trial.
	begin step = "begin"
	// await leaves a trial to run.
	await step = "await"
	// resume starts the clock of a trial that the hub began while no agent was running.
	resume step = "resume"
	// prove notes that the new pod has taken over, and begins its probation.
	prove step = "prove"
	// accept makes the Workload on trial the last good one.
	accept step = "accept"
	// undo goes back to the last good Workload, and rejects the one on trial.
	undo step = "undo"
	// abandon goes back to the last good Workload, because it is wanted again.
	abandon step = "abandon"
	// forgive drops the rejection of a Workload that is no longer wanted, so that it can be asked for anew.
	forgive step = "forgive"
)

// maxProbations allows for the old pod seeing the rollout end, and for one restart that is no crash.
const maxProbations = 3

// decide takes the hash of the wanted Workload, or "" if nothing is asked,
// and when this process's probation ends, or zero if it has not begun one.
func decide(deployment *appsv1.Deployment, wanted string, now, proven time.Time) step {
	r := recordOf(deployment)
	rejected := r.rejection != nil && r.rejection.Hash == wanted
	change := wanted != "" && wanted != r.hash && !rejected

	if r.trial == nil {
		switch {
		case change:
			return begin
		case wanted != "" && r.rejection != nil && !rejected:
			return forgive
		}
		return rest
	}
	rolledOut := CheckRollout(deployment) == nil
	switch {
	case rolledOut && !proven.IsZero() && !now.Before(proven):
		return accept
	case change && wanted == r.trial.LastGoodHash:
		return abandon
	case change:
		return begin
	case proven.IsZero() && r.trial.Probations >= maxProbations:
		return undo
	case proven.IsZero() && (rolledOut || r.trial.Probations > 0):
		return prove
	// A pod that takes over late finds the deadline past.
	case rolledOut:
		return await
	case r.trial.Deadline.IsZero():
		return resume
	case !now.Before(r.trial.Deadline), stalled(deployment):
		return undo
	}
	return await
}

func stalled(deployment *appsv1.Deployment) bool {
	return deployment.Status.ObservedGeneration >= deployment.Generation &&
		slices.ContainsFunc(deployment.Status.Conditions, func(condition appsv1.DeploymentCondition) bool {
			return condition.Type == appsv1.DeploymentProgressing && condition.Reason == "ProgressDeadlineExceeded"
		})
}
