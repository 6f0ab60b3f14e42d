package plan

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	capstanv1 "capstan.dev/capstan/api/capstan/v1alpha1"
	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/content"
)

func profileNamed(name string) Profile { return Profile{Kind: configv1.ClusterProfileKind, Name: name} }

func nthObject(i int) ObjectName {
	return ObjectName{Kind: "ConfigMap", Namespace: "web", Name: fmt.Sprint("settings-", i)}
}

func annexOf(text string) capstanv1.ReportSpec {
	return capstanv1.ReportSpec{Format: Format, Data: content.Compress([]byte(text))}
}

func TestLargeInventoryCrowdsOutNoOther(t *testing.T) {
	g := NewWithT(t)
	holding := func(name string, count int) Holding {
		h := Holding{Profile: profileNamed(name), ID: configv1.FeatureResources}
		for i := range count {
			h.Items = append(h.Items, Held{ObjectName: nthObject(i), Version: "v1"})
		}
		return h
	}
	spec, err := (&Holdings{Features: []Holding{holding("large", 20_000), holding("small", 50)}}).Encode()
	g.Expect(err).NotTo(HaveOccurred())
	decoded, err := DecodeHoldings(spec)
	g.Expect(err).NotTo(HaveOccurred())

	large := decoded.Features[0]
	g.Expect(len(large.Items)).To(BeNumerically("~", 4000, 500))
	g.Expect(len(large.Items) + int(large.Omitted)).To(Equal(20_000))
	g.Expect(decoded.Features[1]).To(Equal(holding("small", 50)))
}

func TestLargePredictionKeepsItsChangesBeforeItsDiffs(t *testing.T) {
	g := NewWithT(t)
	prediction := Prediction{Profile: profileNamed("web"), ID: configv1.FeatureResources}
	for i := range 5000 {
		prediction.Changes = append(prediction.Changes, Change{ObjectName: nthObject(i), Action: configv1.NoAction})
	}
	for i := range 40 {
		prediction.Changes = append(prediction.Changes, Change{ObjectName: nthObject(i), Action: configv1.UpdateAction, Diff: strings.Repeat("+<line>\n", 20_000)})
	}
	spec, err := (&Predictions{Features: []Prediction{prediction}}).Encode()
	g.Expect(err).NotTo(HaveOccurred())
	decoded, err := DecodePredictions(spec)
	g.Expect(err).NotTo(HaveOccurred())

	changes := decoded.Features[0].Changes
	updates := changes[len(changes)-40:]
	g.Expect(updates).To(HaveEach(HaveField("Action", configv1.UpdateAction)))
	g.Expect(updates[0].Diff).To(HaveSuffix("+<line>\n" + diffCut))
	g.Expect(updates[39].Diff).To(Equal(diffDropped))
	g.Expect(len(changes) + int(decoded.Features[0].Omitted)).To(Equal(5040))
	data, _ := json.Marshal(decoded)
	g.Expect(len(data)).To(BeNumerically("<", annexBudget))
}

func TestAnnexesAreNotTrusted(t *testing.T) {
	g := NewWithT(t)
	predictions, err := DecodePredictions(annexOf(`{"features": [
		{"profile": {"kind": "Secret", "name": "web"}, "id": "Helm"},
		{"profile": {"kind": "Profile", "name": "web"}, "id": "Other"},
		{"profile": {"kind": "Profile", "name": "web"}, "id": "Helm", "omitted": -4, "changes": [
			{"kind": "Pod", "name": "a\nb", "action": "Explode", "diff": "+one\u001b[2J\n+two\n"}]}]}`))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(predictions.Features).To(HaveExactElements(And(HaveField("Omitted", BeZero()), HaveField("Changes", HaveExactElements(Change{
		ObjectName: ObjectName{Kind: "Pod", Name: "a b"}, Action: configv1.ErrorAction,
		Message: `the agent reported the unknown action "Explode"`, Diff: "+one?[2J\n+two\n",
	})))))

	for name, spec := range map[string]capstanv1.ReportSpec{
		"not packed":        {Data: []byte("text")},
		"not JSON":          annexOf("text"),
		"a later format":    {Format: Format + 1},
		"too large":         annexOf(strings.Repeat(" ", 2*annexBudget) + "{}"),
		"too many elements": annexOf(`{"features": [` + strings.Repeat("{},", maxCommas+1) + "{}]}"),
	} {
		g.Expect(DecodeHoldings(spec)).Error().To(HaveOccurred(), name)
	}
	g.Expect(DecodeHoldings(capstanv1.ReportSpec{})).To(BeNil(), "an agent that has said nothing does not hold nothing")
}

func TestUpcomingObjectsMatchWhateverTheirScope(t *testing.T) {
	g := NewWithT(t)
	entry := &Entry{Upcoming: []ObjectName{{Kind: "ConfigMap", Name: "bare"}, {Kind: "Namespace", Namespace: "stray", Name: "web"}, nthObject(1)}}
	for object, expected := range map[ObjectName]bool{
		nthObject(1): true,
		nthObject(2): false,
		{Kind: "ConfigMap", Namespace: "default", Name: "bare"}: true,
		{Kind: "ConfigMap", Namespace: "web", Name: "bare"}:     false,
		{Kind: "Namespace", Name: "web"}:                        true,
	} {
		g.Expect(entry.Expects(object)).To(Equal(expected), "%v", object)
	}
}
