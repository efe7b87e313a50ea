package client

import (
	"io/fs"
	"testing"
	"unicode/utf8"
)

func TestParseURL(t *testing.T) {
	for typed, want := range map[string]string{
		"http://127.0.0.1:9000":         "http://127.0.0.1:9000 .",
		"HTTP://127.0.0.1:9000/":        "http://127.0.0.1:9000 .",
		"https://[::1]:9000/lake/":      "https://[::1]:9000 .",
		"http://head:9000/lake/db//t/":  "http://head:9000 db/t",
		"http://head:9000/lake/a%20b+c": "http://head:9000 a b+c",
		"http://head:9000/other":        "",
		"http://me:secret@head:9000":    "",
		"s3://lake/db":                  "",
	} {
		var got string
		if server, dir, err := ParseURL(typed); err == nil {
			got = server.String() + " " + dir
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", typed, got, want)
		}
	}
}

func FuzzParseURL(f *testing.F) {
	f.Add("http://127.0.0.1:9000/lake/db/../t/?a#b")
	f.Fuzz(func(t *testing.T, typed string) {
		server, dir, err := ParseURL(typed)
		if err == nil && (server.Host == "" || server.User != nil || utf8.ValidString(dir) && !fs.ValidPath(dir)) {
			t.Errorf("got %s and %q", server, dir)
		}
	})
}
