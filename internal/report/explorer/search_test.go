package explorer

import (
	"slices"
	"strings"
	"testing"
)

func TestASearchThatWouldBeMisreadIsInvalid(t *testing.T) {
	for text, invalid := range map[string]bool{
		"id>1,000": true, "region=eu,us": true, "a=1 or a=2": true, "a=1 and not b=2": true,
		"a=1,b=2": false, "a=1, click": false, "a='1,000'": false, "or": false,
	} {
		if s := parseSearch(text); (s.invalid != "") != invalid {
			t.Errorf("%q is %+v", text, s)
		}
	}
}

func FuzzSearch(f *testing.F) {
	for text, want := range map[string]string{ // filters | words
		" 2024-03-02  Click ":                    "|2024-03-02 click",
		"region = eu and id>=7":                  "region.eq.eu id.gte.7|",
		"day=2024-03-02, kind=null":              "day.eq.2024-03-02 kind.is.null|",
		`town='New York' note!="null" a=50%`:     "town.eq.New%20York note.neq.null a.eq.50%25|",
		"where/id.in.1,2/where/day.eq.2024-3-2/": "id.in.1,2 day.eq.2024-3-2|",
		"s3://b/t/data/region=eu/Part-1.parquet": "|part-1.parquet",
		"region=eu--a-0123456789abcdef.parquet":  "|a",
		"":                                       "|",
	} {
		if s := parseSearch(text); strings.Join(s.filters, " ")+"|"+strings.Join(s.words, " ") != want {
			f.Errorf("%q is %+v, want %s", text, s, want)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if s := parseSearch(text); slices.ContainsFunc(s.filters, func(name string) bool { return strings.Contains(name, "/") }) {
			t.Errorf("%q has a filter that is no file name: %q", text, s.filters)
		}
	})
}
