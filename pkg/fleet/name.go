package fleet

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"capstan.dev/capstan/pkg/content"
)

const hashLength = 10

// Fit returns name if it is at most limit bytes, and otherwise cuts and hashes it.
func Fit(name string, limit int) string {
	if len(name) <= limit {
		return name
	}
	return Unique(name, limit, name)
}

// LabelValue returns a profile's or a cluster's name as the hub's labels have it.
func LabelValue(name string) string { return Fit(name, validation.LabelValueMaxLength) }

// Unique returns a name of at most limit bytes that starts like stem and ends
// in a hash of identity, which alone keeps it apart from others.
func Unique(stem string, limit int, identity ...string) string {
	stem = stem[:min(len(stem), limit-hashLength-1)]
	return strings.TrimRight(stem, "-.") + "-" + content.DigestOf(identity)[:hashLength]
}
