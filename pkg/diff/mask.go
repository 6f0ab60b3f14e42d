package diff

import (
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// The masks say whether a value changes, and nothing else about it.
const (
	masked       = "***"
	maskedBefore = "*** (before)"
	maskedAfter  = "*** (after)"
)

const (
	// A shorter secret is recognised only where it is the whole value.
	minPart = 4
	// A shorter one is not recognised inside a word.
	minInWord = 8
)

// Mask says which values may not be shown, beyond the data of a Secret. Keys, and an object's kind and name, always are.
type Mask struct {
	// Confidential hides every value.
	Confidential bool

	// Secrets hides, whole, each value that contains one of these, also escaped or in base64.
	Secrets []string
}

// Apply returns a copy of an object that is safe to show.
func (m Mask) Apply(object *unstructured.Unstructured) *unstructured.Unstructured {
	safe := object.DeepCopy()
	dropLastApplied(safe.Object)
	m.hide(nil, safe.Object)
	return safe
}

// hide masks two versions of an object in place. Either may be nil.
func (m Mask) hide(before, after map[string]any) {
	isSecret := func(fields map[string]any) bool { return fields["apiVersion"] == "v1" && fields["kind"] == "Secret" }
	h, secret := hider{forms: formsOf(m.Secrets)}, isSecret(before) || isSecret(after)
	for key := range sets.KeySet(before).Union(sets.KeySet(after)) {
		switch key {
		case "apiVersion", "kind":
		case "metadata":
			from, _ := before[key].(map[string]any)
			to, _ := after[key].(map[string]any)
			h.fields(from, to, m.Confidential, "name", "namespace")
		default:
			h.field(before, after, key, m.Confidential || secret && (key == "data" || key == "stringData"))
		}
	}
}

// hider walks both versions together. A value that is secret in one is hidden
// in the other too, since that is most likely the secret that it replaces.
type hider struct {
	forms []string
}

func (h hider) fields(before, after map[string]any, all bool, public ...string) {
	for key := range sets.KeySet(before).Union(sets.KeySet(after)).Delete(public...) {
		h.field(before, after, key, all)
	}
}

func (h hider) field(before, after map[string]any, key string, all bool) {
	from, to := h.values(before[key], after[key], all)
	if from != nil {
		before[key] = from
	}
	if to != nil {
		after[key] = to
	}
}

// values returns nil for a value that is nil.
func (h hider) values(before, after any, all bool) (from, to any) {
	beforeMap, beforeIsMap := before.(map[string]any)
	afterMap, afterIsMap := after.(map[string]any)
	beforeList, beforeIsList := before.([]any)
	afterList, afterIsList := after.([]any)
	switch {
	case (beforeIsMap || before == nil) && (afterIsMap || after == nil):
		h.fields(beforeMap, afterMap, all)
	case (beforeIsList || before == nil) && (afterIsList || after == nil):
		h.items(beforeList, afterList, all)
	case !all && !h.reveals(before) && !h.reveals(after):
	case before == nil:
		return nil, masked
	case after == nil:
		return masked, nil
	case reflect.DeepEqual(before, after):
		return masked, masked
	default:
		return maskedBefore, maskedAfter
	}
	return before, after
}

// items pairs the items of two lists by name where they have one, as variables and containers do, and else by position.
func (h hider) items(before, after []any, all bool) {
	unpaired := map[string]int{}
	for i, key := range keysOf(before) {
		unpaired[key] = i
	}
	for j, key := range keysOf(after) {
		if i, found := unpaired[key]; found {
			before[i], after[j] = h.values(before[i], after[j], all)
			delete(unpaired, key)
		} else {
			_, after[j] = h.values(nil, after[j], all)
		}
	}
	for _, i := range unpaired {
		before[i], _ = h.values(before[i], nil, all)
	}
}

func keysOf(items []any) (keys []string) {
	seen := map[string]int{}
	for _, item := range items {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		keys = append(keys, strconv.Itoa(seen[name])+" "+name)
		seen[name]++
	}
	return keys
}

func (h hider) reveals(value any) bool {
	if value == nil || len(h.forms) == 0 {
		return false
	}
	text := fmt.Sprint(value)
	if number, ok := value.(float64); ok {
		text = strconv.FormatFloat(number, 'f', -1, 64)
	}
	var decoded string
	if data, err := base64.StdEncoding.DecodeString(text); err == nil {
		decoded = string(data)
	}
	return slices.ContainsFunc(h.forms, func(form string) bool { return contains(text, form) || contains(decoded, form) })
}

// formsOf lists the ways in which templates write secrets. Indenting one of several lines leaves only its lines as they were.
func formsOf(secrets []string) []string {
	forms := sets.New[string]()
	add := func(secret string) {
		quoted := strconv.Quote(secret)
		forms.Insert(secret, strings.TrimSpace(secret), quoted[1:len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(secret)))
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); len(line) >= minInWord {
				forms.Insert(line)
			}
		}
	}
	for _, secret := range secrets {
		add(secret)
		if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil {
			add(string(decoded))
		}
		if number, err := strconv.ParseFloat(secret, 64); err == nil {
			forms.Insert(fmt.Sprint(number), strconv.FormatFloat(number, 'f', -1, 64))
		}
	}
	return forms.Delete("").UnsortedList()
}

func contains(text, form string) bool {
	switch {
	case len(form) < minPart:
		return text == form
	case len(form) >= minInWord:
		return strings.Contains(text, form)
	}
	for {
		before, after, found := strings.Cut(text, form)
		if !found {
			return false
		}
		left, _ := utf8.DecodeLastRuneInString(before)
		right, _ := utf8.DecodeRuneInString(after)
		if !unicode.IsLetter(left) && !unicode.IsLetter(right) {
			return true
		}
		text = after
	}
}
