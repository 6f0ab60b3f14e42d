package lint

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	configv1 "capstan.dev/capstan/api/config/v1beta1"
	"capstan.dev/capstan/pkg/fleetview"
	"capstan.dev/capstan/pkg/manifest"
	"capstan.dev/capstan/pkg/patch"
	"capstan.dev/capstan/pkg/render"
	"capstan.dev/capstan/pkg/script"
	"capstan.dev/capstan/pkg/template"
)

// isSource reports whether the object is a ConfigMap or a Secret.
func (d *document) isSource() bool {
	kind := d.Object.GetKind()
	return d.Object.GetAPIVersion() == "v1" && (kind == render.ConfigMapKind || kind == render.SecretKind)
}

// checkSource finds what an API server would refuse in a ConfigMap or Secret. A misspelt "data" would read as empty content.
func checkSource(d *document) {
	kind := reflect.TypeFor[corev1.ConfigMap]()
	if d.Object.GetKind() == render.SecretKind {
		kind = reflect.TypeFor[corev1.Secret]()
	}
	checkFieldNames(d, shapeOf(kind))
	d.refuse(checkMetadata(d, true))

	for _, section := range []string{"data", "binaryData", "stringData"} {
		entries, isMap := d.Object.Object[section].(map[string]any)
		if !isMap && d.Object.Object[section] != nil {
			d.malformed = true
			d.fail(section, "want a map of keys to text")
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			path := section + "[" + key + "]"
			if problems := validation.IsConfigMapKey(key); len(problems) > 0 {
				d.fail(path, "%s", problems[0])
			}
			switch value := entries[key].(type) {
			case nil:
			case string:
				if _, err := base64.StdEncoding.DecodeString(value); err != nil && section == "binaryData" {
					d.malformed = true
					d.fail(path, "it is not base64")
				}
			case map[string]any, []any:
				d.malformed = true
				d.fail(path, `want text; put "|" after the colon`)
			default:
				d.malformed = true
				d.fail(path, "want text; quote it")
			}
		}
	}
}

// use is one way in which a profile reads a source.
type use struct {
	path string
	ref  configv1.ValueFrom
	// parse is nil where any text will do.
	parse func(text []byte) error
}

func usesOf(p profile) (uses []use) {
	spec := p.GetSpec()
	add := func(ref configv1.ValueFrom, parse func([]byte) error, format string, args ...any) {
		uses = append(uses, use{path: p.spec + fmt.Sprintf(format, args...), ref: ref, parse: parse})
	}
	for i, ref := range spec.PolicyRefs {
		add(configv1.ValueFrom{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}, errorOf(manifest.Parse), ".policyRefs[%d]", i)
	}
	for i, ref := range spec.KustomizationRefs {
		add(configv1.ValueFrom{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}, nil, ".kustomizationRefs[%d]", i)
		for j, values := range ref.ValuesFrom {
			add(values, nil, ".kustomizationRefs[%d].valuesFrom[%d]", i, j)
		}
	}
	for i, chart := range spec.HelmCharts {
		for j, values := range chart.ValuesFrom {
			add(values, checkValues, ".helmCharts[%d].valuesFrom[%d]", i, j)
		}
	}
	for i, ref := range spec.PatchesFrom {
		add(ref, errorOf(patch.ParsePair), ".patchesFrom[%d]", i)
	}
	return uses
}

func errorOf[T any](parse func([]byte) (T, error)) func([]byte) error {
	return func(text []byte) error {
		_, err := parse(text)
		return err
	}
}

// doubtError is about a text that the hub accepts, but may not read as its author meant.
type doubtError struct{ error }

func checkValues(text []byte) error {
	if _, err := manifest.ParseValues(text); err != nil {
		return err
	}
	// A duplicate key is all that is left to find.
	if err := manifest.Proofread(text); err != nil {
		return doubtError{fmt.Errorf("%w; as with helm, the last one counts", err)}
	}
	return nil
}

// checkContent reads each source as the profiles that name it would.
func checkContent(documents []*document, profiles []profile) {
	for _, d := range documents {
		if !d.isSource() || d.malformed {
			continue
		}
		source, err := render.SourceOf(d.Object)
		if err != nil {
			d.fail("", "%v", err)
			continue
		}
		isCode := checkCode(d, source)
		for _, p := range profiles {
			for _, u := range usesOf(p) {
				if u.names(d, p) {
					u.check(d, p, source, isCode)
				}
			}
		}
	}
}

// checkCode reports whether the source holds templates or scripts, whose output only a cluster can tell.
func checkCode(d *document, source *render.Source) bool {
	annotations := d.Object.GetAnnotations()
	_, isTemplate := annotations[configv1.TemplateAnnotation]
	_, isLua := annotations[configv1.LuaAnnotation]
	switch {
	case isTemplate:
		d.checkTexts(source, func(text []byte) error {
			text, err := manifest.ToUTF8(text)
			if err != nil {
				return err
			}
			return template.Check("data", string(text))
		})
	case isLua:
		d.checkTexts(source, func(text []byte) error {
			text, err := manifest.DecodeText(text)
			if err != nil {
				return err
			}
			_, err = script.CompileLua(string(text))
			// The parser quotes the script.
			if failure, ok := errors.AsType[*script.Error](err); ok && d.Object.GetKind() == render.SecretKind {
				return &script.Error{Line: failure.Line, Message: "invalid Lua"}
			}
			return err
		})
	default:
		for _, key := range slices.Sorted(maps.Keys(annotations)) {
			if near := fleetview.Nearest(key, []string{configv1.TemplateAnnotation, configv1.LuaAnnotation}); len(near) > 0 {
				d.warn("metadata.annotations["+key+"]", "did you mean %q?", near[0])
			}
		}
	}
	return isTemplate || isLua
}

// names reports whether the use is of this source, for some cluster.
func (u use) names(d *document, p profile) bool {
	namespace := u.ref.Namespace
	if namespace == "" {
		namespace = p.GetNamespace()
	}
	return u.ref.Kind == d.Object.GetKind() && u.ref.Name == d.Object.GetName() && (namespace == "" || namespace == d.Object.GetNamespace())
}

func (u use) check(d *document, p profile, source *render.Source, isCode bool) {
	switch {
	case u.ref.Kind == render.SecretKind && source.Type != configv1.ContentSecretType:
		d.fail("type", "it must be %s, since %s deploys this Secret in %s", configv1.ContentSecretType, p.document.name(), u.path)
	case u.parse != nil && !isCode:
		d.checkTexts(source, func(text []byte) error {
			err := u.parse(text)
			if err != nil && template.HasActions(string(text)) {
				return fmt.Errorf("%w; a template needs the annotation %s", err, configv1.TemplateAnnotation)
			}
			return err
		})
	}
}

func (d *document) checkTexts(source *render.Source, check func(text []byte) error) {
	for _, key := range source.DocumentKeys() {
		err := check(source.Data[key])
		if err == nil {
			continue
		}
		section := "data"
		for _, other := range []string{"binaryData", "stringData"} {
			if _, found, _ := unstructured.NestedFieldNoCopy(d.Object.Object, other, key); found {
				section = other
			}
		}
		path := section + "[" + key + "]"
		problem := d.problemInText(path, err.Error())
		if section == "binaryData" || section == "data" && d.Object.GetKind() == render.SecretKind {
			problem.Line, problem.Message = d.Line(path), err.Error() // Base64 has no lines to point at.
		}
		_, problem.Warning = errors.AsType[doubtError](err)
		d.report(problem)
	}
}
