// Package saved writes a clean YAML text again as people, editors and other programs save it.
package saved

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"sigs.k8s.io/yaml"
)

// DuplicateKey names the form that repeats a key with its value, which Helm accepts.
const DuplicateKey = "a duplicate key"

// Form is one way to save a text. The clean text is in block style, has "---" between
// its documents, and ends with an indented line of the form "key: word".
type Form struct {
	Name string
	Save func(clean string) string

	// Cause is what a reader must say. It is empty if the reader must get what it gets from the clean text.
	Cause string
	// line is that of the mistake, counted from the clean text's last, which is 1. It is 0 for the whole text.
	line int
}

// Line returns the line that a reader must name with the Cause, or 0.
func (f Form) Line(clean string) int {
	if f.line == 0 {
		return 0
	}
	return strings.Count(clean, "\n") + f.line - 1
}

// Message returns the Cause after its line.
func (f Form) Message(clean string) string {
	if f.line == 0 {
		return f.Cause
	}
	return fmt.Sprintf("line %d: %s", f.Line(clean), f.Cause)
}

// Encodings returns the forms that a text can have even if it is not YAML.
func Encodings() []Form {
	windows := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	return []Form{
		{Name: "a byte order mark", Save: around("\ufeff", "")},
		{Name: "CRLF", Save: replace("\n", "\r\n")},
		{Name: "CR", Save: replace("\n", "\r")},
		{Name: "UTF-16 and CRLF", Save: func(text string) string { return encode(windows)(replace("\n", "\r\n")(text)) }},
		{Name: "UTF-16 big-endian", Save: encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM))},
		{Name: "UTF-16 with no mark", Save: encode(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM))},
		{Name: "UTF-32", Save: encode(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM))},
	}
}

// Forms returns Encodings, and the other forms that any YAML can have.
func Forms() []Form {
	const specialSpace = "a non-breaking or other special space (U+00A0)"
	return append(Encodings(), []Form{
		{Name: "marked files joined", Save: func(text string) string { return "\ufeff" + replace("---\n", "---\n\ufeff")(text) }},
		{Name: "no last line end", Save: strings.TrimSpace},
		{Name: "tabs between words", Save: lastLine("$indent$key:\t$word\t# note\t")},
		{Name: "comments", Save: func(text string) string { return "# “Café”\n\n" + lastLine("# a: b\n$0 # c\n\n# d")(text) }},
		{Name: "empty documents", Save: func(text string) string {
			return "---\n# none\n---\n" + replace("---\n", "---\n---\nnull\n---\n")(text) + "---\n---\n"
		}},
		{Name: "comments after markers", Save: eachDocument(around("--- # next\n", ""), "")},
		{Name: "blanks after markers", Save: eachDocument(around("---\t \n", ""), "")},
		{Name: "end markers", Save: eachDocument(around("", "...\n"), "")},
		{Name: "directives", Save: eachDocument(around("%YAML 1.2\n---\n", "...\n"), "")},
		{Name: "anchors and merge keys", Save: lastLine("$indent<<: [&shared {$key: $word}, *shared]")},
		{Name: "JSON, a line each", Save: eachDocument(asJSON(""), "")},
		{Name: "JSON with tabs", Save: eachDocument(asJSON("\t"), "---\n")},

		{DuplicateKey, lastLine("$0\n$0"), "duplicate key", 2},
		{"a tab as indentation", lastLine("\t$key: $word"), "invalid YAML: indent with spaces, not tabs", 1},
		{"non-breaking indentation", lastLine("\u00a0\u00a0$key: $word"), specialSpace, 1},
		{"a non-breaking space after a colon", lastLine("$indent$key:\u00a0$word"), specialSpace, 1},
		{"a non-breaking space after a value", lastLine("$0\u00a0"), specialSpace, 1},
		{"a zero-width space", lastLine("$indent\u200b$key: $word"), "there is an invisible character (U+200B)", 1},
		{"curly quotes", lastLine("$indent$key: “$word”"), "a curly quote (U+201C)", 1},
		{"one curly quote", lastLine("$indent$key: \"$word”"), "a curly quote (U+201D)", 1},
		{"Latin-1", lastLine("$0 # caf\xe9"), "the text is neither UTF-8 nor UTF-16", 1},
		{"UTF-16 appended", around("", "#\x00\n\x00"), "there are NUL bytes", 2},
		{"an end-of-file character", around("", "\x1a"), "control characters are not allowed, and there is a U+001A", 2},
		{"a merge conflict", lastLine("<<<<<<< HEAD\n$0\n=======\n$0\n>>>>>>> main"), "a merge conflict has not been resolved", 1},
		{"a code fence", around("", "```\n"), "this is the fence of a Markdown code block", 2},
		{"rich text", around(`{\rtf1\ansi `, "}"), "this is rich text", 0},
		{"a web page", around("\n<!DOCTYPE html>\n<pre>\n", "</pre>"), "this is a web page", 0},
		{"a zip archive", around("PK\x03\x04", ""), "this is a zip archive", 0},
		{"a Git LFS pointer", around("version https://git-lfs.github.com/spec/v1\n", ""), "this is a Git LFS pointer", 0},
	}...)
}

// ObjectForms returns Forms, and those that only Kubernetes objects have. Their metadata is in block style, without annotations.
func ObjectForms() []Form {
	exported := func(object string) string {
		if strings.Contains(object, "\nspec:\n") {
			object += "status: {observedGeneration: 2}\n"
		}
		return strings.Replace(object, "\nmetadata:\n", `
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: "{}"
  creationTimestamp: "2024-01-02T03:04:05Z"
  generation: 2
  managedFields: [{manager: kubectl, operation: Update, fieldsType: FieldsV1, fieldsV1: {"f:data": {}}}]
  ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: 7d2f}]
  resourceVersion: "7"
  uid: 6b1c
`, 1)
	}
	listed := func(object string) string {
		return "apiVersion: v1\nkind: List\nmetadata: {resourceVersion: \"\"}\nitems:\n- " + strings.ReplaceAll(strings.TrimSpace(exported(object)), "\n", "\n  ") + "\n"
	}
	return append(Forms(),
		Form{Name: "kubectl get -o yaml", Save: eachDocument(exported, "---\n")},
		Form{Name: "kubectl get -o yaml, as a List", Save: eachDocument(listed, "---\n")},
	)
}

// Bystanders returns, by name, files that lie among manifests and are none.
func Bystanders() map[string]string {
	return map[string]string{
		"README.md":  "# Web\n\nNote: set {{ the domain }}\n",
		"README":     "Apply it:\n\napiVersion: v1\nkind: Example\n",
		".DS_Store":  "\x00\x00\x00\x01Bud1",
		"._web.yaml": "\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X",
	}
}

func around(before, after string) func(string) string {
	return func(text string) string { return before + text + after }
}

func replace(old, with string) func(string) string { return strings.NewReplacer(old, with).Replace }

func encode(in encoding.Encoding) func(string) string {
	return func(text string) string { return must(in.NewEncoder().String(text)) }
}

var setting = regexp.MustCompile(`^(?P<indent> +)(?P<key>[\w-]+): (?P<word>\S+)$`)

// lastLine replaces the last line as regexp.Expand does.
func lastLine(with string) func(string) string {
	return func(text string) string {
		text = strings.TrimSuffix(text, "\n")
		start := strings.LastIndexByte(text, '\n') + 1
		if !setting.MatchString(text[start:]) {
			panic(fmt.Sprintf("the last line, %q, is not an indented key and a word", text[start:]))
		}
		return text[:start] + setting.ReplaceAllString(text[start:], with) + "\n"
	}
}

func eachDocument(save func(string) string, separator string) func(string) string {
	return func(text string) string {
		documents := strings.Split(text, "\n---\n")
		for i, document := range documents {
			documents[i] = save(strings.TrimSuffix(document, "\n") + "\n")
		}
		return strings.Join(documents, separator)
	}
}

func asJSON(indent string) func(string) string {
	return func(document string) string {
		compact := must(yaml.YAMLToJSON([]byte(document)))
		var indented bytes.Buffer
		if indent == "" || json.Indent(&indented, compact, "", indent) != nil {
			return string(compact) + "\n"
		}
		return indented.String() + "\n"
	}
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}
