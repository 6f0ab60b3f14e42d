package validation

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
)

// supported lists the fields that have their effect, each with all that is below it.
func supported() []string {
	fields := []string{
		"clusterSelector", "clusterRefs", "syncMode", "driftPolicy", "driftExclusions", "tier", "stopMatchingBehavior", "helmChartOrder",
	}
	for parent, children := range map[string]string{
		"policyRefs[0]":        "name namespace optional deploymentType",
		"kustomizationRefs[0]": "name namespace optional deploymentType path components targetNamespace",
		"helmCharts[0]": "repositoryURL repositoryName chartName chartVersion releaseName releaseNamespace " +
			"values valuesFrom helmChartAction registryCredentialsConfig",
		"helmCharts[0].options":                  "wait waitForJobs atomic timeout skipCRDs disableHooks labels description",
		"helmCharts[0].options.installOptions":   "createNamespace disableHooks",
		"helmCharts[0].options.upgradeOptions":   "maxHistory disableHooks",
		"helmCharts[0].options.uninstallOptions": "disableHooks",
	} {
		for child := range strings.FieldsSeq(children) {
			fields = append(fields, parent+"."+child)
		}
	}
	return append(fields,
		"helmCharts[0].options.disableOpenAPIValidation",   // Validation is always left to the API server.
		"helmCharts[0].options.upgradeOptions.resetValues", // Values are always reset.
		"helmCharts[0].options.upgradeOptions.recreate",    // Sveltos ignores it too.
		"policyRefs[0].path",                               // It is for Flux sources, whose kinds are reported.
	)
}

// eachField sets one field below value at a time, and calls visit while it is set.
func eachField(t *testing.T, value reflect.Value, path string, visit func(path string)) {
	defer value.SetZero()
	if slices.Contains(supported(), path) {
		return
	}
	switch value.Kind() {
	case reflect.Struct:
		for i := range value.NumField() {
			name, _, _ := strings.Cut(value.Type().Field(i).Tag.Get("json"), ",")
			if value.Field(i).CanSet() {
				eachField(t, value.Field(i), strings.Trim(path+"."+name, "."), visit)
			}
		}
		return
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		eachField(t, value.Index(0), path+"[0]", visit)
		return
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		switch target := value.Interface().(type) {
		case *bool: // It is a pointer because its default is true.
		case interface{ UnmarshalJSON([]byte) error }:
			_ = target.UnmarshalJSON([]byte("7")) // Being there is enough for those that take no number.
		default:
			eachField(t, value.Elem(), path, visit)
			return
		}
	case reflect.Map:
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(reflect.Zero(value.Type().Key()), reflect.Zero(value.Type().Elem()))
	case reflect.String:
		value.SetString("other")
	case reflect.Bool:
		value.SetBool(true)
	case reflect.Int, reflect.Int32, reflect.Int64:
		value.SetInt(7)
	default:
		t.Fatalf("%s: cannot set a %s", path, value.Type())
	}
	visit(path)
}

func TestNoFieldIsSilentlyIgnored(t *testing.T) {
	profile := &configv1.ClusterProfile{}
	var visited []string
	eachField(t, reflect.ValueOf(&profile.Spec).Elem(), "", func(path string) {
		visited = append(visited, path)
		if !slices.ContainsFunc(unsupported(profile), func(finding string) bool {
			field, _, _ := strings.Cut(strings.TrimPrefix(finding, "spec."), ":")
			return strings.HasPrefix(path, field)
		}) {
			t.Errorf("spec.%s is neither reported as unsupported nor listed as supported", path)
		}
	})
	NewWithT(t).Expect(visited).To(ContainElement(HavePrefix("helmCharts[0].options.upgradeOptions.")), "the walk should reach the leaves")
}

func TestCheck(t *testing.T) {
	const unsupported, invalid = configv1.UnsupportedReason, configv1.InvalidSpecReason
	for name, test := range map[string]struct{ profile, reason, mentions string }{
		"defaults, spelt out": {profile: `spec: {maxUpdate: 0%, policyRefs: [{kind: Secret, deploymentType: Remote, tier: 100}], helmCharts: [{helmChartAction: Install,
			options: {installOptions: {replace: true, recoverAfterConsecutiveFailures: 5}, uninstallOptions: {deletionPropagation: background}}}]}`},
		"a dry run":                 {"spec: {syncMode: DryRun}", unsupported, "spec.syncMode"},
		"local deployment":          {"spec: {kustomizationRefs: [{}, {deploymentType: Local}]}", unsupported, "spec.kustomizationRefs[1].deploymentType"},
		"an uninstall":              {"spec: {helmCharts: [{helmChartAction: Uninstall}]}", unsupported, "helmChartAction"},
		"a chart from Flux":         {"spec: {helmCharts: [{repositoryURL: 'GitRepository://flux/charts'}]}", unsupported, "repositoryURL"},
		"two fields":                {"spec: {reloader: true, dependsOn: [a]}", unsupported, "spec.reloader, spec.dependsOn"},
		"a tenant's identity":       {"metadata: {labels: {projectsveltos.io/serviceaccount-name: a}}", unsupported, "serviceaccount-name"},
		"a misspelt selector":       {"spec: {clusterSelector: {matchLabel: {a: b}}}", invalid, "spec.clusterSelector"},
		"a report of unseen drift":  {"spec: {driftPolicy: Report}", invalid, "spec.driftPolicy"},
		"a path that is no pointer": {"spec: {driftExclusions: [{paths: [spec.replicas]}]}", invalid, "spec.driftExclusions[0].paths"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			profile := &configv1.ClusterProfile{}
			g.Expect(yaml.UnmarshalStrict([]byte(strings.ReplaceAll(test.profile, "\t", " ")), profile)).To(Succeed())
			if test.reason == "" {
				g.Expect(Check(profile)).To(BeNil())
			} else {
				g.Expect(Check(profile)).To(And(HaveField("Reason", test.reason), HaveField("Message", ContainSubstring(test.mentions))))
			}
		})
	}
}
