package selection

import (
	"fmt"
	"slices"
	"strings"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
)

func prerequisitesOf(profile configv1.AnyProfile) []fleet.ProfileID {
	return fleet.ProfileIDOf(profile).Prerequisites(profile.GetSpec())
}

func (c *Catalog) directPrerequisites(id fleet.ProfileID) []fleet.ProfileID {
	if known := c.entries[id]; known != nil {
		return prerequisitesOf(known.profile)
	}
	return nil
}

// Prerequisites returns all that a profile depends on, directly or not. It is among them if it is part of a cycle.
func (c *Catalog) Prerequisites(profile configv1.AnyProfile) []fleet.ProfileID {
	return closure(prerequisitesOf(profile), c.directPrerequisites)
}

// Dependants returns all that depend on a profile, directly or not.
func (c *Catalog) Dependants(id fleet.ProfileID) []fleet.ProfileID {
	return closure(c.dependants[id], func(id fleet.ProfileID) []fleet.ProfileID { return c.dependants[id] })
}

// closure returns what can be reached from start, nearest first.
func closure(start []fleet.ProfileID, next func(fleet.ProfileID) []fleet.ProfileID) (reached []fleet.ProfileID) {
	for queue := slices.Clone(start); len(queue) > 0; queue = queue[1:] {
		if id := queue[0]; !slices.Contains(reached, id) {
			reached, queue = append(reached, id), append(queue, next(id)...)
		}
	}
	return reached
}

// CheckPrerequisites returns the first cycle or missing profile among all that a profile depends on.
func (c *Catalog) CheckPrerequisites(profile configv1.AnyProfile) error {
	sound := map[fleet.ProfileID]bool{}
	var visit func(path []string, prerequisites []fleet.ProfileID) error
	visit = func(path []string, prerequisites []fleet.ProfileID) error {
		for _, id := range prerequisites {
			longer := append(slices.Clip(path), id.Name)
			switch {
			case sound[id]:
				continue
			case slices.Contains(path, id.Name):
				return fmt.Errorf("spec.dependsOn leads to a cycle: %s", strings.Join(longer, " -> "))
			case c.entries[id] == nil:
				return fmt.Errorf("spec.dependsOn leads to %s, which does not exist: %s", id, strings.Join(longer, " -> "))
			}
			if err := visit(longer, c.directPrerequisites(id)); err != nil {
				return err
			}
			sound[id] = true
		}
		return nil
	}
	return visit([]string{profile.GetName()}, prerequisitesOf(profile))
}
