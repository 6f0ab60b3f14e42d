package engine

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/apply"
	"capstan.dev/capstan/pkg/diff"
	"capstan.dev/capstan/pkg/drift"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/redact"
)

// judgeObjects goes on after a conflict or an error, where a deployment might stop, so that one dry run shows all that is wrong.
func (p *proposal) judgeObjects(ctx context.Context) error {
	served, unserved, err := p.resolve(p.manifests)
	if err != nil {
		return err
	}
	exclusions, err := drift.ParseExclusions(p.feature.Settings.Exclusions)
	if err != nil {
		return err
	}
	for _, o := range served {
		p.changes = append(p.changes, p.predictObject(ctx, o, exclusions))
	}
	for _, o := range unserved {
		p.changes = append(p.changes, p.excuse(changeOf(o), o.unavailable, false))
	}

	s := shelf{owner: p.run.owner}
	for _, id := range p.unwanted(s, func(id inventory.ID) bool { return p.wanted[id] }) {
		if change, exists := p.predictRemoval(ctx, id, p.listed(s, id), nil); exists {
			p.changes = append(p.changes, change)
		}
	}
	return context.Cause(ctx)
}

func changeOf(o *object) plan.Change {
	return plan.Change{ObjectName: plan.ObjectName(inventory.IDOf(o.manifest)), Version: o.manifest.GroupVersionKind().Version}
}

// predictObject compares the live object with the API server's answer to a dry run, which has passed defaulting and admission.
func (p *proposal) predictObject(ctx context.Context, o *object, exclusions drift.Exclusions) plan.Change {
	change := changeOf(o)
	if err := p.permit.check(ctx, o.ID); err != nil {
		return failing(change, err)
	}
	conflict, takeover := p.contest(o.ID, o.options.Tier, false)
	if conflict != "" {
		change.Action, change.Message = configv1.ConflictAction, conflict
		return change
	}
	live, err := p.access.objects.Get(ctx, o.Handle)
	if err != nil {
		return failing(change, err)
	}
	if change.Message = takeover; live != nil && !p.isHeld(o.ID) && apply.Predates(live) {
		change.Message = "it exists, and would be adopted"
	}

	target := p.objectTarget(p.run.owner, o, inventory.Item{}, p.feature.Settings, exclusions)
	target.Options.DryRun = true
	answer, err := p.access.objects.Apply(ctx, o.Handle, o.manifest, target.Options)
	if err != nil && live != nil && o.isForced() {
		if _, err = p.access.objects.CheckRecreation(ctx, o.Handle, o.manifest, err); err == nil {
			change.Action, change.Message = configv1.UpdateAction, joinNotes("it would be deleted and created again, to change an immutable field", change.Message)
			return change
		}
	}
	mask := p.maskOf(ctx, o.ID)
	switch {
	case err != nil:
		// The refusal of an update can quote the live object too.
		return p.excuse(change, redact.Values(err, slices.Concat(o.confidential, mask.Secrets, liveSecrets(live, mask))), !target.SkipNamespace)
	case live == nil:
		change.Action = configv1.CreateAction
	default:
		change.Diff = diff.Objects(live, answer, mask)
	}
	return updating(change)
}

func liveSecrets(live *unstructured.Unstructured, mask diff.Mask) []string {
	if live == nil {
		return nil
	}
	return confidentialValues(live, mask.Confidential)
}
