package command

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"

	"capstan.dev/capstan/pkg/printable"
	"capstan.dev/capstan/pkg/terminal"
)

const (
	wideFormat = "wide"
	nameFormat = "name"
	jsonFormat = "json"
	yamlFormat = "yaml"
)

// output is the flag -o of a command that prints a view. Without it, the view is laid out for people.
type output struct {
	format string

	// own are the formats that the command prints itself.
	own []string
}

// addTo adds the flag, and has it checked before the command runs.
func (o *output) addTo(cmd *cobra.Command, own ...string) {
	o.own = own
	formats := slices.Concat(own, []string{jsonFormat, yamlFormat})
	all := strings.Join(formats, ", ") + ", jsonpath=TEMPLATE or go-template=TEMPLATE"
	cmd.Flags().StringVarP(&o.format, "output", "o", "", "Output format: "+all)
	completeWith(cmd, "output", formats...)
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if !o.isData() {
			return nil
		}
		_, err := dataPrinter(o.format)
		if genericclioptions.IsNoCompatiblePrinterError(err) {
			return withHelpHint(cmd, fmt.Errorf("unknown output format %q; use %s", o.format, all))
		}
		return err
	}
}

// isData reports whether the format is one for programs, which printData knows.
func (o *output) isData() bool { return o.format != "" && !slices.Contains(o.own, o.format) }

// printView prints a view as data if -o asks for that, and otherwise as write lays it out.
func printView[T any](cmd *cobra.Command, o output, view T, write func(*terminal.Page)) error {
	if o.isData() {
		return printData(cmd.OutOrStdout(), o.format, view)
	}
	return printPage(cmd, write)
}

func printPage(cmd *cobra.Command, write func(*terminal.Page)) error {
	page := newPage(cmd)
	write(page)
	return page.Print(cmd.OutOrStdout())
}

// newPage returns a page for standard output.
func newPage(cmd *cobra.Command) *terminal.Page {
	page := terminal.NewPage(cmd.OutOrStdout())
	page.Rewrite = func(command string) string { return asTyped(cmd, command) }
	return page
}

// printData prints a value's JSON in a format of kubectl's.
func printData[T any](out io.Writer, format string, value T) error {
	printer, err := dataPrinter(format)
	if err != nil {
		return err
	}
	var encoded, printed bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	if err := printer.PrintObj(&runtime.Unknown{Raw: bytes.TrimSpace(encoded.Bytes())}, &printed); err != nil {
		return err
	}
	text := printed.Bytes()
	if format == yamlFormat {
		if text, err = printable.YAML(text); err != nil {
			return err
		}
	}
	_, err = printable.Writer(out).Write(text)
	return err
}

func dataPrinter(format string) (printers.ResourcePrinter, error) {
	switch format {
	case jsonFormat:
		return &printers.JSONPrinter{}, nil
	case yamlFormat:
		return &printers.YAMLPrinter{}, nil
	}
	return genericclioptions.NewKubeTemplatePrintFlags().ToPrinter(format)
}

// spin shows on a terminal that a command is busy, until stop is called.
func spin(cmd *cobra.Command, activity string) (stop func()) {
	if progress, ok := cmd.ErrOrStderr().(*terminal.Progress); ok {
		return progress.Spin(activity)
	}
	return func() {}
}

const readingHub = "Reading the hub"

// reading runs a read of the hub, with a spinner if it takes long.
func reading[T any](cmd *cobra.Command, read func() (T, error)) (T, error) {
	defer spin(cmd, readingHub)()
	return read()
}
