package main

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
)

const preface = `# API reference

` + "`make generate`" + ` writes this page from the CRDs; to change it, edit the comments in ` + "`api/`" + `.
A type that several fields share is described once, under the first of them.

`

var markdown = strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`, "_", `\_`)

func (a *api) reference() []byte {
	page := bytes.NewBufferString(preface)
	page.WriteString("| Kind | apiVersion | Scope |\n|---|---|---|\n")
	for _, k := range a.kinds {
		var versions []string
		for _, version := range k.Spec.Versions {
			if name := "`" + k.Spec.Group + "/" + version.Name + "`"; version.Deprecated {
				versions = append(versions, "deprecated: "+name)
			} else {
				versions = slices.Insert(versions, 0, name)
			}
		}
		fmt.Fprintf(page, "| %s | %s | %s |\n", link(k.Spec.Names.Kind, k.Spec.Names.Kind), strings.Join(versions, "; "), k.Spec.Scope)
	}
	for _, k := range a.kinds {
		for i, t := range k.types {
			fields := slices.Sorted(maps.Keys(t.Properties))
			if i == 0 {
				fmt.Fprintf(page, "\n## %s\n\n%s\n", t.name, prose(t.Description))
				fields = slices.DeleteFunc(fields, func(name string) bool { return name == "apiVersion" || name == "kind" || name == "metadata" })
			} else {
				fmt.Fprintf(page, "\n### %s\n", t.name)
			}
			writeFields(page, t, fields)
		}
	}
	return page.Bytes()
}

func writeFields(page *bytes.Buffer, t objectType, names []string) {
	page.WriteString("\n| Field | Type | Meaning |\n|---|---|---|\n")
	for _, name := range names {
		field := t.Properties[name]
		facts := []string{typeOf(field)}
		if slices.Contains(t.Required, name) {
			facts = append(facts, "required")
		}
		if field.Default != nil {
			facts = append(facts, "default `"+string(field.Default.Raw)+"`")
		}
		fmt.Fprintf(page, "| `%s` | %s | %s |\n", name, strings.Join(facts, "; "), prose(field.Description))
	}
	if len(t.XValidations) > 0 {
		page.WriteString("\nThe API server also checks:\n\n")
	}
	for _, rule := range t.XValidations {
		fmt.Fprintf(page, "- %s\n", prose(rule.Message))
	}
}

func typeOf(field schema) string {
	switch {
	case field.Ref != nil:
		return link("object", *field.Ref)
	case field.Items != nil:
		return "list of " + typeOf(*field.Items.Schema)
	case field.AdditionalProperties != nil && field.AdditionalProperties.Schema != nil:
		return "map of " + typeOf(*field.AdditionalProperties.Schema)
	case len(field.Enum) > 0:
		var values []string
		for _, value := range field.Enum {
			values = append(values, "`"+string(value.Raw)+"`")
		}
		return strings.Join(values, " or ")
	case field.XIntOrString:
		return "integer or string"
	case field.Format == "date-time":
		return "time"
	case field.Format == "byte":
		return "base64"
	case field.Type == "" && ptr.Deref(field.XPreserveUnknownFields, false):
		return "any"
	default:
		return field.Type
	}
}

func link(text, typeName string) string {
	return fmt.Sprintf("[%s](#%s)", text, strings.ToLower(strings.ReplaceAll(typeName, ".", "")))
}

func prose(description string) string { return markdown.Replace(oneLine(description)) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
