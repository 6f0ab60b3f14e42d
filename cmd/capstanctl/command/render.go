package command

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"capstan.dev/capstan/pkg/lint"
	"capstan.dev/capstan/pkg/manifest"
	"capstan.dev/capstan/pkg/preview"
	"capstan.dev/capstan/pkg/printable"
)

type renderOptions struct {
	previewFlags
	target   preview.Target
	typeName string
	offline  bool
}

func newRender(hub *connection) *cobra.Command {
	var options renderOptions
	cmd := &cobra.Command{
		Use:     "render [-f FILE|DIR|-] --cluster NAME",
		GroupID: previewGroup,
		Short:   "Print the manifests that a cluster would get",
		Long: `Print the manifests that a cluster would get from all of its profiles, charts
included, with the files laid over what the hub has. Nothing is changed.

If the files hold the cluster itself, they are all that is read, and no hub is
needed. --offline=false, --kubeconfig or --context has the hub read too.

A feature that fails to render is left out, and the exit code is then 1.`,
		Example: `  # What would edge-1 get if these files were applied?
  capstanctl render -f profiles/ --cluster edge-1 -n fleet

  # The same with no hub, from a file that describes the cluster.
  capstanctl render -f profiles/ -f clusters/edge-1.yaml

  # One profile, as the hub has it.
  capstanctl render --cluster fleet/edge-1 --profile ingress`,
		RunE: func(cmd *cobra.Command, _ []string) error { return options.run(cmd, hub) },
	}
	options.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&options.target.Cluster, "cluster", "", "NAME or NAMESPACE/NAME of the cluster (default the only one in the files)")
	flags.StringVar(&options.typeName, "type", "", "Kind of cluster, where both have the name: sveltos or capi")
	flags.StringSliceVar(&options.target.Profiles, "profile", nil, "Render only the profiles of these names")
	flags.BoolVar(&options.target.ShowSecrets, "show-secrets", false, "Print the data of Secrets, and values that came from one")
	flags.BoolVar(&options.offline, "offline", false, "Read only the files (default if they hold the cluster)")
	return cmd
}

func (o *renderOptions) run(cmd *cobra.Command, hub *connection) error {
	var err error
	if o.target.Type, err = parseClusterType(o.typeName); err != nil {
		return err
	}
	files, err := lint.ReadFiles(o.paths, cmd.InOrStdin())
	if err != nil {
		return err
	}
	objects, err := o.objects(files, o.namespaceOr(""))
	if err != nil {
		return err
	}
	inFiles := slices.ContainsFunc(objects, func(object *unstructured.Unstructured) bool { return o.target.Names(preview.KeyOf(object)) })
	if o.target.Cluster == "" && !inFiles {
		return withHelpHint(cmd, errors.New("name a cluster with --cluster, or give its file with -f"))
	}
	if o.offline || inFiles && !cmd.Flags().Changed("offline") && hub.kubeconfig+hub.context == "" {
		hub = nil
	}

	request, err := o.request(cmd, hub)
	if err != nil && !inFiles && len(o.paths) > 0 {
		return fmt.Errorf("the files hold no cluster %q, so the hub is needed: %w", o.target.Cluster, err)
	}
	if err != nil {
		return err
	}
	// Only now is it known which namespace is the context's.
	if request.Objects, err = o.objects(files, request.Namespace); err != nil {
		return err
	}
	defer withWorkers(&request)()
	manifests, err := preview.Render(cmd.Context(), request, o.target)
	if err != nil {
		return err
	}
	if hub == nil && len(manifests.Failures) > 0 && !o.offline {
		manifests.Notes = append(manifests.Notes, "only the files were read; --offline=false reads the hub too")
	}
	return printManifests(cmd, manifests)
}

func printManifests(cmd *cobra.Command, manifests *preview.Manifests) error {
	var out bytes.Buffer
	for _, rendered := range manifests.Objects {
		text, err := manifest.ToYAML(rendered.Object.Object)
		if err == nil {
			text, err = printable.YAML(text)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", rendered.Source, err)
		}
		fmt.Fprintf(&out, "---\n# %s\n%s", printable.Line(rendered.Profile+": "+rendered.Source), text)
	}
	if _, err := out.WriteTo(cmd.OutOrStdout()); err != nil {
		return err
	}
	for _, note := range manifests.Notes {
		cmd.PrintErrln("Note: " + printable.Line(note))
	}
	if len(manifests.Failures) > 0 {
		return errors.New(strings.Join(manifests.Failures, "\nError: "))
	}
	if len(manifests.Objects) == 0 {
		cmd.PrintErrf("Cluster %s would get nothing.\n", manifests.Cluster)
	}
	return nil
}
