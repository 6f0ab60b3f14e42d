package command

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

const (
	ownName    = "capstanctl"
	pluginName = "kubectl capstan"

	// kubectl runs a program of the first name for "kubectl capstan", and one of the second to complete its arguments.
	pluginProgram     = "kubectl-capstan"
	completionProgram = "kubectl_complete-capstan"
)

// adoptProgram makes the commands fit the name that the program was run by, and returns the arguments that this name implies.
func adoptProgram(root *cobra.Command, program string) []string {
	implied := []string{} // Given nil, cobra would read the process's own arguments.
	switch strings.TrimSuffix(filepath.Base(program), ".exe") {
	case completionProgram:
		implied = []string{cobra.ShellCompRequestCmd}
	case pluginProgram:
	default:
		return implied
	}
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: pluginName}
	// kubectl's own script completes its plugins.
	root.CompletionOptions.DisableDefaultCmd = true
	eachCommand(root, func(cmd *cobra.Command) { cmd.Long, cmd.Example = renamed(root, cmd.Long), renamed(root, cmd.Example) })
	return implied
}

// renamed calls the program, in a text that mentions its commands, what the user calls it.
func renamed(root *cobra.Command, text string) string {
	return strings.ReplaceAll(text, ownName+" ", root.DisplayName()+" ")
}

var needsQuotes = regexp.MustCompile(`[^\w@%+=:,./-]`)

// asTyped makes a suggested command reach the hub that this one reached, lest it be pasted into another.
func asTyped(cmd *cobra.Command, command string) string {
	for _, flag := range []struct{ given, passed string }{{"kubeconfig", "kubeconfig"}, {"context", "context"}, {"kubeconfig-context", "context"}} {
		given := cmd.Flag(flag.given)
		if given == nil || !given.Changed {
			continue
		}
		value := given.Value.String()
		if needsQuotes.MatchString(value) {
			value = strconv.Quote(value)
		}
		command += " --" + flag.passed + " " + value
	}
	return renamed(cmd.Root(), command)
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		eachCommand(child, visit)
	}
}
