package uninstall

import (
	"fmt"

	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/terminal"
)

// Write says what goes and what stays.
func (p *Plan) Write(page *terminal.Page) {
	section := func(title string, tone terminal.Tone, items []string) {
		if len(items) > 0 {
			page.Heading(title)
		}
		for _, item := range items {
			page.Item(2, terminal.Faint.Of("- "), tone.Of(item))
		}
	}
	section("Goes", terminal.Warning, p.losses())
	section("Stays", terminal.Plain, p.remains())
}

func (p *Plan) fleet() string {
	return fmt.Sprintf("every profile (%d) and every cluster's registration (%d)", p.Profiles, p.Clusters)
}

func (p *Plan) losses() (items []string) {
	if p.Withdraw {
		items = append(items, fmt.Sprintf("The ADD-ONS of every cluster (%d), as if no profile selected it", p.Clusters))
	}
	items = append(items, namesOf(p.Program)...)
	if len(p.Rights) > 0 {
		items = append(items, fmt.Sprintf("Capstan's ServiceAccounts, roles, bindings and API priorities (%d)", len(p.Rights)))
	}
	if len(p.finalized) > 0 {
		items = append(items, "The hub's finalizers")
	}
	if len(p.Mailboxes) > 0 {
		items = append(items, fmt.Sprintf("Every mailbox (%d), and so the agents' credentials", len(p.Mailboxes)))
	}
	if len(p.Kinds) > 0 {
		items = append(items, fmt.Sprintf("The CRDs (%d), with %s", len(p.Kinds), p.fleet()))
	}
	for _, namespace := range namesOf(p.Spaces) {
		items = append(items, namespace+", with all that is in it")
	}
	return items
}

func (p *Plan) remains() (items []string) {
	if !p.Withdraw {
		items = append(items, "The add-ons. Agents keep them in repair; in agentless clusters and on the hub nothing does")
	}
	if !p.Withdraw && p.Removing > 0 {
		items = append(items, fmt.Sprintf("Withdrawals that were ordered before (%d), which agents may still carry out", p.Removing))
	}
	items = append(items, "The agents")
	if !p.CRDs {
		items = append(items, "The CRDs, with "+p.fleet())
	}
	if !p.Namespaces {
		items = append(items, "The hub's namespaces, with its settings and the profiles' history")
	}
	return append(items, p.Spared...)
}

func namesOf(parts []install.Part) (names []string) {
	for _, part := range parts {
		names = append(names, part.String())
	}
	return names
}
