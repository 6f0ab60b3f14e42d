package inventory

import (
	"encoding/json"
	"errors"
	"fmt"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// Decode reads a stored inventory. Anyone with rights in the cluster may have
// written it, so it is refused unless it has the shape that its users rely on.
func Decode(data []byte) (*Inventory, error) {
	inv := &Inventory{}
	if err := json.Unmarshal(data, inv); err != nil {
		return nil, err
	}
	for owner, record := range inv.Records {
		if record == nil {
			return nil, fmt.Errorf("the record of %s is empty", owner)
		}
		if err := record.Items.validate(owner.Feature == configv1.FeatureHelm); err != nil {
			return nil, fmt.Errorf("the record of %s: %w", owner, err)
		}
	}
	return inv, nil
}

func (items Items) validate(releases bool) error {
	for id, item := range items {
		if err := item.validate(id, releases); err != nil {
			return fmt.Errorf("%s: %w", id, err)
		}
	}
	return nil
}

func (item *Item) validate(id ID, release bool) error {
	switch {
	case item == nil:
		return errors.New("its entry is empty")
	case release && (item.Release == nil || !id.IsRelease()):
		return errors.New("it is not listed as a release")
	case !release && (item.Release != nil || id.IsRelease()):
		return errors.New("it is listed as a release, among objects")
	case !release:
		return nil
	}
	if item.Release.Objects == nil {
		item.Release.Objects = Items{}
	}
	return item.Release.Objects.validate(false)
}
