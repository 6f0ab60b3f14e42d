package preview

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/inventory"
	"capstan.dev/capstan/pkg/plan"
	"capstan.dev/capstan/pkg/render"
)

// difference is what sets two renderings apart. Clusters share it, so it is never changed.
type difference struct {
	changes        []itemChange
	approximations []string

	// oldFailures are those that both sides have.
	failures, oldFailures []string

	// contested lists what may change hands.
	contested []inventory.ID
}

func (v *visit) difference(ctx context.Context, sides pair) *difference {
	key := []byte(v.version)
	for _, side := range []*rendering{sides.from, sides.to} {
		if key = append(key, '|'); side != nil {
			for _, u := range side.units {
				key = fmt.Append(key, u.feature.Hash, u.failure, ",")
			}
		}
	}
	d, _ := v.differences.get(string(key), func() (*difference, error) {
		c := &comparison{unpacker: v.unpacker, version: v.version, settings: sets.New[string]()}
		return c.run(ctx, sides), nil
	})
	return d
}

// comparison is a difference in the making.
type comparison struct {
	difference
	unpacker *unpacker
	version  string
	settings sets.Set[string]
}

func (c *comparison) run(ctx context.Context, sides pair) *difference {
	either := sides.to
	if either == nil {
		either = sides.from
	}
	// An object that moves from one feature to another is neither deleted nor created.
	for _, local := range []bool{false, true} {
		var before, after []item
		for i, u := range either.units {
			if u.local == local {
				from, to := c.items(ctx, u.id, sides.from.unit(i), sides.to.unit(i))
				before, after = append(before, from...), append(after, to...)
			}
		}
		for _, change := range compareItems(before, after) {
			if change.local = local; local {
				change.Object += " (on the hub)"
			} else if change.Action == ActionCreate || change.dropped {
				c.contested = append(c.contested, change.id)
			}
			c.changes = append(c.changes, change)
		}
		if c.settings.Has("tier") && !local {
			for _, i := range after {
				c.contested = append(c.contested, i.id)
			}
		}
	}

	if c.settings.Len() > 0 {
		c.changes = slices.Insert(c.changes, 0, itemChange{Change: Change{Action: ActionUpdate, Object: "settings", Detail: some(sets.List(c.settings))}})
	}
	if sides.to != nil {
		for _, source := range sides.to.volatile {
			c.approximate("%s: a template makes random values or reads the time", source)
		}
	}
	return &c.difference
}

func (c *comparison) approximate(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.approximations, text) {
		c.approximations = append(c.approximations, text)
	}
}

// items returns both sides of one feature, or nothing of what would stay as it is.
func (c *comparison) items(ctx context.Context, id configv1.FeatureID, from, to unit) (before, after []item) {
	if to.failure != nil {
		c.fail(id, to.failure, from.failure)
		return nil, nil
	}
	if from.failure != nil {
		c.approximate("%s does not render as the hub has it now, so what the cluster runs is not known: %v", id, from.failure)
	}
	if from.feature.Hash == to.feature.Hash {
		return nil, nil
	}
	if len(from.feature.Parts) > 0 && len(to.feature.Parts) > 0 {
		c.settings.Insert(changedFields(from.feature.Settings, to.feature.Settings)...)
	}

	// Charts are dear to render, and one release says nothing of another's objects.
	skipped := sets.New[string]()
	for _, part := range to.feature.Parts {
		same := func(other plan.Part) bool { return other.Source == part.Source && other.Digest() == part.Digest() }
		if id == configv1.FeatureHelm && !c.settings.Has("tier") && slices.ContainsFunc(from.feature.Parts, same) {
			skipped.Insert(part.Source)
			continue
		}
		unpacked, err := c.unpacker.unpack(ctx, id, part, c.version)
		if err != nil {
			c.fail(id, err, nil)
			c.approximate("charts are rendered here without the cluster, so one that needs lookup or the cluster's APIs may work there")
			skipped.Insert(part.Source)
			continue
		}
		after = append(after, unpacked.items...)
		for _, text := range unpacked.approximations {
			c.approximate("%s", text)
		}
	}
	for _, part := range from.feature.Parts {
		if skipped.Has(part.Source) {
			continue
		}
		unpacked, err := c.unpacker.unpack(ctx, id, part, c.version)
		if err != nil {
			c.approximate("the chart that the hub has now does not render here, so what the cluster runs is not known: %v", err)
			continue
		}
		before = append(before, unpacked.items...)
	}
	if err := checkDuplicates(after); err != nil && id != configv1.FeatureHelm {
		c.fail(id, err, nil)
		return nil, nil
	}
	return before, after
}

func (c *comparison) fail(id configv1.FeatureID, err, earlier error) {
	failure, _ := errors.AsType[*render.Error](err)
	text, unfetched := fmt.Sprintf("%s: %v", id, err), failure != nil && failure.Reason == plan.ReasonFetchFailed
	if unfetched {
		c.approximate("sources are fetched from this machine, and the hub may reach what it cannot")
	}
	// What cannot be fetched cannot be compared, and so must not pass for unchanged.
	if earlier != nil && earlier.Error() == err.Error() && !unfetched {
		c.oldFailures = append(c.oldFailures, text+" (it fails so now, too)")
	} else {
		c.failures = append(c.failures, text)
	}
}

// checkDuplicates refuses two versions of one object between which no tier decides, as the engine does.
func checkDuplicates(items []item) error {
	winners := prevailing(items)
	for _, i := range items {
		if winner := winners[i.id]; winner.tier == i.tier && !reflect.DeepEqual(winner.object, i.object) {
			return fmt.Errorf("%s differs between %s and %s", i.name, winner.source, i.source)
		}
	}
	return nil
}
