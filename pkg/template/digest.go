package template

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/template"
)

// digest hashes the text and what it reads of root. Digests are stored, and a new one
// makes new random values, so the encoding must not change between releases.
func digest(text string, read *reads, root any) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%d:%s", len(text), text)
	read.write(hash, "", root)
	return hex.EncodeToString(hash.Sum(nil))
}

// write states a fact a line. A map that is only passed through adds none,
// so it makes no difference whether it exists.
func (r *reads) write(w io.Writer, path string, value any) {
	if r.whole {
		fmt.Fprintf(w, "\n%s=", path)
		writeValue(w, value)
		return
	}
	if r.presence {
		fmt.Fprintf(w, "\n%s null=%t", path, value == nil)
	}
	if truth, _ := template.IsTrue(value); r.truth && truth {
		fmt.Fprintf(w, "\n%s true", path)
	}
	fields, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(r.fields)) {
		if field, ok := fields[key]; ok {
			r.fields[key].write(w, fmt.Sprintf("%s.%+q", path, key), field)
		}
	}
	if r.each != nil {
		r.each.writeElements(w, path, value)
	}
}

func (r *reads) writeElements(w io.Writer, path string, collection any) {
	switch collection := collection.(type) {
	case map[string]any:
		keys := slices.Sorted(maps.Keys(collection))
		fmt.Fprintf(w, "\n%s keys=%+q", path, keys)
		for _, key := range keys {
			r.write(w, fmt.Sprintf("%s[%+q]", path, key), collection[key])
		}
	case []any:
		fmt.Fprintf(w, "\n%s length=%d", path, len(collection))
		for i, item := range collection {
			r.write(w, fmt.Sprintf("%s[%d]", path, i), item)
		}
	default:
		(&reads{whole: true}).write(w, path, collection)
	}
}

func writeValue(w io.Writer, value any) {
	switch value := value.(type) {
	case map[string]any:
		fmt.Fprintf(w, "map %d:", len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			fmt.Fprintf(w, "%+q", key)
			writeValue(w, value[key])
		}
	case []any:
		fmt.Fprintf(w, "list %d:", len(value))
		for _, item := range value {
			writeValue(w, item)
		}
	case string:
		fmt.Fprintf(w, "%+q", value)
	default:
		fmt.Fprintf(w, "%v;", value)
	}
}
