package command

import (
	"reflect"
	"time"

	"github.com/spf13/cobra"

	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/terminal"
)

const (
	watchInterval = time.Second

	// A watch rests this many times as long as its last read took, so that it is no burden on a large hub.
	watchRestFactor = 4
)

type statusOptions struct {
	namespace             string
	watch, full, exitCode bool
	output                output
}

func newStatus(hub *connection) *cobra.Command {
	var options statusOptions
	cmd := &cobra.Command{
		Use:     "status",
		GroupID: inspectionGroup,
		Short:   "Show the fleet on one screen",
		Long: `Show the fleet on one screen: failures grouped by cause, clusters that are not
ready, rollouts under way, and what waits for a person. Each comes with the
command that says more.

Without -n it covers the whole fleet or, if you may not read that, the
context's namespace.

With --exit-code, the exit code is 0 if the fleet is settled, 2 while a rollout
is under way, and 3 if something has failed, is not ready or is held.`,
		Example: `  # Is anything wrong?
  capstanctl status

  # Keep looking, until Ctrl-C.
  capstanctl status --watch

  # One namespace, for a script.
  capstanctl status -n team-a -o json --exit-code`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return options.run(cmd, hub) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&options.namespace, "namespace", "n", "", "Only the clusters of this namespace (default all)")
	flags.BoolP("all-namespaces", "A", false, "Cover all namespaces, as is the default")
	flags.BoolVarP(&options.watch, "watch", "w", false, "Keep the screen up to date; in a pipe, print it at each change")
	flags.BoolVar(&options.full, "full", false, "Cut no list and no message short")
	flags.BoolVar(&options.exitCode, "exit-code", false, "Exit with 2 during a rollout, and 3 if something is wrong")
	options.output.addTo(cmd)
	cmd.MarkFlagsMutuallyExclusive("watch", "exit-code")
	cmd.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
	return cmd
}

func (o *statusOptions) run(cmd *cobra.Command, hub *connection) error {
	scope, err := hub.scope(cmd)
	if err != nil {
		return err
	}
	read := func(scope fleetview.Scope) (fleetview.Status, error) {
		now := time.Now()
		fleet, err := scope.Fleet(cmd.Context(), now)
		return fleet.Status(now), err
	}
	scope.Namespace = o.namespace
	status, err := readWidest(cmd, hub, &scope, read)
	if err != nil {
		return err
	}
	if o.watch {
		return o.follow(cmd, hub, status, func() (fleetview.Status, error) { return read(scope) })
	}

	switch err := printView(cmd, o.output, status, func(page *terminal.Page) { status.Write(page, o.full) }); {
	case err != nil || !o.exitCode:
		return err
	case status.State == fleetview.Troubled:
		return errTrouble
	case status.State == fleetview.Changing:
		return errChanges
	}
	return nil
}

// follow outlasts a hub that cannot be read for a while, which is when people watch. Ctrl-C is its normal end.
func (o *statusOptions) follow(cmd *cobra.Command, hub *connection, status fleetview.Status, read func() (fleetview.Status, error)) error {
	screen := terminal.NewLive(cmd.OutOrStdout())
	view := watchedView{status: status, readAt: time.Now(), changed: true}
	for rest := watchInterval; ; {
		if err := o.draw(cmd, screen, view); err != nil {
			return err
		}
		select {
		case <-cmd.Context().Done():
			return nil
		case <-time.After(rest):
		}

		began := time.Now()
		next, err := read()
		switch {
		case cmd.Context().Err() != nil:
			return nil
		case isRefusal(err):
			return err
		case err != nil:
			trouble := hub.explain(cmd, err)
			view.changed, view.newTrouble, view.trouble = false, trouble != view.trouble, trouble
		default:
			view = watchedView{status: next, readAt: began, changed: !reflect.DeepEqual(next, view.status)}
			rest = max(watchInterval, watchRestFactor*time.Since(began))
		}
	}
}

// watchedView is the last status that was read, and why there is no later one.
type watchedView struct {
	status              fleetview.Status
	readAt              time.Time
	trouble             string
	changed, newTrouble bool
}

func (o *statusOptions) draw(cmd *cobra.Command, screen *terminal.Live, view watchedView) error {
	if inPlace := screen.InPlace() && !o.output.isData(); !inPlace {
		if view.newTrouble {
			cmd.PrintErrln("Warning: " + view.trouble)
		}
		if !view.changed {
			return nil
		}
	}
	if o.output.format == yamlFormat {
		cmd.Println("---")
	}
	if o.output.isData() {
		return printData(cmd.OutOrStdout(), o.output.format, view.status)
	}
	page := newPage(cmd)
	page.Say(0, terminal.Faint.Of("As of "+view.readAt.Format(time.TimeOnly)))
	if view.trouble != "" {
		page.Item(0, terminal.Bad.Of("✗ "), terminal.Plain.Of(view.trouble))
	}
	view.status.Write(page, o.full)
	return screen.Show(page)
}
