package manifest

import (
	"bytes"
	"path"
	"regexp"
)

var (
	bystanderName = regexp.MustCompile(`(?i)^(readme(\.(txt|rst|adoc))?|.*\.md|\._.*|\.DS_Store|Thumbs\.db|desktop\.ini|\.git(ignore|attributes))$`)
	objectStart   = regexp.MustCompile(`^(apiVersion|kind):`)
)

// IsBystander reports whether a file is documentation, or what a desktop leaves in a folder.
// One that begins as an object is not, whatever its name, since passing over it would remove that object.
func IsBystander(name string, data []byte) bool {
	if !bystanderName.MatchString(path.Base(name)) {
		return false
	}
	text, err := DecodeText(data)
	if err != nil {
		return true
	}
	for line := range bytes.Lines(text) {
		if !isBlank(line) && markerWidth(line) == 0 {
			return !objectStart.Match(line)
		}
	}
	return false
}
