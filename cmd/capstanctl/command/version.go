package command

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"capstan.dev/capstan/pkg/terminal"
	"capstan.dev/capstan/pkg/version"
)

const shortFormat = "short"

type build struct {
	Version   string `json:"version"`
	GoVersion string `json:"goVersion"`
	Platform  string `json:"platform"`
}

func newVersion() *cobra.Command {
	var output output
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the version of capstanctl",
		GroupID: otherGroup,
		Example: "  capstanctl version -o short",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			b := build{version.String(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			return printView(cmd, output, b, func(page *terminal.Page) {
				if output.format == shortFormat {
					page.Line(0, terminal.Plain.Of(b.Version))
				} else {
					page.Line(0, terminal.Plain.Of(fmt.Sprintf("capstanctl version %s (%s, %s)", b.Version, b.GoVersion, b.Platform)))
				}
			})
		},
	}
	output.addTo(cmd, shortFormat)
	return cmd
}
