package where

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/terminal"
)

// Doubts says what was probably meant by each test that is valid but looks mistaken.
// They are worth showing once no row has matched.
func (c *Condition) Doubts(m *iceberg.Metadata, schema *iceberg.Schema) (doubts []string) {
	for _, filter := range c.pathFilters {
		doubts = append(doubts, PathDoubts(m, schema, "where/"+filter)...)
	}
	for _, t := range c.tests {
		path, err := findColumn(schema.Fields, t.column)
		if err != nil {
			continue
		}
		var names []string
		for _, f := range path {
			names = append(names, QuoteName(f.Name))
		}
		if doubt := t.doubt(strings.Join(names, "."), path[len(path)-1].Type); doubt != "" {
			doubts = append(doubts, doubt)
		}
	}
	return doubts
}

var hexPattern = regexp.MustCompile(`^([[:xdigit:]]{2})+$`)

func (t test) doubt(column string, typ iceberg.Type) string {
	if slices.ContainsFunc(t.values, func(l literal) bool { return l.kind == nullLiteral }) {
		return fmt.Sprintf("a comparison with NULL is never true; write %s IS NULL or %[1]s IS NOT NULL", column)
	}
	if t.op == iceberg.LtEq && isTimestamp(typ.Kind) { // as at the end of BETWEEN
		if next, isDay := dayAfter(t.values[0].text); isDay {
			return fmt.Sprintf("%s has times, and '%s' is midnight; to include that day write %[1]s < '%[3]s'", column, t.values[0].text, next)
		}
	}
	if t.op != iceberg.Eq && t.op != iceberg.In {
		return ""
	}
	for _, l := range t.values {
		next, isDay := dayAfter(l.text)
		bare, isQuoted := unquote(l.text)
		switch n, _ := l.in(typ); {
		case isTimestamp(typ.Kind) && isDay:
			return fmt.Sprintf("%s has times, and '%s' is midnight; for the whole day write %[1]s >= '%[2]s' AND %[1]s < '%[3]s'", column, l.text, next)
		case n.side != 0:
			return fmt.Sprintf("%s is of type %s, which does not hold %s; compare with <, > or BETWEEN", column, typ, l.text)
		case typ.Kind == iceberg.Binary && l.kind == textLiteral && hexPattern.MatchString(l.text):
			return fmt.Sprintf("'%s' is taken letter by letter; for hexadecimal write X'%[1]s'", l.text)
		case typ.Kind != iceberg.String:
		case isQuoted:
			return fmt.Sprintf("the inner quotes are part of the text; without them, write %s = %s", column, quoteText(bare))
		case strings.Contains(l.text, ","):
			items := strings.Split(l.text, ",")
			for i, item := range items {
				items[i] = quoteText(strings.TrimSpace(item))
			}
			return fmt.Sprintf("%s is one value; for several, write %s IN (%s)", quoteText(l.text), column, strings.Join(items, ", "))
		}
	}
	return ""
}

// PathDoubts is like [Condition.Doubts], for the where/ filters in a path of the tree.
func PathDoubts(m *iceberg.Metadata, schema *iceberg.Schema, path string) (doubts []string) {
	names := strings.Split(path, "/")
	for i := 1; i < len(names); i++ {
		if names[i-1] != "where" {
			continue
		}
		if cause, meant := filterDoubt(m, schema, names[i]); cause != "" {
			doubts = append(doubts, fmt.Sprintf("%s; did you mean %s?", cause, terminal.Quote("where/"+meant)))
		}
	}
	return doubts
}

var filterPattern = regexp.MustCompile(`(?s)^(.+?)\.(eq|in|neq|lte?|gte?)\.(.*)$`)

// filterDoubt returns why a filter looks mistaken, and the filter that was probably meant.
func filterDoubt(m *iceberg.Metadata, schema *iceberg.Schema, filter string) (cause, meant string) {
	p, err := m.ParsePredicate(schema, filter)
	parts := filterPattern.FindStringSubmatch(filter)
	if err != nil || parts == nil {
		return "", ""
	}
	column, op, value := parts[1], parts[2], parts[3]
	items := strings.Split(value, ",")
	kind := p.Path[len(p.Path)-1].Type.Kind
	if next, isDay := dayAfter(items[0]); isDay && isTimestamp(kind) && !p.HasTransform() && (op == "eq" || op == "in") {
		return fmt.Sprintf("%s has times, and %s is midnight", column, items[0]), fmt.Sprintf("%s.gte.%s/where/%[1]s.lt.%[3]s", column, items[0], next)
	}
	if kind != iceberg.String {
		return "", ""
	}
	var quoted, joined bool
	meant = column + "." + op + "."
	for i, item := range items {
		if text, err := url.PathUnescape(item); err == nil {
			if bare, ok := unquote(text); ok {
				item, quoted = url.PathEscape(bare), true
			}
		}
		if _, err := m.ParsePredicate(schema, strings.TrimSpace(item)); i > 0 && err == nil {
			meant, joined = meant+"/where/"+strings.TrimSpace(item), true
		} else if i > 0 {
			meant += "," + item
		} else {
			meant += item
		}
	}
	switch {
	case joined:
		return "a comma does not join filters", meant
	case op == "eq" && len(items) > 1:
		return "eq takes one value, commas included", column + ".in." + strings.TrimPrefix(meant, column+".eq.")
	case quoted:
		return "quotes in a path are part of the value", meant
	}
	return "", ""
}

// dayAfter reports false unless the text is a date without a time.
func dayAfter(text string) (string, bool) {
	day, err := time.Parse(time.DateOnly, text)
	return day.AddDate(0, 0, 1).Format(time.DateOnly), err == nil
}

func unquote(text string) (string, bool) {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && strings.ContainsAny(text[:1], `'"`) {
		return text[1:last], true
	}
	return text, false
}
