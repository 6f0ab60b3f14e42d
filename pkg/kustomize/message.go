package kustomize

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"sigs.k8s.io/kustomize/api/types"
)

const (
	maxMessageBytes = 1500
	// Shorter values would match ordinary words.
	minSecretBytes = 4
	hidden         = "[hidden]"
)

// secrets remembers where a build could have met Secret values, since Kustomize's errors quote whole objects and patches.
type secrets struct {
	// documents are all the files that were read.
	documents [][]byte
	// generatorInputs hold KEY=value lines, or values alone.
	generatorInputs []string
}

func (s *secrets) noteGenerators(k *types.Kustomization, files *tree, directory string) {
	for _, generator := range k.SecretGenerator {
		s.generatorInputs = append(s.generatorInputs, generator.LiteralSources...)
		for _, file := range generatorFiles(generator.KvPairSources) {
			if name, err := files.resolve(path.Join(directory, file)); err == nil {
				s.generatorInputs = append(s.generatorInputs, string(files.entries[name].content))
			}
		}
	}
}

var (
	// quotedInput matches where Kustomize and the YAML libraries quote a patch, an object or a scalar.
	quotedInput = regexp.MustCompile(`(?s)(patch: )".*|(map\[[\w {}]+\]interface \{\})\{.*|(invalid utf8 bytes).*` +
		"|(with config: )`\n.*?\n`|(!!\\w+ )`[^`]*`|(unknown anchor )'[^']*'")
	dataField = regexp.MustCompile(`^(.*?)\b(?:data|stringData|value)"?:(.*)`)
)

func (s *secrets) redact(message string) string {
	message = quotedInput.ReplaceAllString(message, "${1}${2}${3}${4}${5}${6}"+hidden)
	var values []string
	for _, input := range s.generatorInputs {
		for line := range strings.Lines(input) {
			_, value, _ := strings.Cut(line, "=")
			values = append(values, line, value)
		}
	}
	for _, document := range s.documents {
		if bytes.Contains(document, []byte("Secret")) {
			values = append(values, dataValues(string(document))...)
		}
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, value := range values {
		if value = strings.Trim(value, " \t\r\n\"'"); len(value) >= minSecretBytes {
			quoted := strconv.Quote(value)
			message = strings.ReplaceAll(strings.ReplaceAll(message, value, hidden), quoted[1:len(quoted)-1], hidden)
		}
	}
	return message
}

// dataValues finds what is written under data, stringData or a patch's value.
// It goes by lines because the text may be broken, or a patch inside a string.
func dataValues(text string) []string {
	var values []string
	blockIndent := -1
	for line := range strings.Lines(text) {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		switch match := dataField.FindStringSubmatch(line); {
		case strings.TrimSpace(line) == "":
			continue
		case blockIndent >= 0 && indent > blockIndent:
		case match != nil:
			blockIndent, line = indent, match[2]
		default:
			blockIndent = -1
			continue
		}
		values = append(values, line)
		for part := range strings.SplitSeq(line, ",") {
			if _, value, hasKey := strings.Cut(part, ":"); hasKey {
				values = append(values, strings.TrimRight(value, "}] \r\n"))
			}
		}
	}
	return values
}

// oneLine makes a message fit for status. Of a long one it keeps both ends, since the cause comes last.
func oneLine(message string) string {
	message = strings.Join(strings.FieldsFunc(message, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	if len(message) > maxMessageBytes {
		message = message[:maxMessageBytes/2] + " ... " + message[len(message)-maxMessageBytes/2:]
	}
	return strings.ToValidUTF8(message, "")
}
