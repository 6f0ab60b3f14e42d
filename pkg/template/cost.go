package template

import (
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

// estimate foretells the work of a call, in bytes, for a function whose result
// can be far larger, or far slower, than its arguments suggest.
type estimate func(args arguments) float64

// arguments have been checked against the function's parameters.
type arguments []reflect.Value

func (a arguments) number(i int) float64 { return float64(a[i].Int()) }
func (a arguments) size(i int) float64   { return surface(a[i].Interface()) }
func (a arguments) count(i int, part string) float64 {
	return float64(strings.Count(a[i].String(), part))
}

func estimates() map[string]estimate {
	table := map[string]estimate{}
	add := func(names string, e estimate) {
		for name := range strings.FieldsSeq(names) {
			table[name] = e
		}
	}
	add("repeat", func(a arguments) float64 { return a.number(0) * a.size(1) })
	add("indent nindent", func(a arguments) float64 { return a.number(0) * (a.count(1, "\n") + 1) })
	add("randAlpha randAlphaNum randAscii randNumeric", func(a arguments) float64 { return a.number(0) * 128 })
	add("randBytes", func(a arguments) float64 { return a.number(0) * 4 })
	add("until", func(a arguments) float64 { return sequence(0, a.number(0), 1) })
	add("untilStep", func(a arguments) float64 { return sequence(a.number(0), a.number(1), a.number(2)) })
	add("seq", seqCost)
	add("printf", printfCost)
	add("replace", func(a arguments) float64 { return a.count(2, a[0].String()) * a.size(1) })
	add("wrapWith", func(a arguments) float64 { return 2 * a.size(2) / max(a.number(0), 1) * a.size(1) })
	add("join", func(a arguments) float64 { return a.size(0) * a.size(1) / elementBytes })
	add("splitList", func(a arguments) float64 { return a.count(1, a[0].String()) * elementBytes })
	add("split", func(a arguments) float64 { return a.count(1, a[0].String()) * 8 * elementBytes })
	add("splitn", func(a arguments) float64 { return a.count(2, a[0].String()) * 8 * elementBytes })
	add("uniq mustUniq", func(a arguments) float64 { return a.size(0) * a.size(0) / elementBytes / elementBytes })
	add("without mustWithout", func(a arguments) float64 { return a.size(0) * float64(len(a)) })
	add("trimAll trimall", func(a arguments) float64 { return a.size(0) * a.size(1) / 64 })
	add("fromYaml fromYamlArray fromJson fromJsonArray mustFromJson", func(a arguments) float64 { return a.size(0) * elementBytes })
	// The TOML parser copies the path to each table, and recurses without a limit.
	add("fromToml", func(a arguments) float64 { return 4 * math.Pow(a.count(0, "[")+a.count(0, "{")+a.count(0, "."), 2) })
	add("regexMatch mustRegexMatch regexFind mustRegexFind", matchCost)
	add("regexFindAll mustRegexFindAll regexSplit mustRegexSplit", func(a arguments) float64 {
		return matchCost(a) + a.size(1)*elementBytes
	})
	add("regexReplaceAll mustRegexReplaceAll regexReplaceAllLiteral mustRegexReplaceAllLiteral", func(a arguments) float64 {
		return matchCost(a) + (a.size(1)+1)*a.size(2)
	})
	add("bcrypt htpasswd derivePassword genCA genSelfSignedCert genSignedCert", func(arguments) float64 { return maxWorkBytes / 64 })
	add("genPrivateKey", func(a arguments) float64 {
		if kind := a[0].String(); kind == "ecdsa" || kind == "ed25519" {
			return maxWorkBytes / 4096
		}
		return maxWorkBytes / 12
	})
	return table
}

func sequence(start, stop, step float64) float64 {
	// Near the end of the integers, Sprig's counter wraps around and never arrives.
	if max(math.Abs(start), math.Abs(stop), math.Abs(step)) > 1<<53 {
		return math.Inf(1)
	}
	return math.Abs(stop-start) / max(math.Abs(step), 1) * elementBytes
}

func seqCost(a arguments) float64 {
	const printing = 8
	switch len(a) {
	case 1:
		return printing * sequence(1, a.number(0), 1)
	case 2:
		return printing * sequence(a.number(0), a.number(1), 1)
	case 3:
		return printing * sequence(a.number(0), a.number(2), a.number(1))
	default:
		return 0
	}
}

func matchCost(a arguments) float64 {
	return a.size(0) * (a.size(1)/4 + 64)
}

var (
	formatFlags = regexp.MustCompile(`%[-+# 0-9.*\[\]]+`)
	formatWidth = regexp.MustCompile(`\[\d+\]|\d+|\*`)
)

// printfCost counts padding, which applies to every element of a list, and arguments used more than once.
func printfCost(a arguments) float64 {
	const widest = 1e6 // fmt ignores more.
	var bytes, leaves float64 = 0, 1
	for _, arg := range a[1:] {
		argBytes, argLeaves := weigh(arg.Interface())
		bytes, leaves = max(bytes, argBytes), max(leaves, argLeaves)
	}
	cost := a.count(0, "%") * elementBytes
	if cost > maxWorkBytes/16 {
		return math.Inf(1)
	}
	for _, flags := range formatFlags.FindAllString(a[0].String(), -1) {
		for _, part := range formatWidth.FindAllString(flags, -1) {
			switch width, _ := strconv.ParseFloat(part, 64); part[0] {
			case '[':
				cost += bytes
			case '*':
				cost += widest * leaves
			default:
				cost += width * leaves
			}
		}
	}
	return cost
}

// weigh takes a value that has passed inspection, and so is finite.
func weigh(value any) (bytes, leaves float64) {
	v := reflect.ValueOf(value)
	if v.Kind() != reflect.Map && v.Kind() != reflect.Slice {
		return surface(value) + elementBytes, 1
	}
	for key, item := range v.Seq2() {
		itemBytes, itemLeaves := weigh(item.Interface())
		bytes, leaves = bytes+surface(key.Interface())+itemBytes, leaves+itemLeaves+1
	}
	return bytes, leaves
}
