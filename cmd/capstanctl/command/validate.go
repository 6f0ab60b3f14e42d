package command

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/lint"
	"capstan.dev/capstan/pkg/printable"
)

type validateOptions struct {
	fileFlags
	output string
	strict bool
}

func newValidate() *cobra.Command {
	var options validateOptions
	cmd := &cobra.Command{
		Use:     "validate -f FILE|DIR|-",
		GroupID: previewGroup,
		Short:   "Check profiles and their content, with no cluster",
		Long: `Check profiles, promotions, clusters and sets, and the ConfigMaps and Secrets
that go with them: fields, selectors, templates, scripts, patches, cycles of
dependsOn, and what this release does not support.

Each problem is one line, with its file and line number. The exit code is 1 if
there is an error.`,
		Example: `  # Check a directory.
  capstanctl validate -f profiles/

  # Check what another tool generates.
  kustomize build hub/ | capstanctl validate -f -`,
		RunE: func(cmd *cobra.Command, _ []string) error { return options.run(cmd) },
	}
	options.addTo(cmd, `"default"`)
	cmd.Flags().StringVarP(&options.output, "output", "o", "text", "Output format: text or json")
	completeWith(cmd, "output", "text", jsonFormat)
	cmd.Flags().BoolVar(&options.strict, "strict", false, "Fail on warnings too")
	return cmd
}

func (o *validateOptions) run(cmd *cobra.Command) error {
	if len(o.paths) == 0 {
		return withHelpHint(cmd, errors.New("give a file or a directory with -f"))
	}
	if err := checkOutput(cmd, o.output, "text", "json"); err != nil {
		return err
	}
	files, err := lint.ReadFiles(o.paths, cmd.InOrStdin())
	if err != nil {
		return err
	}
	result, err := o.check(files, o.namespaceOr(""))
	if err != nil {
		return err
	}

	if o.output == "json" {
		if err := printData(cmd.OutOrStdout(), jsonFormat, append([]lint.Problem{}, result.Problems...)); err != nil {
			return err
		}
	} else {
		for _, problem := range result.Problems {
			fmt.Fprintln(cmd.OutOrStdout(), printable.Line(problem.String()))
		}
	}
	failures := len(result.Errors())
	cmd.PrintErrf("%s in %s: %s, %s\n", fleetview.Counted(len(result.Objects), "object"), fleetview.Counted(len(files), "file"),
		fleetview.Counted(failures, "error"), fleetview.Counted(len(result.Problems)-failures, "warning"))
	if failures > 0 || o.strict && len(result.Problems) > 0 {
		return exitCodeError(1)
	}
	return nil
}
