package lint

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	libv1 "capstan.dev/capstan/api/lib/v1beta1"
	"capstan.dev/capstan/pkg/clusterset"
	"capstan.dev/capstan/pkg/fleet"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/promotion"
	"capstan.dev/capstan/pkg/template"
	"capstan.dev/capstan/pkg/validation"
)

// profile is a profile in a file, or one that a ClusterPromotion in a file will make.
type profile struct {
	configv1.AnyProfile
	document *document
	// spec is the path of its spec in the document.
	spec string
}

// checkObjects reports what the hub would say of each object of its own kinds, and returns the profiles.
func checkObjects(documents []*document) (profiles []profile) {
	for _, d := range documents {
		if !d.ours || d.malformed {
			continue
		}
		switch d.Object.GetKind() {
		case configv1.ClusterProfileKind:
			profiles = append(profiles, checkProfile(d, &configv1.ClusterProfile{})...)
		case configv1.ProfileKind:
			profiles = append(profiles, checkProfile(d, &configv1.Profile{})...)
		case configv1.ClusterPromotionKind:
			profiles = append(profiles, checkPromotion(d)...)
		case libv1.SveltosClusterKind:
			checkCluster(d)
		case "ClusterSet", "Set":
			checkSet(d)
		}
	}
	return profiles
}

func (d *document) decode(into runtime.Object) bool {
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(d.Object.Object, into)
	// What cannot be decoded has usually been refused by the schema, in better words.
	if d.malformed = err != nil; d.malformed && !slices.ContainsFunc(d.problems, func(p Problem) bool { return !p.Warning }) {
		d.fail("", "%v", err)
	}
	return err == nil
}

func checkProfile(d *document, object configv1.AnyProfile) []profile {
	if !d.decode(object) {
		return nil
	}
	p := profile{AnyProfile: object, document: d, spec: "spec"}
	p.reportFindings()
	return []profile{p}
}

func (p profile) reportFindings() {
	for _, finding := range validation.Findings(p.AnyProfile) {
		path := finding.Field.String()
		if rest, inSpec := strings.CutPrefix(path, "spec"); inSpec {
			path = p.spec + rest
		}
		if !p.document.hasFailed(path) {
			p.document.failInText(path, finding.Message)
		}
	}
	for i, chart := range p.GetSpec().HelmCharts {
		if doubt, ok := errors.AsType[doubtError](checkValues([]byte(chart.Values))); ok && !template.HasActions(chart.Values) {
			problem := p.document.problemInText(p.spec+".helmCharts["+strconv.Itoa(i)+"].values", doubt.Error())
			problem.Warning = true
			p.document.report(problem)
		}
	}
}

func checkPromotion(d *document) (profiles []profile) {
	var object configv1.ClusterPromotion
	if !d.decode(&object) {
		return nil
	}
	if err := promotion.Validate(&object); err != nil {
		d.failWith(err.Error())
	}
	for i := range object.Spec.Stages {
		stage := promotion.StageProfile(&object, i)
		// Validate has spoken of the selectors, which are not in profileSpec.
		stage.Spec.ClusterSelector = configv1.ClusterSelector{}
		profiles = append(profiles, profile{AnyProfile: stage, document: d, spec: "spec.profileSpec"})
		profiles[i].reportFindings()
	}
	return profiles
}

func checkCluster(d *document) {
	var object libv1.SveltosCluster
	if !d.decode(&object) {
		return
	}
	if problem := fleet.NewCluster(&object, nil, time.Now()).Problem; problem != nil {
		d.failWith(problem.Message)
	}
}

func checkSet(d *document) {
	// The two kinds differ only in having a namespace.
	var object libv1.Set
	if !d.decode(&object) {
		return
	}
	if _, err := clusterset.Evaluate(&object, nil); err != nil {
		d.failWith(err.Error())
	} else if object.Spec.MaxReplicas == 0 {
		d.warn("spec.maxReplicas", "without it the set picks no cluster")
	}
}

func (d *document) hasFailed(path string) bool {
	return slices.ContainsFunc(d.problems, func(p Problem) bool { return !p.Warning && p.Field == path })
}

var fieldName = regexp.MustCompile(`\b(?:spec|metadata)(?:\.\w+|\[\d+\])+`)

// failWith reports a message of the hub's at the first field that it names.
func (d *document) failWith(message string) {
	path := fieldName.FindString(message)
	if rest, leads := strings.CutPrefix(message, path+": "); leads {
		d.fail(path, "%s", rest)
	} else {
		d.report(Problem{Line: d.Line(path), Message: message})
	}
}

var lineInText = regexp.MustCompile(`^(?:(?:template|script)\b[^:]*?, |document \d+: )?line (\d+): `)

// failInText reports a message about a field that holds text. One that names a line of the text gets that line of the file.
func (d *document) failInText(path, message string) { d.report(d.problemInText(path, message)) }

func (d *document) problemInText(path, message string) Problem {
	line := d.Line(path)
	if match := lineInText.FindStringSubmatch(message); match != nil {
		n, _ := strconv.Atoi(match[1])
		var exact bool
		if line, exact = d.TextLine(path, n); exact {
			message = message[len(match[0]):]
		}
	}
	return Problem{Line: line, Field: path, Message: message}
}

// checkDependencies looks at the profiles together.
func checkDependencies(profiles []profile) {
	byID := map[fleet.ProfileID]profile{}
	needed := map[fleet.ProfileID]bool{}
	for _, p := range profiles {
		byID[fleet.ProfileIDOf(p)] = p
		for _, name := range p.GetSpec().DependsOn {
			needed[fleet.ProfileID{Namespace: p.GetNamespace(), Name: name}] = true
		}
	}
	for _, p := range profiles {
		for i, name := range p.GetSpec().DependsOn {
			path := p.spec + ".dependsOn[" + strconv.Itoa(i) + "]"
			prerequisite := fleet.ProfileID{Namespace: p.GetNamespace(), Name: name}
			if _, found := byID[prerequisite]; !found {
				p.document.warn(path, "%s is not in these files, so it must be on the hub%s", prerequisite, suggestProfile(prerequisite, byID))
			} else if way := wayTo(p.GetName(), prerequisite, byID, map[fleet.ProfileID]bool{}); way != nil && !p.document.hasFailed(path) {
				p.document.fail(path, "a cycle: %s -> %s", p.GetName(), strings.Join(way, " -> "))
			}
		}
		if p.spec == "spec" && !needed[fleet.ProfileIDOf(p)] && selectsNothing(p.GetSpec()) && len(p.document.problems) == 0 {
			p.document.warn("spec.clusterSelector", "it is empty, so the profile reaches a cluster only as another's prerequisite")
		}
	}
}

// wayTo returns the chain of prerequisites from one profile to a named one, or nil.
func wayTo(goal string, from fleet.ProfileID, byID map[fleet.ProfileID]profile, seen map[fleet.ProfileID]bool) []string {
	p, found := byID[from]
	switch {
	case from.Name == goal:
		return []string{goal}
	case !found || seen[from]:
		return nil
	}
	seen[from] = true
	for _, name := range p.GetSpec().DependsOn {
		if way := wayTo(goal, fleet.ProfileID{Namespace: from.Namespace, Name: name}, byID, seen); way != nil {
			return append([]string{from.Name}, way...)
		}
	}
	return nil
}

func suggestProfile(absent fleet.ProfileID, byID map[fleet.ProfileID]profile) string {
	var names []string
	for id := range maps.Keys(byID) {
		if id.Namespace == absent.Namespace {
			names = append(names, id.Name)
		}
	}
	slices.Sort(names)
	if near := fleetview.Nearest(absent.Name, names); len(near) > 0 {
		return "; did you mean " + alternatives(near, "%q") + "?"
	}
	return ""
}

func selectsNothing(spec *configv1.ProfileSpec) bool {
	selector, err := spec.ClusterSelector.Parse()
	if err != nil || len(spec.ClusterRefs)+len(spec.SetRefs) > 0 {
		return false
	}
	_, selectable := selector.Requirements()
	return !selectable
}
