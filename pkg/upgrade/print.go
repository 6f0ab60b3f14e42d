package upgrade

import (
	"cmp"
	"fmt"

	"capstan.dev/capstan/pkg/terminal"
)

// Write lays the plan out for people.
func (p Plan) Write(page *terminal.Page) {
	image := cmp.Or(p.To.Image, "none")
	if p.NeedsImage {
		image = "to be given"
	}
	page.Table(terminal.Table{Columns: terminal.Columns("HUB", "VERSION", "IMAGE"), Rows: []terminal.Row{
		terminal.Cells("now", cmp.Or(p.From.Version, "unknown"), cmp.Or(p.From.Image, "none")),
		terminal.Cells("next", p.To.Version, image),
	}})
	list := func(title string, tone terminal.Tone, items []string) {
		if len(items) > 0 {
			page.Heading(title)
		}
		for _, item := range items {
			page.Hang(2, 4, tone.Of(item))
		}
	}
	if list("In the way", terminal.Bad, p.Obstacles); len(p.Obstacles) > 0 {
		return
	}
	list("To create", terminal.Plain, p.Create)
	list("To update", terminal.Plain, p.Update)
	list("Agents", terminal.Plain, p.Agents.fates())

	if page.Blank(); p.UpToDate {
		page.Say(0, terminal.Good.Of("The hub is up to date."))
		return
	}
	page.Say(0, terminal.Plain.Of("No add-on is redeployed. To go ahead:"))
	page.Command(2, p.command())
}

func (a Agents) fates() (fates []string) {
	add := func(count int, fate string) {
		if count > 0 {
			fates = append(fates, fmt.Sprintf("%d %s", count, fate))
		}
	}
	add(a.Updated, "to be updated in turn, once the hub works")
	add(a.Waiting, "to be updated when connected and not paused")
	add(a.Pinned, "pinned to another image by an AgentConfig")
	return fates
}

func (p Plan) command() string {
	const apply = "capstanctl upgrade apply"
	switch {
	case p.NeedsImage:
		return apply + " --image IMAGE"
	case p.To.Image != p.From.Image:
		return apply + " --image " + p.To.Image
	default:
		return apply
	}
}
