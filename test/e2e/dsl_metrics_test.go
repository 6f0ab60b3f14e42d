package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	dto "github.com/prometheus/client_model/go"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"capstan.dev/capstan/test/sandbox"
)

// series is one sample of a scrape.
type series struct {
	name   string
	labels map[string]string
	value  float64
}

// scrape returns Capstan's own series. A histogram is there as its count and one bucket.
func scrape(address sandbox.MetricsAddress) (all []series) {
	GinkgoHelper()
	for name, family := range succeeding(address.Scrape(ctx)) {
		if !strings.HasPrefix(name, "capstan_") {
			continue
		}
		for _, metric := range family.GetMetric() {
			labels := map[string]string{}
			for _, label := range metric.GetLabel() {
				labels[label.GetName()] = label.GetValue()
			}
			if family.GetType() != dto.MetricType_HISTOGRAM {
				all = append(all, series{name, labels, metric.GetGauge().GetValue() + metric.GetCounter().GetValue()})
				continue
			}
			count, last := float64(metric.GetHistogram().GetSampleCount()), map[string]string{"le": "+Inf"}
			maps.Copy(last, labels)
			all = append(all, series{name + "_count", labels, count}, series{name + "_bucket", last, count})
		}
	}
	return all
}

// metric returns a function that sums the series of a name which have all of some label values.
func metric(address sandbox.MetricsAddress, name string, values ...string) func() float64 {
	return func() (sum float64) {
		for _, s := range scrape(address) {
			if s.name == name && sets.New(slices.Collect(maps.Values(s.labels))...).HasAll(values...) {
				sum += s.value
			}
		}
		return sum
	}
}

// shippedQueries returns the queries of manifests/monitoring, each with the texts that quote the labels of its result.
func shippedQueries() map[string][]string {
	GinkgoHelper()
	read := func(name string) []byte { return succeeding(os.ReadFile("../../manifests/monitoring/" + name)) }
	queries := map[string][]string{}
	for _, name := range []string{"hub-alerts.yaml", "agent-alerts.yaml"} {
		var rules struct {
			Spec struct {
				Groups []struct {
					Rules []struct {
						Expr        string
						Annotations map[string]string
					}
				}
			}
		}
		Expect(yaml.Unmarshal(read(name), &rules)).To(Succeed())
		Expect(rules.Spec.Groups).NotTo(BeEmpty(), name)
		for _, group := range rules.Spec.Groups {
			for _, rule := range group.Rules {
				queries[rule.Expr] = slices.Collect(maps.Values(rule.Annotations))
			}
		}
	}
	var dashboard struct {
		Panels []struct {
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	Expect(json.Unmarshal(read("dashboard.json"), &dashboard)).To(Succeed())
	Expect(dashboard.Panels).NotTo(BeEmpty())
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries[target.Expr] = []string{target.LegendFormat}
		}
	}
	return queries
}

var (
	seriesSelector = regexp.MustCompile(`(capstan_\w+)(?:\{([^}]*)\})?`)
	labelMatcher   = regexp.MustCompile(`(\w+)(?:=~|!~|!=|=)"([^"]*)"`)
	groupedLabels  = regexp.MustCompile(`by \(([^)]*)\)`)
	quotedLabel    = regexp.MustCompile(`\{\{ ?(?:\$labels\.)?(\w+) ?\}\}`)

	// valuesAsIn names, for a metric that is there only for what is in trouble, the one that serves each state.
	valuesAsIn = map[string]string{"capstan_hub_cluster_not_ready": "capstan_hub_clusters", "capstan_hub_profile_not_ready": "capstan_hub_profiles"}
)

// unservedIn lists the metrics, labels and values that a query and its texts rely on in vain.
func unservedIn(query string, texts []string, served []series) (missing []string) {
	has := func(name, label, value string) bool {
		return slices.ContainsFunc(served, func(s series) bool {
			found, labelled := s.labels[label]
			return s.name == name && (label == "" || labelled) && (value == "" || value == found)
		})
	}
	var kept []string
	for _, grouping := range groupedLabels.FindAllStringSubmatch(query, -1) {
		kept = append(kept, strings.Split(grouping[1], ", ")...)
	}
	for _, quoted := range quotedLabel.FindAllStringSubmatch(strings.Join(texts, " "), -1) {
		if !slices.Contains(kept, quoted[1]) {
			missing = append(missing, "the result's "+quoted[1])
		}
	}
	selectors := seriesSelector.FindAllStringSubmatch(query, -1)
	if len(selectors) == 0 {
		return append(missing, "any metric of Capstan")
	}
	for _, selector := range selectors {
		name := selector[1]
		for _, label := range append([]string{""}, kept...) {
			if !has(name, label, "") {
				missing = append(missing, strings.TrimSpace(name+" "+label))
			}
		}
		for _, matcher := range labelMatcher.FindAllStringSubmatch(selector[2], -1) {
			for value := range strings.SplitSeq(matcher[2], "|") {
				// Prometheus adds the job.
				if label := matcher[1]; label != "job" && !has(name, label, value) && (!has(name, label, "") || !has(valuesAsIn[name], label, value)) {
					missing = append(missing, fmt.Sprintf("%s %s=%s", name, label, value))
				}
			}
		}
	}
	return missing
}

// promisedMetrics returns the names in the golden list.
func promisedMetrics() (names []string) {
	GinkgoHelper()
	for line := range strings.Lines(string(succeeding(os.ReadFile("../compatibility/testdata/offered/metrics.txt")))) {
		if name, kind, found := strings.Cut(strings.TrimSpace(line), " is a "); kind == "histogram" {
			names = append(names, name+"_count", name+"_bucket")
		} else if found {
			names = append(names, name)
		}
	}
	return names
}
