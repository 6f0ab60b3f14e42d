package validation

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/template"
)

// These match a field's route: the names in its path, with * for the key of a map.
var (
	templated = regexp.MustCompile(`^(helmCharts|policyRefs|kustomizationRefs|patchesFrom)\.|^patches\.patch$|^templateResourceRefs\.resource\.name(space)?$`)
	// literal fields would take braces as they are, which their author cannot have meant.
	literal = regexp.MustCompile(`\.remoteURL\.url$|\.targetNamespace$|^dependsOn$|^setRefs$|^patches\.target\.|^clusterRefs\.|(Checks|Healths)\.namespace$`)
	// hubNamespace is that of an object which the hub reads.
	hubNamespace = regexp.MustCompile(`^(helmCharts|policyRefs|kustomizationRefs|patchesFrom|templateResourceRefs)\.(\w+\.)*namespace$`)
)

// inTexts judges each string of a spec by what kind of field holds it.
func inTexts(profile configv1.AnyProfile) (found findings) {
	own := profile.GetNamespace()
	eachText(reflect.ValueOf(profile.GetSpec()), specPath, "", func(path *field.Path, route, text string) {
		switch {
		case !template.HasActions(text):
			if own != "" && text != "" && text != own && hubNamespace.MatchString(route) {
				found.add(path, "a Profile reads only its own namespace, "+own)
			}
		case literal.MatchString(route):
			found.add(path, "it cannot be a template")
		case templated.MatchString(route):
			if err := template.Check("", text); err != nil {
				found.add(path, strings.TrimLeft(strings.TrimPrefix(err.Error(), "template"), " ,:"))
			}
		}
	})
	return found
}

func eachText(value reflect.Value, path *field.Path, route string, visit func(path *field.Path, route, text string)) {
	switch value.Kind() {
	case reflect.String:
		visit(path, strings.TrimPrefix(route, "."), value.String())
	case reflect.Pointer:
		eachText(value.Elem(), path, route, visit)
	case reflect.Slice:
		for i := range value.Len() {
			eachText(value.Index(i), path.Index(i), route, visit)
		}
	case reflect.Map:
		keys := value.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			eachText(value.MapIndex(key), path.Key(key.String()), route+".*", visit)
		}
	case reflect.Struct:
		for i := range value.NumField() {
			declared := value.Type().Field(i)
			if name, _, _ := strings.Cut(declared.Tag.Get("json"), ","); name != "" {
				eachText(value.Field(i), path.Child(name), route+"."+name, visit)
			} else if declared.Anonymous {
				eachText(value.Field(i), path, route, visit)
			}
		}
	}
}
