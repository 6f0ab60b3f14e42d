package chaos

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"capstan.dev/capstan/test/chaos/checker"
)

// The twins select by colour, so never the same cluster, and list the same
// items, so that a change of colour is a handover. The others select by zone.
var (
	twins        = []string{"blue", "green"}
	profileNames = append([]string{"base", "extra"}, twins...)
	zones        = []string{"north", "south", "west"}

	// These move between profiles, and the objects between features too.
	movableObjects  = []string{"config-1", "config-2", "config-3", "config-4", "widget-1", "widget-2", "widget-3"}
	movableReleases = []string{"cni", "csi", "dns"}
)

// twinItem is what both twins list in a feature.
func twinItem(feature checker.Feature) string { return "twin-" + strings.ToLower(string(feature)) }

// edit is a write, with what the checker need not know of it.
type edit struct {
	checker.Edit
	at  time.Duration
	why string

	// tier and repairsDrift are of a profile.
	tier         int32
	repairsDrift bool
	// absent has a broken source deleted, and not spoilt.
	absent bool
}

func (e edit) String() string {
	switch {
	case e.Profile != nil:
		return fmt.Sprintf("#%d %s: profile %+v, tier %d, drift repair %t", e.Number, e.why, *e.Profile, e.tier, e.repairsDrift)
	case e.Source != nil:
		return fmt.Sprintf("#%d %s: source %+v, absent %t", e.Number, e.why, *e.Source, e.absent)
	default:
		return fmt.Sprintf("#%d %s: cluster %+v", e.Number, e.why, *e.Cluster)
	}
}

// home is a feature of a profile, where items are listed.
type home struct {
	profile string
	feature checker.Feature
}

// sequel is the second half of a deed, such as mending what was broken.
type sequel struct {
	at  time.Duration
	act func()
}

// author makes up what a user does.
type author struct {
	random *rand.Rand
	now    time.Duration

	profiles map[string]checker.Profile
	sources  map[home]checker.Source
	labels   map[string]map[string]string
	homes    map[string]home

	// busy holds what a sequel is due for.
	busy    map[string]bool
	sequels []sequel

	count   int
	written []edit
}

func newAuthor(seed uint64) *author {
	return &author{
		random: rand.New(rand.NewPCG(seed, 0)), profiles: map[string]checker.Profile{}, sources: map[home]checker.Source{},
		labels: map[string]map[string]string{}, homes: map[string]home{}, busy: map[string]bool{},
	}
}

func (a *author) write(why string, e edit) {
	a.count++
	e.Number, e.at, e.why = a.count, a.now, why
	a.written = append(a.written, e)
}

// flush returns what has been written. The times of further edits count from zero again.
func (a *author) flush() []edit {
	written := a.written
	a.written, a.now = nil, 0
	return written
}

// editProfile writes nothing for one that stays deleted. The change then comes with its re-creation.
func (a *author) editProfile(why, name string, change func(*checker.Profile)) {
	profile := a.profiles[name]
	wasDeleted := profile.Deleted
	change(&profile)
	if a.profiles[name] = profile; !wasDeleted || !profile.Deleted {
		a.write(why, edit{Edit: checker.Edit{Profile: &profile}, tier: pick(a.random, []int32{50, 100, 100}), repairsDrift: a.chance(2)})
	}
}

func (a *author) editSource(why string, h home, change func(*checker.Source)) {
	source := a.sources[h]
	change(&source)
	a.sources[h] = source
	a.write(why, edit{Edit: checker.Edit{Source: &source}, absent: source.Broken && a.chance(2)})
}

func (a *author) setLabel(why, cluster, label, value string) {
	labels := maps.Clone(a.labels[cluster])
	labels[label], a.labels[cluster] = value, labels
	a.write(why, edit{Edit: checker.Edit{Cluster: &checker.Cluster{Name: cluster, Labels: labels}}})
}

func (a *author) editListing(why string, h home, change func([]string) []string) {
	if h.feature == checker.Helm {
		a.editProfile(why, h.profile, func(p *checker.Profile) { p.Releases = change(p.Releases) })
	} else {
		a.editSource(why, h, func(s *checker.Source) { s.Objects = change(s.Objects) })
	}
}

func (a *author) chance(oneIn int) bool { return a.random.IntN(oneIn) == 0 }

// later has a sequel follow at once or within seconds, and keeps other deeds off its subject until then.
func (a *author) later(subject string, act func()) {
	at := a.now
	if !a.chance(4) {
		at += upTo(a.random, 4*time.Second)
	}
	a.busy[subject] = true
	a.sequels = append(a.sequels, sequel{at, func() { delete(a.busy, subject); act() }})
	slices.SortStableFunc(a.sequels, func(x, y sequel) int { return cmp.Compare(x.at, y.at) })
}

func (a *author) homeFor(item string) home {
	if slices.Contains(movableReleases, item) {
		return home{pick(a.random, profileNames), checker.Helm}
	}
	return home{pick(a.random, profileNames), pick(a.random, []checker.Feature{checker.Resources, checker.Kustomize})}
}

func (a *author) open() []edit {
	for _, cluster := range spokeNames {
		a.labels[cluster] = map[string]string{"zone": pick(a.random, zones)}
		a.setLabel("opening", cluster, "colour", pick(a.random, twins))
	}
	listings := map[home][]string{}
	for _, item := range slices.Concat(movableObjects, movableReleases) {
		a.homes[item] = a.homeFor(item)
		listings[a.homes[item]] = append(listings[a.homes[item]], item)
	}
	for _, name := range profileNames {
		profile := checker.Profile{Name: name, Label: "zone", Values: without(zones, pick(a.random, zones)), Chart: a.newChart()}
		isTwin := slices.Contains(twins, name)
		if isTwin {
			profile.Label, profile.Values = "colour", []string{name}
		}
		for _, feature := range checker.Features() {
			source := checker.Source{Profile: name, Feature: feature}
			items := listings[home{name, feature}]
			if isTwin {
				items = with(items, twinItem(feature))
			}
			if !isTwin || feature != checker.Helm {
				items = with(items, sourceName(source)) // This one never moves.
			}
			if feature == checker.Helm {
				profile.Releases = items
			} else {
				source.Objects = items
			}
			a.editSource("opening", home{name, feature}, func(s *checker.Source) { *s = source })
		}
		a.editProfile("opening", name, func(p *checker.Profile) { *p = profile })
	}
	return a.flush()
}

// improvise returns the edits of a period, at whose end all is mended and every handover complete.
func (a *author) improvise(length time.Duration) []edit {
	// Deeds that excuse a deletion are the rarest, or the checker would have little to hold.
	deeds := slices.Concat(
		[]func(){a.dropForAWhile, a.rezone, a.recreateProfile, a.breakProfile, a.followCluster},
		slices.Repeat([]func(){a.recolour, a.breakSource}, 2),
		slices.Repeat([]func(){a.touchSource, a.upgradeChart, a.handOver}, 6),
	)
	for next := time.Duration(0); next < length || len(a.sequels) > 0; {
		if len(a.sequels) > 0 && (a.sequels[0].at <= next || next >= length) {
			due := a.sequels[0]
			a.now, a.sequels = min(due.at, length), a.sequels[1:]
			due.act()
			continue
		}
		a.now, next = next, next+upTo(a.random, 2*deedInterval)
		pick(a.random, deeds)()
	}
	return a.flush()
}

func (a *author) close() []edit {
	for _, name := range profileNames {
		a.editProfile("closing", name, func(p *checker.Profile) { p.Deleted = true })
	}
	return a.flush()
}

func (a *author) anyHome() home {
	return home{pick(a.random, profileNames), pick(a.random, checker.Features())}
}

func (a *author) touchSource() { a.editSource("new content", a.anyHome(), func(*checker.Source) {}) }

// newChart returns a version that the hub has yet to fetch.
func (a *author) newChart() string { return fmt.Sprintf("1.%d.%d", a.count, a.random.IntN(2)) }

func (a *author) upgradeChart() {
	a.editProfile("new chart", pick(a.random, profileNames), func(p *checker.Profile) { p.Chart = a.newChart() })
}

// handOver lists an item in its new home first.
func (a *author) handOver() {
	item := pick(a.random, slices.Concat(movableObjects, movableReleases, movableReleases))
	from, to := a.homes[item], a.homeFor(item)
	if a.busy[item] || from == to {
		return
	}
	a.homes[item] = to
	a.editListing("take over "+item, to, func(items []string) []string { return with(items, item) })
	a.later(item, func() {
		a.editListing("hand over "+item, from, func(items []string) []string { return without(items, item) })
	})
}

func (a *author) dropForAWhile() {
	item := pick(a.random, slices.Concat(movableObjects, movableReleases))
	if a.busy[item] {
		return
	}
	a.editListing("drop "+item, a.homes[item], func(items []string) []string { return without(items, item) })
	a.later(item, func() {
		a.editListing("restore "+item, a.homes[item], func(items []string) []string { return with(items, item) })
	})
}

func (a *author) recolour() {
	cluster := pick(a.random, spokeNames)
	a.setLabel("swap twins", cluster, "colour", without(twins, a.labels[cluster]["colour"])[0])
}

func (a *author) rezone() {
	a.setLabel("new zone", pick(a.random, spokeNames), "zone", pick(a.random, zones))
}

// followCluster widens a selector before a cluster moves, which must cost the cluster nothing, and narrows it afterwards.
func (a *author) followCluster() {
	name, cluster := pick(a.random, profileNames[:2]), pick(a.random, spokeNames)
	subject, from := "selector of "+name, a.profiles[name].Values
	if a.busy[subject] {
		return
	}
	a.editProfile("widen", name, func(p *checker.Profile) { p.Values = zones })
	a.later(subject, func() {
		to := without(zones, from...)[0]
		a.setLabel("follow the selector", cluster, "zone", to)
		a.later(subject, func() {
			a.editProfile("narrow", name, func(p *checker.Profile) { p.Values = []string{to, pick(a.random, from)} })
		})
	})
}

func (a *author) breakSource() {
	h := a.anyHome()
	if subject := fmt.Sprint(h); !a.busy[subject] {
		a.editSource("break", h, func(s *checker.Source) { s.Broken = true })
		a.later(subject, func() { a.editSource("mend", h, func(s *checker.Source) { s.Broken = false }) })
	}
}

func (a *author) breakProfile() {
	name, stalls := pick(a.random, profileNames), a.chance(2)
	if subject := "spec of " + name; !a.busy[subject] {
		a.editProfile("break", name, func(p *checker.Profile) { p.Stalled, p.ChartMissing = stalls, !stalls })
		a.later(subject, func() {
			a.editProfile("mend", name, func(p *checker.Profile) { p.Stalled, p.ChartMissing = false, false })
		})
	}
}

func (a *author) recreateProfile() {
	if name := pick(a.random, profileNames); !a.busy[name] {
		a.editProfile("delete", name, func(p *checker.Profile) { p.Deleted = true })
		a.later(name, func() { a.editProfile("create again", name, func(p *checker.Profile) { p.Deleted = false }) })
	}
}

func with(items []string, item string) []string { return append(slices.Clone(items), item) }

func without(items []string, dropped ...string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(dropped, item) })
}
