package limits

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const root = "../.."

// stated lists, for each row of the table, the constants that its figures are, in their order.
var stated = map[string]string{
	"One fetch":                          "pkg/source: fetch response",
	"A commit, tarball or artifact":      "pkg/source: downloadBytes snapshotBytes maxEntries",
	"The files that one reference reads": "pkg/source: bundleBytes maxUnpackedBytes",
	"A repository's index":               "pkg/source: indexBytes maxIndexVersions",
	"A chart, packed":                    "pkg/source: archiveBytes",
	"A chart with its subcharts":         "pkg/helm: maxUnpackedBytes maxSubchartDepth maxValuesBytes",
	"Rendering a chart":                  "pkg/helm: maxRenderTime maxMemoryBytes maxOutputBytes maxLookups",
	"Helm's record of a release":         "pkg/helm: maxRecordSize",
	"Building a kustomization":           "pkg/kustomize: buildTimeout maxMemoryBytes maxOutputBytes maxEntries",
	"A file of manifests or values":      "pkg/manifest: maxTextBytes maxObjects maxAliasBytes",
	"One document":                       "pkg/manifest: maxDocumentBytes maxValues maxDepth",
	"A JSON patch":                       "pkg/patch: maxOperations maxObjectBytes",
	"A template's text":                  "pkg/template: maxTextBytes maxActions maxCodeBytes maxDepth",
	"Running a template":                 "pkg/template: maxDuration maxSteps maxWorkBytes maxOutputBytes",
	"A Lua script's text":                "pkg/script: maxScriptBytes maxTerms maxDepth",
	"Running a Lua script":               "pkg/script: maxDuration maxSteps maxWorkBytes maxOutputBytes",
	"A CEL rule":                         "pkg/script: maxDuration maxCELCost",
	"What one selector of a check reads": "pkg/check: maxSelectedBytes",
	"One source or chart, rendered":      "pkg/content: MaxSize",
	"Profiles on one cluster":            "controllers/hub/delivery: maxProfiles",
}

var (
	figure = regexp.MustCompile(`(\d[\d,]*)(?: (KiB|MiB|GiB|minutes?)\b)?`)
	units  = map[string]int64{"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "minute": 60, "minutes": 60}

	imported = strings.NewReplacer("time.Second", "1", "time.Minute", "60", "corev1.MaxSecretSize", "1048576")
)

func TestTheTableStatesTheLimitsOfTheCode(t *testing.T) {
	g := NewWithT(t)
	page, err := os.ReadFile(root + "/docs/guarantees.md")
	g.Expect(err).NotTo(HaveOccurred())
	_, table, _ := strings.Cut(string(page), "| What | Limit |\n|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")

	written, enforced := map[string][]int64{}, map[string][]int64{}
	for row := range strings.Lines(table) {
		what, limits, _ := strings.Cut(strings.Trim(row, "| \n"), " | ")
		for _, match := range figure.FindAllStringSubmatch(limits, -1) {
			number, err := strconv.ParseInt(strings.ReplaceAll(match[1], ",", ""), 10, 64)
			g.Expect(err).NotTo(HaveOccurred())
			written[what] = append(written[what], number*units[match[2]])
		}
	}
	for what, constants := range stated {
		directory, names, _ := strings.Cut(constants, ":")
		definitions := definitionsIn(g, directory)
		for name := range strings.FieldsSeq(names) {
			result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, imported.Replace(definitions[name]))
			g.Expect(err).NotTo(HaveOccurred(), "%s in %s", name, directory)
			value, _ := constant.Int64Val(result.Value)
			enforced[what] = append(enforced[what], value)
		}
	}
	g.Expect(written).To(Equal(enforced))
}

// definitionsIn returns the expressions of a package's constants, and of the fields of its variables.
func definitionsIn(g Gomega, directory string) map[string]string {
	definitions := map[string]string{}
	names, _ := filepath.Glob(filepath.Join(root, directory, "*.go")) // The pattern is valid.
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		g.Expect(err).NotTo(HaveOccurred())
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				return false
			case *ast.ValueSpec:
				if len(node.Values) == 1 {
					definitions[node.Names[0].Name] = types.ExprString(node.Values[0])
				}
			case *ast.KeyValueExpr:
				definitions[types.ExprString(node.Key)] = types.ExprString(node.Value)
			}
			return true
		})
	}
	return definitions
}
