package command

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"capstan.dev/capstan/pkg/lint"
	"capstan.dev/capstan/pkg/preview"
	"capstan.dev/capstan/pkg/preview/report"
)

type planOptions struct {
	previewFlags
	deleted, base  []string
	output         string
	full, exitCode bool
}

func newPlan(hub *connection) *cobra.Command {
	var options planOptions
	cmd := &cobra.Command{
		Use:     "plan -f FILE|DIR|-",
		GroupID: previewGroup,
		Short:   "Show what applying files to the hub would do to each cluster",
		Long: `Compare files with the hub, and show which clusters would gain, change or lose
what, where rendering would fail, what would conflict, and what would be held.
Clusters with the same diff are shown as one group. Secrets are masked.

The files may hold profiles, promotions, sets, clusters, and the ConfigMaps,
Secrets and other objects that profiles read. Nothing is changed, and the right
to read is all that is needed.

With --exit-code, the exit code is 0 if no cluster is affected, 2 if some are,
and 3 if something would fail or conflict. 1 means that no plan could be made.`,
		Example: `  # What would this edit do?
  capstanctl plan -f profiles/ingress.yaml

  # A comment for a pull request, which may also have deleted files.
  capstanctl plan -f profiles/ --base ../main/profiles/ -o markdown

  # What would deleting a profile do?
  capstanctl plan --delete clusterprofile/ingress`,
		RunE: func(cmd *cobra.Command, _ []string) error { return options.run(cmd, hub) },
	}
	options.addTo(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&options.deleted, "delete", nil, "Plan the deletion of KIND/NAME or KIND/NAMESPACE/NAME")
	flags.StringArrayVar(&options.base, "base", nil, "The files before the change; what only they hold is planned as deleted")
	flags.StringVarP(&options.output, "output", "o", "text", "Output format: text, json or markdown")
	completeWith(cmd, "output", "text", jsonFormat, "markdown")
	flags.BoolVar(&options.full, "full", false, "Show every cluster, group and line, however long that gets")
	flags.BoolVar(&options.exitCode, "exit-code", false, "Exit with 2 if a cluster would change, and 3 if one would fail or conflict")
	return cmd
}

func (o *planOptions) run(cmd *cobra.Command, hub *connection) error {
	if len(o.paths)+len(o.deleted)+len(o.base) == 0 {
		return withHelpHint(cmd, errors.New("give a file or a directory with -f, or an object with --delete"))
	}
	if err := checkOutput(cmd, o.output, "text", "json", "markdown"); err != nil {
		return err
	}
	files, err := lint.ReadFiles(o.paths, cmd.InOrStdin())
	if err != nil {
		return err
	}
	request, err := o.request(cmd, hub)
	if err != nil {
		return err
	}
	if request.Objects, err = o.objects(files, request.Namespace); err != nil {
		return err
	}
	if request.Deleted, err = o.deletions(cmd, request); err != nil {
		return err
	}
	defer withWorkers(&request)()
	plan, err := preview.NewPlan(cmd.Context(), request)
	if err != nil {
		return err
	}

	out, page := cmd.OutOrStdout(), newPage(cmd)
	switch layout := (report.Options{Full: o.full, Width: page.Width, Color: page.Color}); o.output {
	case "json":
		err = printData(out, jsonFormat, plan)
	case "markdown":
		err = report.Markdown(out, plan, layout)
	default:
		err = report.Text(out, plan, layout)
	}
	switch {
	case err != nil || !o.exitCode:
		return err
	case plan.HasTrouble():
		return errTrouble
	case plan.HasChanges():
		return errChanges
	}
	return nil
}

func (o *planOptions) deletions(cmd *cobra.Command, request preview.Request) (keys []preview.Key, _ error) {
	for _, argument := range o.deleted {
		key, err := preview.FindKey(cmd.Context(), request.Hub, argument, request.Namespace)
		if err != nil {
			return nil, fmt.Errorf("--delete %s: %w", argument, err)
		}
		for _, object := range request.Objects {
			if preview.KeyOf(object) == key {
				return nil, fmt.Errorf("--delete %s: it is also in the files", argument)
			}
		}
		keys = append(keys, key)
	}

	if slices.Contains(o.base, "-") && slices.Contains(o.paths, "-") {
		return nil, errors.New("only one of -f and --base can read standard input")
	}
	files, err := lint.ReadFiles(o.base, cmd.InOrStdin())
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	// Mistakes in the base do not matter: the change may be there to mend them.
	base, err := lint.Check(files, request.Namespace)
	if err != nil {
		return nil, err
	}
	for _, object := range base.Objects {
		keys = append(keys, preview.KeyOf(object))
	}
	return keys, nil
}
