package printable

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v2"
)

var texts = []struct{ name, text, line, stream string }{
	{"ordinary text", `größe 日本 "a\b" ✓`, `größe 日本 "a\b" ✓`, `größe 日本 "a\b" ✓`},
	{"an escape sequence", "\x1b[2Jok\x1b]0;title\a", `\x1b[2Jok\x1b]0;title\a`, `\u001b[2Jok\u001b]0;title\u0007`},
	{"its one-character form", "\u009b2J\x7f", `\u009b2J\x7f`, `\u009b2J\u007f`},
	{"overwriting", "Failed\rReady\b", `Failed\rReady\b`, `Failed\u000dReady\u0008`},
	{"lines and cells", "a\nb\tc\u2028d", `a\nb c\u2028d`, "a\nb\tc\\u2028d"},
	{"bidirectional overrides", "a\u202eb\u2066c", `a\u202eb\u2066c`, `a\u202eb\u2066c`},
	{"invisible characters", "a\u200bb\U000e0041", `a\u200bb\U000e0041`, `a\u200bb\udb40\udc41`},
	{"bytes that are not UTF-8", "a\x9b2J", "a\ufffd2J", "a\ufffd2J"},
}

func TestTextIsSpelledOut(t *testing.T) {
	for _, test := range texts {
		t.Run(test.name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(Line(test.text)).To(Equal(test.line))
			var stream bytes.Buffer
			g.Expect(io.WriteString(Writer(&stream), test.text)).To(Equal(len(test.text)))
			g.Expect(stream.String()).To(Equal(test.stream))
		})
	}
}

func TestDataKeepsItsMeaning(t *testing.T) {
	for _, test := range texts {
		t.Run(test.name, func(t *testing.T) {
			g := NewWithT(t)
			text := strings.ToValidUTF8(test.text, "?")
			data := map[string][]string{text: {text, "first\n" + text + "\n", "yes", "010"}}
			var fromJSON, fromYAML map[string][]string

			var stream bytes.Buffer
			g.Expect(json.NewEncoder(Writer(&stream)).Encode(data)).To(Succeed())
			g.Expect(bytes.ContainsFunc(stream.Bytes(), isHidden)).To(BeFalse())
			g.Expect(json.Unmarshal(stream.Bytes(), &fromJSON)).To(Succeed())
			g.Expect(fromJSON).To(Equal(data))

			document, err := yaml.Marshal(data)
			g.Expect(err).NotTo(HaveOccurred())
			document, err = YAML(document)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(bytes.ContainsFunc(document, isHidden)).To(BeFalse())
			g.Expect(yaml.Unmarshal(document, &fromYAML)).To(Succeed())
			g.Expect(fromYAML).To(Equal(data))
		})
	}
}
