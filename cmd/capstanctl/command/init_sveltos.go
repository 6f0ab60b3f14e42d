package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capstan.dev/capstan/pkg/takeover"
	"capstan.dev/capstan/pkg/terminal"
)

const (
	dropFieldsFlag = "drop-unknown-fields"

	// maxCautioned bounds the objects that are named under a note which asks for no edit.
	maxCautioned = 10
)

// takeOver prepares a hub that Sveltos has run, and does nothing to any other.
func (o *initOptions) takeOver(ctx context.Context, cmd *cobra.Command, c client.Client) error {
	survey, err := takeover.Inspect(ctx, c)
	if err != nil {
		return err
	}
	printSurvey(cmd.ErrOrStderr(), survey)
	if err := o.refusal(survey); err != nil || len(survey.Kinds) == 0 {
		return err
	}
	if err := survey.CarryOut(ctx, c); err != nil {
		return fmt.Errorf("%w\nThe move is partly done. Leave Sveltos stopped, and run the same command again.", err)
	}
	cmd.PrintErrln("Took over from Sveltos: its CRDs are replaced, and its summaries and finalizers are gone.\n" +
		"Do not uninstall Sveltos with helm or with its manifest. That would delete the CRDs, and every profile with them.")
	return nil
}

// inspect says what takeOver would find, and fails if it would.
func (o *initOptions) inspect(ctx context.Context, cmd *cobra.Command, c client.Reader) error {
	survey, err := takeover.Inspect(ctx, c)
	if err != nil {
		return err
	}
	printSurvey(cmd.OutOrStdout(), survey)
	if err := o.refusal(survey); err != nil {
		return err
	}
	cmd.PrintErrln("Nothing stands in the way of installing Capstan. This was a dry run, so nothing was changed.")
	return nil
}

func (o *initOptions) refusal(survey *takeover.Survey) error {
	var reasons []string
	if len(survey.Controllers) > 0 {
		reasons = append(reasons, "Sveltos is running, and the two cannot share a hub. Scale these to zero, and wait until their pods are gone:\n  "+
			strings.Join(survey.Controllers, "\n  "))
	}
	if len(survey.Noted(takeover.Blocking)) > 0 {
		reasons = append(reasons, "Some objects must be mended first; they are listed above.")
	}
	if len(survey.Noted(takeover.Lossy)) > 0 && !o.dropUnknownFields {
		reasons = append(reasons, "Some objects have fields that Capstan does not know. Remove those, or give --"+dropFieldsFlag+".")
	}
	if len(reasons) == 0 {
		return nil
	}
	return errors.New("nothing was changed.\n" + strings.Join(reasons, "\n"))
}

func printSurvey(out io.Writer, survey *takeover.Survey) {
	if len(survey.Kinds) == 0 {
		return
	}
	page := terminal.NewPage(out)
	page.Say(0, terminal.Plain.Of(fmt.Sprintf("Found %d of Sveltos's CRDs.", len(survey.Kinds))))
	table := terminal.Table{Indent: 2, Columns: []terminal.Column{{}, {}, {Fit: terminal.Beneath}}}
	for _, kind := range survey.Kinds {
		if kind.Count() > 0 {
			table.Rows = append(table.Rows, terminal.Cells(kind.Name(), strconv.Itoa(kind.Count()), fateOf(kind)))
		}
	}
	page.Table(table)

	for _, section := range []struct {
		severity takeover.Severity
		title    string
	}{
		{takeover.Blocking, "To be mended first"},
		{takeover.Lossy, "Fields that would be dropped"},
		{takeover.Unsupported, "Left as they are until they are edited; their add-ons keep running"},
		{takeover.Caution, "Worth a look"},
	} {
		for i, note := range survey.Noted(section.severity) {
			if i == 0 {
				page.Heading(section.title + ":")
			}
			objects := note.Objects
			if note.Severity == takeover.Caution && len(objects) > maxCautioned {
				objects = append(objects[:maxCautioned:maxCautioned], fmt.Sprintf("and %d more", len(objects)-maxCautioned))
			}
			page.Say(2, terminal.Plain.Of(strings.Join(objects, "\n")))
			page.Say(4, terminal.Plain.Of(note.Message))
		}
	}
	_, _ = fmt.Fprintln(out, page) // The exit code says what matters even if this cannot be shown.
}

func fateOf(kind takeover.Kind) string {
	switch {
	case !kind.Implemented():
		return "kept, but Capstan does not act on this kind"
	case kind.Derived():
		return "deleted, and made anew by Capstan"
	default:
		return "kept"
	}
}
