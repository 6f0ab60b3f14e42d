package command

import (
	"encoding/json"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"capstan.dev/capstan/pkg/version"
)

type build struct {
	Version   string `json:"version"`
	GoVersion string `json:"goVersion"`
	Platform  string `json:"platform"`
}

func newVersion() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the version of capstanctl",
		GroupID: otherGroup,
		Example: "  capstanctl version -o short",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			text, err := build{version.String(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}.format(output)
			if err != nil {
				return err
			}
			_, err = cmd.OutOrStdout().Write(text)
			return err
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "Format: short, json or yaml")
	return cmd
}

func (b build) format(output string) ([]byte, error) {
	switch output {
	case "":
		return fmt.Appendf(nil, "capstanctl version %s (%s, %s)\n", b.Version, b.GoVersion, b.Platform), nil
	case "short":
		return fmt.Appendln(nil, b.Version), nil
	case "json":
		text, err := json.MarshalIndent(b, "", "  ")
		return append(text, '\n'), err
	case "yaml":
		return yaml.Marshal(b)
	}
	return nil, fmt.Errorf("unknown output format %q; use short, json or yaml", output)
}
