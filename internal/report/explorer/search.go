package explorer

import (
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/bergfs/bergfs/internal/table/names"
)

// A search is what was typed to find files. A file must satisfy all of it.
type search struct {
	filters []string // as in where/
	words   []string // in lower case, to be found in a file's name or partition
	invalid string   // why the text is no search, or ""
}

var (
	// searchTerm matches a comparison, with its three parts, or else a word.
	searchTerm = regexp.MustCompile(`([^\s,/=<>!]+)\s*(==?|!=|<>|[<>]=?)\s*("[^"]*"|'[^']*'|[^\s,/]*)|[^\s,/][^\s/]*`)
	whereName  = regexp.MustCompile(`.\.(eq|neq|[lg]te?|in|is|bbox)\.`)
	fileName   = regexp.MustCompile(`(?i)\.(parquet|avro|orc|puffin)$`)
	// servedName finds the stored file's stem in what [names.DataFile] makes.
	servedName = regexp.MustCompile(`^(?:.*=.*?--)?(.*)-[0-9a-f]+\.parquet$`)

	operators = map[string]string{"=": "eq", "==": "eq", "!=": "neq", "<>": "neq", "<": "lt", "<=": "lte", ">": "gt", ">=": "gte"}
)

// parseSearch takes words, comparisons such as region=eu, the filters of where/
// such as region.eq.eu, or else the name or path of one file, stored or served.
func parseSearch(text string) (s search) {
	if text = strings.TrimSpace(text); fileName.MatchString(text) {
		name := path.Base(text)
		if m := servedName.FindStringSubmatch(name); m != nil && names.IsDataFile(name) {
			name = unescaped(m[1])
		}
		return search{words: []string{strings.ToLower(name)}}
	}
	rest, afterComparison := text, false
	for _, m := range searchTerm.FindAllStringSubmatch(text, -1) {
		var gap string
		gap, rest, _ = strings.Cut(rest, m[0])
		switch word := strings.ToLower(m[0]); {
		case m[1] != "":
			s.filters = append(s.filters, comparisonFilter(m[1], operators[m[2]], m[3]))
		case whereName.MatchString(m[0]):
			s.filters = append(s.filters, m[0])
		case afterComparison && gap == ",":
			return search{invalid: "a value with a comma needs quotes, and a list of values is written as region.in.eu,us"}
		case len(s.filters) > 0 && (word == "or" || word == "not"):
			return search{invalid: "conditions can be joined only by AND; a choice of values is written as region.in.eu,us"}
		case word != "where" && word != "and":
			s.words = append(s.words, word)
		}
		afterComparison = m[1] != ""
	}
	return s
}

func comparisonFilter(name, op, value string) string {
	switch last := len(value) - 1; {
	case last > 0 && value[0] == value[last] && strings.ContainsAny(value[:1], `"'`):
		value = value[1:last]
	case op == "eq" && strings.EqualFold(value, "null"):
		return name + ".is.null"
	case op == "neq" && strings.EqualFold(value, "null"):
		return name + ".is.notnull"
	default:
		value = unescaped(value)
	}
	return name + "." + op + "." + escapeValue(value)
}

// unescaped takes text with a stray percent sign as it is.
func unescaped(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}
