package where

import (
	"slices"
	"strings"

	"github.com/bergfs/bergfs/internal/base/fault"
)

func (p *parser) errorf(format string, args ...any) *fault.Error {
	return errorAt(p.source, p.peek(0), format, args...)
}

// unexpected explains the next token, which is not what the grammar wants. For SQL
// that is not supported, it says what to write in its place.
func (p *parser) unexpected(want string) error {
	t, second := p.peek(0), p.peek(1)
	isAny := func(t token, texts ...string) bool { return slices.ContainsFunc(texts, t.is) }
	isPattern := func(t token) bool { return isAny(t, "like", "ilike", "similar", "glob", "rlike", "regexp", "~") }
	switch {
	case isAny(t, "or", "||"):
		return p.errorf("OR is not supported").WithRemedy("for several values of one column write region IN ('eu', 'us'); otherwise %s", supported)
	case isPattern(t), t.is("not") && isPattern(second):
		return p.errorf("LIKE and other patterns are not supported").WithRemedy("for a prefix write name >= 'ab' AND name < 'ac'; otherwise %s", supported)
	case t.is("not") && second.is("between"):
		return p.errorf("NOT BETWEEN is not supported").WithRemedy("run the command once with < and once with >")
	case t.is("is"):
		return p.errorf("IS takes only NULL, NOT NULL, TRUE and FALSE").WithRemedy("compare other values with = or !=")
	case isAny(t, ",", "&&", "&", ";") && strings.HasPrefix(want, "AND"):
		return p.errorf("%q does not join tests", t.text).WithRemedy("join them by AND, or list several values as in region IN ('eu', 'us')")
	case t.is("::"):
		return p.errorf("casts are not supported").WithRemedy("leave it out, since a value in quotes takes the type of its column")
	case t.is("select"):
		return p.errorf("subqueries are not supported").WithRemedy("list the values, as in id IN (1, 2, 3)")
	case isClock(t):
		return p.errorf("%s is not supported", strings.ToUpper(t.text)).WithRemedy("write the time itself, as in ts >= '2024-03-01 10:30'")
	case t.kind == word && second.is("(") && !slices.ContainsFunc(reserved, t.is):
		return p.errorf("functions are not supported").WithRemedy(supported)
	case isAny(t, "+", "-", "*", "/", "%"):
		return p.errorf("arithmetic is not supported").WithRemedy("work out the value, or put a name that has such a sign in double quotes")
	case isAny(t, "‘", "’", "“", "”"):
		return p.errorf("the quote is a typographic one").WithRemedy("type a plain ' around text")
	}
	return p.errorf("expected %s", want).WithRemedy(supported)
}

// isClock reports whether t starts a time that SQL would work out.
func isClock(t token) bool {
	return slices.ContainsFunc([]string{"current_date", "current_timestamp", "interval"}, t.is)
}

func quoteText(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
