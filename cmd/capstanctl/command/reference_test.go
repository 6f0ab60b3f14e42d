package command

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"

	"capstan.dev/capstan/test/snapshot"
)

func TestReference(t *testing.T) {
	root := newRoot(&connection{})
	var contents, sections strings.Builder
	for _, group := range root.Groups() {
		var links []string
		for _, top := range root.Commands() {
			eachCommand(top, func(cmd *cobra.Command) {
				if top.GroupID != group.ID || cmd.HasSubCommands() {
					return
				}
				name := strings.TrimPrefix(cmd.CommandPath(), ownName+" ")
				links = append(links, fmt.Sprintf("[`%s`](#%s)", name, strings.ReplaceAll(name, " ", "-")))
				sections.WriteString(section(name, cmd))
			})
		}
		fmt.Fprintf(&contents, "| %s | %s |\n", strings.TrimSuffix(group.Title, " Commands:"), strings.Join(links, ", "))
	}
	snapshot.Match(t, "../../../docs/cli-reference.md", fmt.Sprintf(`# capstanctl reference

<!-- Generated from the commands' help by "go generate ./cmd/capstanctl/command". Do not edit. -->

[capstanctl](cli.md) says how the commands fit together.

| Group | Commands |
|---|---|
%s
Every command takes these flags:

%s%s`, &contents, fenced("text", root.PersistentFlags().FlagUsagesWrapped(referenceWidth)), &sections))
}

const referenceWidth = 110

func section(name string, cmd *cobra.Command) string {
	description := cmd.Long
	if description == "" {
		description = cmd.Short + "."
	}
	usage := cmd.UseLine()
	if flags := cmd.LocalFlags().FlagUsagesWrapped(referenceWidth); flags != "" {
		usage += "\n\n" + flags
	}
	return fmt.Sprintf("\n## %s\n\n%s\n\n%s\n%s", name, description, fenced("text", usage), fenced("sh", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n")))
}

func fenced(language, text string) string {
	return "```" + language + "\n" + strings.Trim(text, "\n") + "\n```\n"
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	g := NewWithT(t)
	eachCommand(newRoot(&connection{}), func(cmd *cobra.Command) {
		examples := firstCommand.FindAllString(cmd.Example, -1)
		g.Expect(examples).NotTo(BeEmpty(), cmd.CommandPath())
		for _, example := range examples {
			words, _, _ := strings.Cut(example, " > ")
			meant, arguments, err := newRoot(&connection{}).Find(strings.Fields(words)[1:])
			g.Expect(err).NotTo(HaveOccurred(), example)
			g.Expect(meant.HasSubCommands()).To(BeFalse(), example)
			g.Expect(meant.ParseFlags(arguments)).To(Succeed(), example)
		}
	})
}
