package command

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"capstan.dev/capstan/pkg/doctor"
	"capstan.dev/capstan/pkg/version"
)

type doctorOptions struct {
	output     output
	strict     bool
	stuckAfter time.Duration
}

func newDoctor(hub *connection) *cobra.Command {
	var options doctorOptions
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Check the installation, and say how to mend it",
		GroupID: troubleshootingGroup,
		Long: `Check the CRDs, the hub and its rights, the URL and CA that agents are given,
the versions of all programs, the agents' connections and the removals under
way. Each finding says what to do. Nothing is changed.

The exit code is 3 if a check has failed, and 0 if there are only warnings.`,
		Example: `  # Check the hub of the current context.
  capstanctl doctor

  # In a script, for which a warning is a failure too.
  capstanctl doctor --strict -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return options.run(cmd, hub) },
	}
	options.output.addTo(cmd)
	cmd.Flags().BoolVar(&options.strict, "strict", false, "Exit with 3 for a warning too")
	cmd.Flags().DurationVar(&options.stuckAfter, "stuck-after", 10*time.Minute, "Time after which a removal counts as stuck")
	return cmd
}

func (o *doctorOptions) run(cmd *cobra.Command, hub *connection) error {
	if o.stuckAfter < 0 {
		return withHelpHint(cmd, errors.New("--stuck-after must not be negative"))
	}
	c, err := hub.connect(cmd)
	if err != nil {
		return err
	}
	report, err := reading(cmd, func() (doctor.Report, error) {
		return doctor.Examine(cmd.Context(), c, doctor.Options{Version: version.String(), Now: time.Now(), StuckAfter: o.stuckAfter})
	})
	if err != nil {
		return err
	}
	if err := printView(cmd, o.output, report, report.Write); err != nil {
		return err
	}
	if report.Status == doctor.Failed || o.strict && report.Status == doctor.Warning {
		return errTrouble
	}
	return nil
}
