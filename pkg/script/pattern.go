package script

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const (
	noMatch     = -1
	maxCaptures = 32

	// The end of a capture that has none.
	stillOpen    = -1
	positionOnly = -2
)

// matcher matches Lua's patterns. The interpreter's own cannot be stopped, and a pattern that backtracks can run for days.
type matcher struct {
	*sandbox
	text, pattern string
	captures      []span
	depth         int
}

type span struct{ start, end int }

// at returns where a match that starts at a position of the text ends.
func (m *matcher) at(position int) int {
	m.captures, m.depth = m.captures[:0], 0
	return m.rest(position, 0)
}

// rest matches the pattern from p on with the text from t on.
func (m *matcher) rest(t, p int) int {
	if m.depth++; m.depth > maxDepth {
		m.RaiseError("pattern too complex")
	}
	defer func() { m.depth-- }()
	for t != noMatch && p < len(m.pattern) {
		m.step()
		switch ahead := m.pattern[p:]; {
		case strings.HasPrefix(ahead, "()"):
			return m.open(span{t, positionOnly}, p+2)
		case ahead[0] == '(':
			return m.open(span{t, stillOpen}, p+1)
		case ahead[0] == ')':
			return m.close(t, p+1)
		case ahead == "$":
			if t != len(m.text) {
				return noMatch
			}
			return t
		case strings.HasPrefix(ahead, "%b"):
			t, p = m.balanced(t, ahead[2:]), p+4
		case strings.HasPrefix(ahead, "%f["):
			set := m.item(p + 2)
			if inItem(m.byteAt(t-1), set) || !inItem(m.byteAt(t), set) {
				return noMatch
			}
			p += 2 + len(set)
		case len(ahead) > 1 && ahead[0] == '%' && isDigit(ahead[1]):
			earlier := m.capture(int(ahead[1]) - '1').String()
			if !strings.HasPrefix(m.text[t:], earlier) {
				return noMatch
			}
			t, p = t+len(earlier), p+2
		default:
			item := m.item(p)
			if p += len(item); p < len(m.pattern) && strings.IndexByte("?*+-", m.pattern[p]) >= 0 {
				return m.repeated(t, item, m.pattern[p], p+1)
			}
			if !m.fits(t, item) {
				return noMatch
			}
			t++
		}
	}
	return t
}

func (m *matcher) repeated(t int, item string, quantifier byte, p int) int {
	if quantifier == '-' {
		for ; ; t++ {
			if end := m.rest(t, p); end != noMatch || !m.fits(t, item) {
				return end
			}
		}
	}
	count := 0
	for (quantifier != '?' || count == 0) && m.fits(t+count, item) {
		m.step()
		count++
	}
	for ; count > 0 || count == 0 && quantifier != '+'; count-- {
		if end := m.rest(t+count, p); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (m *matcher) open(capture span, p int) int {
	if len(m.captures) == maxCaptures {
		m.RaiseError("too many captures")
	}
	m.captures = append(m.captures, capture)
	end := m.rest(capture.start, p)
	if end == noMatch {
		m.captures = m.captures[:len(m.captures)-1]
	}
	return end
}

func (m *matcher) close(t, p int) int {
	for i := len(m.captures) - 1; i >= 0; i-- {
		if m.captures[i].end != stillOpen {
			continue
		}
		m.captures[i].end = t
		end := m.rest(t, p)
		if end == noMatch {
			m.captures[i].end = stillOpen
		}
		return end
	}
	m.RaiseError("invalid pattern capture")
	return noMatch
}

func (m *matcher) capture(i int) lua.LValue {
	if i < 0 || i >= len(m.captures) || m.captures[i].end == stillOpen {
		m.RaiseError("invalid capture index")
	}
	if m.captures[i].end == positionOnly {
		return lua.LNumber(m.captures[i].start + 1)
	}
	return lua.LString(m.text[m.captures[i].start:m.captures[i].end])
}

func (m *matcher) balanced(t int, pair string) int {
	if len(pair) < 2 {
		m.RaiseError("unbalanced pattern")
	}
	if t >= len(m.text) || m.text[t] != pair[0] {
		return noMatch
	}
	for i, depth := t+1, 1; i < len(m.text); i++ {
		switch m.step(); m.text[i] {
		case pair[1]:
			if depth--; depth == 0 {
				return i + 1
			}
		case pair[0]:
			depth++
		}
	}
	return noMatch
}

// item returns the part of the pattern, from p on, that stands for one byte.
func (m *matcher) item(p int) string {
	end := p + 1
	switch m.pattern[p] {
	case '%':
		end++
	case '[':
		if strings.HasPrefix(m.pattern[end:], "^") {
			end++
		}
		// The first member may be a bracket.
		for first := true; end < len(m.pattern) && (first || m.pattern[end] != ']'); first = false {
			if m.pattern[end] == '%' {
				end++
			}
			end++
		}
		end++
	}
	if end > len(m.pattern) {
		m.RaiseError("malformed pattern")
	}
	return m.pattern[p:end]
}

func (m *matcher) byteAt(t int) byte {
	if t < 0 || t >= len(m.text) {
		return 0
	}
	return m.text[t]
}

func (m *matcher) fits(t int, item string) bool { return t < len(m.text) && inItem(m.text[t], item) }

func inItem(c byte, item string) bool {
	switch item[0] {
	case '.':
		return true
	case '%':
		return inClass(c, item[1])
	case '[':
		members, negated := strings.CutPrefix(item[1:len(item)-1], "^")
		return inSet(c, members) != negated
	}
	return c == item[0]
}

func inSet(c byte, members string) (found bool) {
	for members != "" && !found {
		switch {
		case members[0] == '%' && len(members) > 1:
			found, members = inClass(c, members[1]), members[2:]
		case len(members) > 2 && members[1] == '-':
			found, members = members[0] <= c && c <= members[2], members[3:]
		default:
			found, members = members[0] == c, members[1:]
		}
	}
	return found
}

func inClass(c, class byte) bool {
	if isUpper(class) && strings.IndexByte("ACDLPSUWXZ", class) >= 0 {
		return !inClass(c, class-'A'+'a')
	}
	letter := isLower(c) || isUpper(c)
	switch class {
	case 'a':
		return letter
	case 'c':
		return c < ' ' || c == 0x7f
	case 'd':
		return isDigit(c)
	case 'l':
		return isLower(c)
	case 'p':
		return c > ' ' && c < 0x7f && !letter && !isDigit(c)
	case 's':
		return c == ' ' || c >= '\t' && c <= '\r'
	case 'u':
		return isUpper(c)
	case 'w':
		return letter || isDigit(c)
	case 'x':
		return isDigit(c) || strings.IndexByte("abcdefABCDEF", c) >= 0
	case 'z':
		return c == 0
	}
	return c == class
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
