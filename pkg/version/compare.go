package version

import (
	"cmp"
	"regexp"
	"strconv"

	utilversion "k8s.io/apimachinery/pkg/util/version"
)

// described is what "git describe" adds to a tag. Semantic versioning would put such a build before its tag.
var described = regexp.MustCompile(`(?:-(\d+)-g[0-9a-f]+)?(?:-dirty)?$`)

// IsNewer reports whether one build is known to be later than another. One that is named by its commit alone never is.
func IsNewer(build, than string) bool {
	tag, commits := parse(build)
	otherTag, otherCommits := parse(than)
	if tag == nil || otherTag == nil {
		return false
	}
	order, _ := tag.Compare(otherTag.String()) // It has been parsed before.
	return cmp.Or(order, commits-otherCommits) > 0
}

func parse(build string) (tag *utilversion.Version, commitsSince int) {
	suffix := described.FindStringSubmatch(build)
	// These are left nil and 0 where there is no such part.
	tag, _ = utilversion.ParseSemantic(build[:len(build)-len(suffix[0])])
	commitsSince, _ = strconv.Atoi(suffix[1])
	return tag, commitsSince
}
