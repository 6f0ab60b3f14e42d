// Package doctor checks an installation, and says what to do about each thing that is wrong with it. It changes nothing.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	"capstan.dev/capstan/pkg/install"
	"capstan.dev/capstan/pkg/presence"
)

// Status is the worst that was found.
type Status string

// The values of Status, from best to worst.
const (
	Passed  Status = "Passed"
	Warning Status = "Warning"
	Failed  Status = "Failed"
)

func worse(a, b Status) Status {
	if a == Failed || b == Passed {
		return a
	}
	return b
}

// Report is the outcome of all checks.
type Report struct {
	Status Status  `json:"status"`
	Checks []Check `json:"checks"`
}

// Check is one subject.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Summary says what was looked at, if anything could be.
	Summary  string    `json:"summary,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
}

// Finding is one thing that is wrong.
type Finding struct {
	Status Status `json:"status"`
	// Reason is one CamelCase word, for programs.
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Affected lists the clusters, objects or rights that it is about.
	Affected []string `json:"affected,omitempty"`
	Advice   string   `json:"advice"`
	Command  string   `json:"command,omitempty"`
}

// Options are what the checks go by.
type Options struct {
	// Version is capstanctl's.
	Version string
	Now     time.Time
	// StuckAfter is how long a removal may take.
	StuckAfter time.Duration
}

// examination reads once what several checks need.
type examination struct {
	Options
	client client.Client

	settings func() (install.Settings, error)
	parts    func() ([]install.Part, error)
	hub      func() (presence.Hub, error)
	agents   func() ([]capstanv1.ClusterAgent, error)
}

// Examine runs every check. One that lacks a right or a kind says so, and the others go on.
func Examine(ctx context.Context, c client.Client, options Options) (Report, error) {
	e := &examination{
		Options: options, client: c,
		settings: sync.OnceValues(func() (install.Settings, error) { return install.ReadSettings(ctx, c) }),
		parts:    sync.OnceValues(func() ([]install.Part, error) { return install.ReadParts(ctx, c) }),
		hub:      sync.OnceValues(func() (presence.Hub, error) { return presence.Read(ctx, c) }),
		agents: sync.OnceValues(func() ([]capstanv1.ClusterAgent, error) {
			var list capstanv1.ClusterAgentList
			err := c.List(ctx, &list)
			return list.Items, err
		}),
	}
	if _, err := e.settings(); errors.Is(err, install.ErrNotInstalled) && !e.hasAnyCRD() {
		return Report{}, err
	}

	checks := []struct {
		name string
		run  func(context.Context) (Check, error)
	}{
		{"crds", e.checkCRDs}, {"hub", e.checkHub}, {"rights", e.checkRights}, {"endpoint", e.checkEndpoint},
		{"versions", e.checkVersions}, {"agents", e.checkAgents}, {"removals", e.checkRemovals},
	}
	report := Report{Status: Passed, Checks: make([]Check, len(checks))}
	var group errgroup.Group
	for i, check := range checks {
		group.Go(func() (err error) {
			report.Checks[i], err = conclude(check.run(ctx))
			report.Checks[i].Name = check.name
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Report{}, err
	}
	for _, check := range report.Checks {
		report.Status = worse(report.Status, check.Status)
	}
	return report, nil
}

func (e *examination) hasAnyCRD() bool {
	parts, _ := e.parts() // Whoever cannot read them has only the settings to go by.
	return slices.ContainsFunc(parts, func(part install.Part) bool {
		return part.Wanted.GetKind() == crdKind && part.Live != nil && install.IsInstalled(part.Live)
	})
}

// conclude gives a check its status.
func conclude(check Check, err error) (Check, error) {
	unchecked := Finding{Status: Warning, Reason: "NotChecked", Message: fmt.Sprint("This was not checked: ", err)}
	switch {
	case err == nil:
	case apierrors.IsForbidden(err):
		unchecked.Advice = "Run it again as the hub's administrator."
		check = Check{Findings: []Finding{unchecked}}
	case meta.IsNoMatchError(err), apierrors.IsNotFound(err):
		unchecked.Advice = "Mend the CRDs first."
		check = Check{Findings: []Finding{unchecked}}
	default:
		return Check{}, err
	}
	check.Status = Passed
	for _, finding := range check.Findings {
		check.Status = worse(check.Status, finding.Status)
	}
	return check, nil
}

// add gathers the findings of one reason into the first of them.
func (c *Check) add(finding Finding, affected ...string) {
	i := slices.IndexFunc(c.Findings, func(known Finding) bool { return known.Reason == finding.Reason })
	if i < 0 {
		i, c.Findings = len(c.Findings), append(c.Findings, finding)
	}
	c.Findings[i].Affected = append(c.Findings[i].Affected, affected...)
}
