package main

import (
	_ "embed"
	"os"
	"text/template"

	"capstan.dev/capstan/test/sandbox"
)

//go:embed invitation.txt
var invitation string

// invite prints where the clusters are and what to try on them.
func invite(box *sandbox.Sandbox, fleet *sandbox.Fleet) error {
	text, err := template.New("invitation").Option("missingkey=error").Parse(invitation)
	if err != nil {
		return err
	}
	root, err := sandbox.RepositoryRoot()
	if err != nil {
		return err
	}
	paths := map[string]string{"root": root, "sandbox": box.Dir, fleet.Hub.Name: fleet.Hub.Kubeconfig}
	for _, spoke := range fleet.Spokes {
		paths[spoke.Name] = spoke.Kubeconfig
	}
	announce("Your turn")
	return text.Execute(os.Stdout, paths)
}
