package e2e

import (
	"fmt"

	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// signal is a ConfigMap that signalCheck reads.
func signal(name, value string) string {
	return amended(settings(name, value), "labels: {signal: "+name+"}")
}

// signalCheck passes while the signal of its name says "go".
func signalCheck(name string, feature configv1.FeatureID, more ...string) string {
	return asJSON(merged(append([]string{fmt.Sprintf(`
		name: %[1]s
		featureID: %[2]s
		version: v1
		kind: ConfigMap
		namespace: $ID
		labelFilters: [{key: signal, operation: Equal, value: %[1]s}]
		script: 'function evaluate() return {healthy = obj.data.value == "go", message = "it says " .. obj.data.value} end'`,
		name, feature)}, more...)...))
}

// checksIn is the fragment for one of the four lists.
func checksIn(field string, checks ...string) string { return listOf(field, checks) }

// needing is the fragment that depends on profiles of this spec.
func needing(names ...string) string {
	var entries []string
	for _, name := range names {
		entries = append(entries, "$ID-"+name)
	}
	return listOf("dependsOn", entries)
}

// healthOn returns a function that reads the Healthy condition of the profile's summary.
func (p profile) healthOn(spoke *cluster) func() metav1.Condition {
	return func() metav1.Condition {
		return condition(p.summary(spoke).Status.Conditions, configv1.HealthyCondition)
	}
}

func beInGoodHealth() gomegatypes.GomegaMatcher {
	return be(metav1.ConditionTrue, configv1.HealthyReason)
}

// beHeldFromRemoval matches a feature whose removal waits for what has all of the given parts.
func beHeldFromRemoval(parts ...string) gomegatypes.GomegaMatcher {
	return And(HaveField("Status", configv1.FeatureRemoving), HaveField("Awaiting", ContainElement(mention(parts...))))
}
