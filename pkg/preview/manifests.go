package preview

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
)

// Target says which cluster's manifests are wanted, and which of them.
type Target struct {
	// Cluster is NAME or NAMESPACE/NAME. It may be empty if the files hold just one cluster.
	Cluster string
	// Type, if set, tells a SveltosCluster from a Cluster API cluster of the same name.
	Type configv1.ClusterType

	// Profiles, if set, names the only profiles to render.
	Profiles    []string
	ShowSecrets bool
}

// Names reports whether an object is a cluster that the Target may mean.
func (t Target) Names(key Key) bool {
	return isCluster(key.GroupKind) && (t.Type == "" || t.Type == fleet.TypeOfGroup(key.Group)) &&
		(t.Cluster == "" || t.Cluster == key.Name || t.Cluster == key.Namespace+"/"+key.Name)
}

// Manifests is what a cluster would get.
type Manifests struct {
	Cluster string
	Objects []Manifest

	// Failures has the cause for each feature that does not render, none of which is among the Objects.
	Failures []string
	// Notes say what is approximate or left out.
	Notes []string
}

// Manifest is an object, and where it came from.
type Manifest struct {
	Profile, Source string
	Object          *unstructured.Unstructured
}

// Render returns what one cluster would get from all of its profiles, after a Request.
func Render(ctx context.Context, request Request, target Target) (*Manifests, error) {
	s, err := newScene(ctx, request)
	if err != nil {
		return nil, err
	}
	cluster, err := s.findCluster(request, target)
	if err != nil {
		return nil, err
	}
	result := &Manifests{Cluster: cluster.ID.String()}
	for _, name := range target.Profiles {
		if !slices.ContainsFunc(s.profiles, func(id fleet.ProfileID) bool { return id.Name == name }) {
			return nil, fmt.Errorf("there is no profile %q%s", name, suggest(name, s.profiles, func(id fleet.ProfileID) string { return id.Name }))
		}
	}
	for _, id := range s.profiles {
		named := slices.Contains(target.Profiles, id.Name)
		switch profile := s.after.profiles[id]; {
		case len(target.Profiles) > 0 && !named:
		case !s.after.has(id, cluster.ID):
			if named || request.Hub != nil && s.isEdited(keyOfProfile(id)) {
				result.Notes = append(result.Notes, fmt.Sprintf("%s does not select the cluster", id))
			}
		case profile.stalled != nil:
			result.Failures = append(result.Failures, fmt.Sprintf("%s: %s", id, profile.stalled.Message))
		default:
			if err := s.addManifests(ctx, result, id, cluster, target.ShowSecrets); err != nil {
				return nil, err
			}
		}
	}
	return result, nil
}

func (s *scene) addManifests(ctx context.Context, result *Manifests, id fleet.ProfileID, cluster *fleet.Cluster, showSecrets bool) error {
	rendered, err := s.after.render(ctx, id, cluster, nil, nil)
	if err != nil {
		return err
	}
	note := func(text string) { result.Notes = append(result.Notes, fmt.Sprintf("%s: %s", id, text)) }
	if s.after.profiles[id].isDryRun() {
		note("syncMode is DryRun, so this would not be deployed")
	}
	if problem := s.after.problem(id); problem != "" {
		note(problem)
	}
	for _, source := range rendered.volatile {
		note(source + ": a template makes random values or reads the time")
	}

	for _, u := range rendered.units {
		items, approximations, err := s.unpacker.unpackUnit(ctx, u, kubernetesVersion(cluster))
		switch {
		case err != nil:
			result.Failures = append(result.Failures, fmt.Sprintf("%s: %s: %v", id, u.id, err))
			continue
		case u.local && len(items) > 0:
			note(fmt.Sprintf("what %s deploys to the hub is left out", u.id))
			continue
		}
		for _, text := range approximations {
			note(text)
		}
		winners := prevailing(items)
		for i := range items {
			item := &items[i]
			if item.object == nil || item.role != hook && winners[item.id] != item {
				continue
			}
			object := item.object
			if !showSecrets {
				object = item.mask.Apply(object)
			}
			result.Objects = append(result.Objects, Manifest{Profile: id.String(), Source: item.source, Object: object})
		}
	}
	return nil
}

// unpackUnit returns all of a feature, or an error and nothing.
func (u *unpacker) unpackUnit(ctx context.Context, whole unit, kubernetesVersion string) (items []item, approximations []string, _ error) {
	for _, part := range whole.feature.Parts {
		unpacked, err := u.unpack(ctx, whole.id, part, kubernetesVersion)
		if err != nil {
			return nil, nil, err
		}
		items, approximations = append(items, unpacked.items...), append(approximations, unpacked.approximations...)
	}
	if whole.failure == nil && whole.id != configv1.FeatureHelm {
		whole.failure = checkDuplicates(items)
	}
	return items, approximations, whole.failure
}

func (s *scene) findCluster(request Request, target Target) (*fleet.Cluster, error) {
	all := slices.SortedFunc(maps.Keys(s.after.clusters), fleet.ClusterID.Compare)
	found := slices.DeleteFunc(slices.Clone(all), func(id fleet.ClusterID) bool {
		key := keyOfCluster(id)
		return !target.Names(key) || target.Cluster == "" &&
			!slices.ContainsFunc(request.Objects, func(object *unstructured.Unstructured) bool { return KeyOf(object) == key })
	})
	if near := slices.DeleteFunc(slices.Clone(found), func(id fleet.ClusterID) bool { return id.Namespace != request.Namespace }); len(near) > 0 && target.Cluster != "" {
		found = near
	}

	names := make([]string, len(found))
	for i, id := range found {
		names[i] = id.String()
	}
	switch {
	case len(found) == 1:
		return s.after.clusters[found[0]], nil
	case len(found) > 1 && len(slices.Compact(slices.Clone(names))) == 1:
		return nil, fmt.Errorf("both a SveltosCluster and a Cluster API cluster are named %s; choose with --type", names[0])
	case len(found) > 1:
		return nil, fmt.Errorf("choose one of %s with --cluster", some(names))
	}
	where, spell := "on the hub or in the files", func(id fleet.ClusterID) string { return id.Name }
	if request.Hub == nil {
		where = "in the files"
	}
	if strings.Contains(target.Cluster, "/") {
		spell = fleet.ClusterID.String
	}
	return nil, fmt.Errorf("there is no cluster %q %s%s", target.Cluster, where, suggest(target.Cluster, all, spell))
}

func suggest[ID any](wrong string, known []ID, spell func(ID) string) string {
	names := make([]string, len(known))
	for i, id := range known {
		names[i] = spell(id)
	}
	if near := fleetview.Nearest(wrong, names); len(near) > 0 {
		return `; did you mean "` + strings.Join(near, `" or "`) + `"?`
	}
	return ""
}
