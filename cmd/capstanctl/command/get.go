package command

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/printers"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/fleetview/addons"
	"capstan.dev/capstan/pkg/terminal"
)

type getOptions struct {
	scopeFlags
	output output
}

func newGet(hub *connection) *cobra.Command {
	return newVerb("get", "List clusters, profiles or add-ons", inspectionGroup, newGetClusters(hub), newGetProfiles(hub), newGetAddOns(hub))
}

// addTo has the command list its scope by calling run.
func (o *getOptions) addTo(cmd *cobra.Command, hub *connection, selected string, run func(*cobra.Command, fleetview.Scope, []string) error) {
	o.scopeFlags.addTo(cmd, selected)
	o.output.addTo(cmd, wideFormat, nameFormat)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		scope, err := o.scope(cmd, hub)
		if err != nil {
			return err
		}
		return run(cmd, scope, names)
	}
}

func (o *getOptions) layout() fleetview.Layout {
	return fleetview.Layout{Wide: o.output.format == wideFormat, Now: time.Now()}
}

func newGetClusters(hub *connection) *cobra.Command {
	var options getOptions
	var withProfiles bool
	cmd := &cobra.Command{
		Use:     "clusters [NAME...]",
		Aliases: []string{"cluster"},
		Short:   "List clusters, and whether their agents are connected",
		Example: `  capstanctl get clusters -A

  # Production, with labels, and how many profiles are ready on each cluster.
  capstanctl get clusters -n fleet -l env=prod -o wide --show-profiles`,
		ValidArgsFunction: hub.completeClusters,
	}
	cmd.Flags().BoolVar(&withProfiles, "show-profiles", false, "Count each cluster's profiles, which is slow for thousands")
	options.addTo(cmd, hub, "clusters", func(cmd *cobra.Command, scope fleetview.Scope, names []string) error {
		list, err := reading(cmd, func() (fleetview.ClusterList, error) {
			clusters, err := scope.Clusters(cmd.Context(), time.Now())
			if err == nil {
				clusters, err = named("cluster", clusters, names, namesOfCluster)
			}
			list := fleetview.NewClusterList(clusters)
			if err != nil || !withProfiles {
				return list, err
			}
			return list, list.CountProfiles(cmd.Context(), scope)
		})
		switch {
		case err != nil:
			return err
		case options.output.format == nameFormat:
			return printNames(cmd, list.Items, func(row fleetview.ClusterRow) (schema.GroupVersionKind, string) {
				reference := row.ID().Reference()
				return reference.GroupVersionKind(), row.Name
			})
		case len(list.Items) == 0 && !options.output.isData():
			noneFound(cmd, "clusters", scope)
			return nil
		}
		return printView(cmd, options.output, list, func(page *terminal.Page) { list.Write(page, options.layout(), options.all) })
	})
	return cmd
}

func newGetProfiles(hub *connection) *cobra.Command {
	var options getOptions
	cmd := &cobra.Command{
		Use:     "profiles [NAME...]",
		Aliases: []string{"profile"},
		Short:   "List profiles, and on how many clusters they are ready",
		Long: `List the ClusterProfiles, and the Profiles of a namespace. A ClusterProfile's
counts are always those of the whole fleet.`,
		Example: `  capstanctl get profiles -A

  # With revisions, selectors and causes.
  capstanctl get profiles ingress cni -o wide`,
		ValidArgsFunction: hub.completeProfiles,
	}
	options.addTo(cmd, hub, "profiles", func(cmd *cobra.Command, scope fleetview.Scope, names []string) error {
		profiles, err := reading(cmd, func() ([]configv1.AnyProfile, error) { return scope.Profiles(cmd.Context()) })
		if err == nil {
			profiles, err = named("profile", profiles, names, func(profile configv1.AnyProfile) []string { return []string{profile.GetName()} })
		}
		list := fleetview.NewProfileList(profiles)
		switch {
		case err != nil:
			return err
		case options.output.format == nameFormat:
			return printNames(cmd, list.Items, func(row fleetview.ProfileRow) (schema.GroupVersionKind, string) {
				return configv1.GroupVersion.WithKind(row.Kind), row.Name
			})
		case len(list.Items) == 0 && !options.output.isData():
			noneFound(cmd, "profiles", scope)
			return nil
		}
		return printView(cmd, options.output, list, func(page *terminal.Page) { list.Write(page, options.layout()) })
	})
	return cmd
}

func newGetAddOns(hub *connection) *cobra.Command {
	var options getOptions
	cmd := &cobra.Command{
		Use:     "addons [NAME...]",
		Aliases: []string{"addon"},
		Short:   "List add-ons, and which versions run where",
		Long: `List the Helm releases that clusters run, with a row for each version. One that
is older than the newest is marked as behind, and its clusters are named.
Manifests and kustomizations have no version, and are listed by profile.

NAME is a release's, a chart's or, for manifests, a profile's.`,
		Example: `  # Which clusters are behind?
  capstanctl get addons -A

  # Every production cluster that runs one chart.
  capstanctl get addons ingress-nginx -A -l env=prod -o wide`,
	}
	options.addTo(cmd, hub, "clusters", func(cmd *cobra.Command, scope fleetview.Scope, names []string) error {
		list, err := reading(cmd, func() (addons.List, error) {
			var census addons.Census
			clusters, err := scope.Clusters(cmd.Context(), time.Now())
			if err == nil {
				err = addons.EachHolding(cmd.Context(), scope, clusters, census.Add)
			}
			return census.List(), err
		})
		if err == nil {
			list.Items, err = named("add-on", list.Items, names, addons.AddOn.Names)
		}
		switch {
		case err != nil:
			return err
		case len(list.Items) == 0 && !options.output.isData():
			noneFound(cmd, "add-ons", scope)
			return nil
		}
		return printView(cmd, options.output, list, func(page *terminal.Page) {
			if options.output.format != nameFormat {
				list.Write(page, options.layout().Wide)
				return
			}
			for _, addOn := range list.Items {
				page.Line(0, terminal.Plain.Of(strings.ToLower(string(addOn.Type))+"/"+addOn.Name))
			}
		})
	})
	return cmd
}

// named keeps the items that have one of some names, or all if there are none. A name that none has is an error.
func named[T any](noun string, items []T, wanted []string, namesOfItem func(T) []string) ([]T, error) {
	if len(wanted) == 0 {
		return items, nil
	}
	var known []string
	for _, item := range items {
		known = append(known, namesOfItem(item)...)
	}
	for _, name := range wanted {
		if slices.Contains(known, name) {
			continue
		}
		if near := fleetview.Nearest(name, slices.DeleteFunc(known, isEmpty)); len(near) > 0 {
			return nil, fmt.Errorf("found no %s %q; did you mean %q?", noun, name, near[0])
		}
		return nil, fmt.Errorf("found no %s %q; check its namespace, or leave the name out to list them", noun, name)
	}
	return slices.DeleteFunc(items, func(item T) bool {
		return !slices.ContainsFunc(namesOfItem(item), func(name string) bool { return slices.Contains(wanted, name) })
	}), nil
}

// printNames prints objects as kubectl takes them.
func printNames[T any](cmd *cobra.Command, rows []T, identify func(T) (schema.GroupVersionKind, string)) error {
	for _, row := range rows {
		kind, name := identify(row)
		object := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name}}
		object.SetGroupVersionKind(kind)
		if err := new(printers.NamePrinter).PrintObj(object, cmd.OutOrStdout()); err != nil {
			return err
		}
	}
	return nil
}
