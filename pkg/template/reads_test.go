package template

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestInputsFollowWhatIsRead(t *testing.T) {
	at := func(data Context, keys ...string) map[string]any {
		fields := map[string]any(data)
		for _, key := range keys {
			fields = fields[key].(map[string]any)
		}
		return fields
	}
	condition := func(data Context) map[string]any {
		return at(data, "Cluster", "status")["conditions"].([]any)[0].(map[string]any)
	}
	edits := map[string]func(Context){
		"name":    func(c Context) { at(c, "Cluster", "metadata")["name"] = "other" },
		"env":     func(c Context) { at(c, "Cluster", "metadata", "labels")["env"] = "prod" },
		"zone":    func(c Context) { at(c, "Cluster", "metadata", "labels")["zone"] = "b" },
		"version": func(c Context) { at(c, "Cluster", "status")["version"] = "v1.31.0" },
		"ready":   func(c Context) { at(c, "Cluster", "status")["ready"] = false },
		"type":    func(c Context) { condition(c)["type"] = "Other" },
		"time":    func(c Context) { condition(c)["time"] = "later" },
		"spec":    func(c Context) { at(c, "Cluster")["spec"] = map[string]any{"paused": true} },
	}
	const all, status = "name env zone version ready type time spec", "version ready type time"
	for text, want := range map[string]string{
		`{{ randAlphaNum 9 }}{{ now }}`:                                                                                "",
		`{{ .Cluster.metadata.name }}`:                                                                                 "name",
		`{{ with .Cluster }}{{ with .status }}{{ .version }}{{ end }}{{ end }}`:                                        "version",
		`{{ with .V.empty }}{{ else }}{{ .Cluster.status.ready }}{{ end }}`:                                            "ready",
		`{{ with .V }}{{ $.Cluster.metadata.name }}{{ end }}`:                                                          "name",
		`{{ $c := .Cluster }}{{ if 1 }}{{ $c := .V }}{{ end }}{{ $c.status.version }}`:                                 "version",
		`{{ $c := .V }}{{ if 1 }}{{ $c = .Cluster.status }}{{ end }}{{ $c.version }}`:                                  status,
		`{{ or ($s := .Cluster.status) 1 | not }}{{ $s.version }}`:                                                     status,
		`{{ (index . "Cluster" "status").version }}`:                                                                   "version",
		`{{ index .Cluster.metadata.labels "zone" | default "a" }}`:                                                    "zone",
		`{{ index .Cluster "spec" "other" | default "a" }}`:                                                            "",
		`{{ index .Cluster.metadata.labels .Cluster.metadata.name | default "" }}`:                                     "name env zone",
		`{{ hasKey .Cluster.metadata.labels "zone" }}{{ hasKey .Cluster.metadata.labels "env" }}`:                      "zone",
		`{{ dig "status" "version" .Cluster.metadata.name .Cluster }}`:                                                 "name version",
		`{{ (.Cluster.status | default dict).version }}`:                                                               "version",
		`{{ if and .Cluster.status.ready .Cluster.status.version }}{{ end }}`:                                          "ready",
		`{{ if false }}{{ .Cluster.metadata.name }}{{ end }}`:                                                          "name",
		`{{ len .Cluster.metadata.labels }}`:                                                                           "zone",
		`{{ range .Cluster.status.conditions }}{{ .type }}{{ end }}`:                                                   "type",
		`{{ range $k, $v := .Cluster.metadata.labels }}{{ $k }}{{ end }}`:                                              "zone",
		`{{ range $k, $v := .Cluster.metadata.labels }}{{ $v }}{{ end }}`:                                              "env zone",
		`{{ toYaml .Cluster.status }}`:                                                                                 status,
		`{{ (dict "c" $).c.V.two }}`:                                                                                   all,
		`{{ define "t" }}{{ $.version }}{{ end }}{{ template "t" .Cluster.status }}`:                                   "version",
		`{{ define "t" }}{{ with index . "status" }}{{ template "t" . }}{{ end }}{{ end }}{{ template "t" .Cluster }}`: status,
	} {
		t.Run(text, func(t *testing.T) {
			g := NewWithT(t)
			before, err := Expand("t", text, sample())
			g.Expect(err).NotTo(HaveOccurred())
			changed := []string{}
			for name, edit := range edits {
				data := sample()
				edit(data)
				after, err := Expand("another name", text, data)
				g.Expect(err).NotTo(HaveOccurred())
				if after.Inputs != before.Inputs {
					changed = append(changed, name)
				}
			}
			g.Expect(changed).To(ConsistOf(strings.Fields(want)))
		})
	}
}

func TestInputsTellTextsAndTypesApart(t *testing.T) {
	g := NewWithT(t)
	seen := map[string]bool{}
	for _, text := range []string{"{{ toJson .v }}", "{{ toJson .v }} "} {
		for _, value := range []any{"1", int64(1), true, "true", []any{}, map[string]any{}, []any{"a", "b"}, []any{"ab"}} {
			output, err := Expand("t", text, Context{"v": value})
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(seen).NotTo(HaveKey(output.Inputs))
			seen[output.Inputs] = true
		}
	}
}

// A new digest would give every deployed template new random values.
func TestInputsAreStableAcrossReleases(t *testing.T) {
	output, err := Expand("t", `{{ toJson .V }}{{ range .Cluster.status.conditions }}{{ if .type }}{{ hasKey . "time" }}{{ end }}{{ end }}`, sample())
	NewWithT(t).Expect(output.Inputs, err).To(Equal("d5e76ae1ef9e91d798aabdc07d19d2af35e49e63f0ed27b171d4660ffd2f088c"))
}

func TestAnalysisThatGrowsTooLargeCountsEverything(t *testing.T) {
	g := NewWithT(t)
	text := `{{ if false }}{{ template "0" .a }}{{ end }}{{ .b }}{{ define "60" }}{{ end }}`
	for i := range 60 {
		text += fmt.Sprintf(`{{ define "%d" }}{{ template "%d" .l }}{{ template "%[2]d" .r }}{{ end }}`, i, i+1)
	}
	one, err := Expand("t", text, Context{"b": "one"})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(Expand("t", text, Context{"b": "two"})).NotTo(HaveField("Inputs", one.Inputs))
}
