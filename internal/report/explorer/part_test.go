package explorer

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzScriptName(f *testing.F) {
	for name, want := range map[string]bool{
		"table.js": true, "schema.0.js": true, "snapshot.-5.js": true, "files.5.0.12.js": true,
		"evolution.js": true, "changes.5.js": true, "changes-by.5.1.js": true, "find.5.0.YT1i.js": true,
		"changes.5.1.js": false, "find.5.0.a=b.js": false, "find.5.0.YR.js": false,
		"table": false, "table.0.js": false, "other.js": false, "snapshot.+5.js": false, "files.5.-1.0.js": false,
		"files.5.0.js": false, "files.5.0.99999999999.js": false, "snapshot.9223372036854775808.js": false, "": false,
		"find.-9223372036854775808.16777215." + strings.Repeat("YSBh", 50) + ".js": true, // the longest that the page asks for
		"find.5.0." + strings.Repeat("YSBh", 100) + ".js":                          false,
	} {
		if _, ok := ParseScriptName(name); ok != want {
			f.Errorf("%q: accepted is %v", name, ok)
		}
		f.Add(name)
	}
	grammar := regexp.MustCompile(`^(table|evolution|(schema|snapshot|changes)\.-?\d+|changes-by\.-?\d+\.\d+|files\.-?\d+\.\d+\.\d+|find\.-?\d+\.\d+\.[\w-]*)\.js$`)
	f.Fuzz(func(t *testing.T, name string) {
		if p, ok := ParseScriptName(name); ok && (!grammar.MatchString(name) || p.manifest < 0 || p.page*pageSize < 0) {
			t.Errorf("%q is %+v", name, p)
		}
	})
}

func TestTextCannotEndAScriptElement(t *testing.T) {
	const markup = "</script><!--\u2028"
	if got := encode(properties(map[string]string{markup: markup}), errors.New(markup)); bytes.ContainsAny(got, "<>\u2028") {
		t.Errorf("%s", got)
	}
}

func TestShortenKeepsCharactersWhole(t *testing.T) {
	if got := shorten(strings.Repeat("€", maxText)); !utf8.ValidString(got) || len(got) > maxText+len("…") || !strings.HasSuffix(got, "€…") {
		t.Errorf("%d bytes, ending %q", len(got), got[len(got)-9:])
	}
}

// The scripts share one scope, where a second function of a name would silently replace the first.
func TestScriptsDeclareEachNameOnce(t *testing.T) {
	seen := map[string]bool{}
	for _, m := range regexp.MustCompile(`(?m)^(?:const|let|(?:async )?function\*?) (\w+)`).FindAllStringSubmatch(join("web/*.js"), -1) {
		if seen[m[1]] {
			t.Errorf("%s is declared twice", m[1])
		}
		seen[m[1]] = true
	}
}

// The page builds elements, and hands no string to a parser.
func TestPageParsesNoText(t *testing.T) {
	if found := regexp.MustCompile(`(inner|outer|Adjacent)HTML|document\.write|\beval\(|new Function|srcdoc|fetch\(|https?://[^w]`).Find(Page()); found != nil {
		t.Errorf("the page uses %s", found)
	}
}
