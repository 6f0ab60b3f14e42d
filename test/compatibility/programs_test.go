package compatibility

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"capstan.dev/capstan/pkg/doctor"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/fleetview/addons"
	"capstan.dev/capstan/pkg/fleetview/explain"
	"capstan.dev/capstan/pkg/lint"
	"capstan.dev/capstan/pkg/preview"
	"capstan.dev/capstan/pkg/upgrade"
	"capstan.dev/capstan/test/sandbox"
)

// These read the help of package flag, and of cobra.
var (
	daemonFlag  = regexp.MustCompile(`(?m)^  -([\w-]+)( \S+)?$`)
	commandFlag = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S+)?  `)
	commandName = regexp.MustCompile(`(?m)^  ([\w-]+) `)
)

func outputOf(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), filepath.Join(root, "bin", program), args...).CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), `has "make build" been run? %s`, out)
	return string(out)
}

func TestGoldenCommandsAndFlagsStay(t *testing.T) {
	for _, program := range []string{sandbox.HubProgram, sandbox.AgentProgram} {
		var flags []string
		for _, match := range daemonFlag.FindAllStringSubmatch(outputOf(t, program, "--help"), -1) {
			flags = append(flags, "--"+match[1]+cmp.Or(match[2], " bool"))
		}
		expectListed(t, "offered/"+program, flags)
	}
	expectListed(t, "offered/capstanctl", commandsBelow(t))
}

// commandsBelow lists a command of capstanctl, its aliases and flags, and the same of its subcommands.
func commandsBelow(t *testing.T, path ...string) []string {
	name := strings.TrimSpace("capstanctl " + strings.Join(path, " "))
	entries := []string{name}
	for section := range strings.SplitSeq(outputOf(t, "capstanctl", slices.Concat(path, []string{"--help"})...), "\n\n") {
		switch title, body, _ := strings.Cut(section, "\n"); {
		case title == "Aliases:":
			for _, alias := range strings.Split(strings.TrimSpace(body), ", ")[1:] {
				entries = append(entries, name+" answers to "+alias)
			}
		case title == "Flags:" || title == "Global Flags:":
			for _, match := range commandFlag.FindAllStringSubmatch(body, -1) {
				if entries = append(entries, name+" "+match[2]+cmp.Or(match[3], " bool")); match[1] != "" {
					entries = append(entries, name+" "+match[1]+" is "+match[2])
				}
			}
		case strings.HasSuffix(title, " Commands:"):
			for _, match := range commandName.FindAllStringSubmatch(body, -1) {
				entries = append(entries, commandsBelow(t, slices.Concat(path, match[1:])...)...)
			}
		}
	}
	return entries
}

func TestGoldenJSONOutputKeepsItsFields(t *testing.T) {
	var output jsonList
	output.add("plan ", reflect.TypeFor[preview.Plan](), false)
	output.add("validate ", reflect.TypeFor[[]lint.Problem](), false)
	output.add("status ", reflect.TypeFor[fleetview.Status](), false)
	output.add("explain ", reflect.TypeFor[explain.Explanation](), false)
	output.add("describe ", reflect.TypeFor[fleetview.Node](), false)
	output.add("get clusters ", reflect.TypeFor[fleetview.ClusterList](), false)
	output.add("get profiles ", reflect.TypeFor[fleetview.ProfileList](), false)
	output.add("get addons ", reflect.TypeFor[addons.List](), false)
	output.add("show addons ", reflect.TypeFor[addons.Inventory](), false)
	output.add("show usage ", reflect.TypeFor[addons.UsageList](), false)
	output.add("doctor ", reflect.TypeFor[doctor.Report](), false)
	output.add("upgrade plan ", reflect.TypeFor[upgrade.Plan](), false)
	for _, status := range []doctor.Status{doctor.Passed, doctor.Warning, doctor.Failed} {
		output.entries = append(output.entries, fmt.Sprintf("doctor status can be %q", status))
	}
	for _, state := range []fleetview.State{fleetview.Settled, fleetview.Changing, fleetview.Troubled} {
		output.entries = append(output.entries, fmt.Sprintf("status state can be %q", state))
	}
	for _, state := range []explain.State{explain.Passed, explain.Noted, explain.Waiting, explain.Blocked, explain.NotReached} {
		output.entries = append(output.entries, fmt.Sprintf("explain state can be %q", state))
	}
	for _, value := range []any{
		preview.EffectGain, preview.EffectChange, preview.EffectLoss,
		preview.ActionCreate, preview.ActionUpdate, preview.ActionDelete, preview.ActionKeep,
	} {
		output.entries = append(output.entries, fmt.Sprintf("plan %s can be %q", strings.ToLower(reflect.TypeOf(value).Name()), value))
	}

	var version map[string]any
	NewWithT(t).Expect(json.Unmarshal([]byte(outputOf(t, "capstanctl", "version", "-o", "json")), &version)).To(Succeed())
	for key, value := range version {
		output.add("version ."+key, reflect.TypeOf(value), true)
	}
	expectListed(t, "offered/json-output", output.entries, output.implied...)
}

// jsonList describes a type's JSON. A field that is always written must stay so.
type jsonList struct {
	entries, implied []string

	// within holds the structs that are being described, since a tree holds its own type.
	within []reflect.Type
}

func (l *jsonList) add(path string, t reflect.Type, always bool) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if entry := strings.TrimSpace(path) + " " + t.Kind().String(); always {
		l.entries, l.implied = append(l.entries, entry+" always"), append(l.implied, entry)
	} else {
		l.entries = append(l.entries, entry)
	}
	switch t.Kind() {
	case reflect.Slice, reflect.Map:
		l.add(path+"[]", t.Elem(), false)
	case reflect.Struct:
		if slices.Contains(l.within, t) {
			return
		}
		l.within = append(l.within, t)
		defer func() { l.within = l.within[:len(l.within)-1] }()
		for _, field := range reflect.VisibleFields(t) {
			key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if field.IsExported() && key != "-" && (key != "" || !field.Anonymous) {
				l.add(path+"."+cmp.Or(key, field.Name), field.Type, !strings.Contains(options, "omit"))
			}
		}
	}
}
