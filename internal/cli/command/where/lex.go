package where

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bergfs/bergfs/internal/base/fault"
)

type tokenKind uint8

const (
	end        tokenKind = iota
	word                 // a keyword, or a name without quotes
	quotedName           // in double quotes or backticks
	quotedText           // in single quotes
	number
	symbol
)

type token struct {
	kind       tokenKind
	text       string // without its quotes
	start, end int    // in the source
}

// is reports whether t is the given keyword or symbol.
func (t token) is(text string) bool {
	return (t.kind == word || t.kind == symbol) && strings.EqualFold(t.text, text)
}

var (
	wordPattern     = regexp.MustCompile(`^[\pL_][\pL\pM\pN_$]*`)
	numberPattern   = regexp.MustCompile(`^(\d+(_\d+)*(\.\d*)?|\.\d+)([eE][-+]?\d+)?`)
	symbolPattern   = regexp.MustCompile(`(?s)^(<=>|<=|>=|<>|!=|==|::|&&|\|\||--|.)`)
	bareTimePattern = regexp.MustCompile(`^(\d{4}-\d\d(-\d\d)?([T -]\d\d(:[\d:.]+)?(Z|[-+][\d:]+)?)?|\d\d?:\d\d[\d:.]*)`)
)

// lex splits a source into tokens, of which the last is its end.
func lex(source string) ([]token, error) {
	var tokens []token
	for rest := source; ; {
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
		t := token{start: len(source) - len(rest), end: len(source)}
		if rest == "" {
			return append(tokens, t), nil
		}
		if bare := bareTimePattern.FindString(rest); bare != "" {
			return nil, errorAt(source, t, "a date or time needs quotes").WithRemedy("write '%s', and put the whole condition in double quotes", bare)
		}
		switch rest[0] {
		case '\'', '"', '`':
			t.kind = quotedName
			if rest[0] == '\'' {
				t.kind = quotedText
			}
			var closed bool
			if t.text, rest, closed = cutQuoted(rest); !closed {
				return nil, errorAt(source, t, "a quote is never closed").WithRemedy("close it; a quote inside text is doubled, as in 'O''Brien'")
			}
		default:
			t.kind, t.text = unquotedToken(rest)
			rest = rest[len(t.text):]
		}
		t.end = len(source) - len(rest)
		tokens = append(tokens, t)
	}
}

func unquotedToken(s string) (tokenKind, string) {
	if text := wordPattern.FindString(s); text != "" {
		return word, text
	}
	if text := numberPattern.FindString(s); text != "" {
		return number, text
	}
	return symbol, symbolPattern.FindString(s)
}

// cutQuoted reads up to the quote that closes the one at the start of s. Two in a row stand for one.
func cutQuoted(s string) (text, rest string, closed bool) {
	quote := s[:1]
	var parts []string
	for rest = s; strings.HasPrefix(rest, quote); {
		if text, rest, closed = strings.Cut(rest[1:], quote); !closed {
			return "", "", false
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, quote), rest, true
}

// errorAt returns an error that says where in the source a token is.
func errorAt(source string, t token, format string, args ...any) *fault.Error {
	place := "at the end"
	if t.start < len(source) {
		place = fmt.Sprintf("at character %d, %s", utf8.RuneCountInString(source[:t.start])+1, excerpt(source[t.start:]))
	}
	return fault.Errorf(format, args...).In(place)
}

// excerpt quotes the start of a text.
func excerpt(s string) string {
	const maxRunes = 40
	if utf8.RuneCountInString(s) > maxRunes {
		s = string([]rune(s)[:maxRunes-1]) + "…"
	}
	return fmt.Sprintf("%q", s)
}
