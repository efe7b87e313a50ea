package sqlcatalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/url"
	"os"
	"strings"
	"testing"

	ct "github.com/bergfs/bergfs/internal/testing/catalogtest"
)

// isolate hides the user's own settings for both kinds of database.
func isolate(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PG") || name == "MYSQL_PWD" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("PGPASSFILE", os.DevNull)
}

func TestPostgresURI(t *testing.T) {
	isolate(t)
	t.Setenv("PGPASSWORD", "fallback")
	for text, want := range map[string]string{
		"postgresql+psycopg2://me:p%40ss@db/lake":                            "me p@ss db 5432 lake",
		" POSTGRES://me:a/b?c#d%e'f\\+g@db:6432/lake/\n":                     `me a/b?c#d%e'f\+g db 6432 lake`,
		"postgresql://me@corp@[::1]:1/my%20lake?keepalives=1":                "me@corp fallback ::1 1 my lake",
		"postgresql://me@/lake?host=/run/pg&password=a+b":                    "me a b /run/pg 5432 lake",
		"postgresql://me@/lake?host=a:1&host=b:2&sslmode=disable":            "me fallback a 1 lake b:2",
		"postgresql://db/lake?user=me&password=x&currentSchema=ice":          "me x db 5432 lake ice",
		"postgresql+psycopg://me:x@db/lake?options=-csearch_path%3Dice&ssl=": "me x db 5432 lake -csearch_path=ice",
	} {
		u, err := parseURI(text)
		ct.Must(t, err)
		c, _, err := postgresConfig(u)
		ct.Must(t, err)
		got := fmt.Sprintf("%s %s %s %d %s %s%s", c.User, c.Password, c.Host, c.Port, c.Database, c.RuntimeParams["search_path"], c.RuntimeParams["options"])
		for _, other := range c.Fallbacks {
			if other.Host != c.Host {
				got += fmt.Sprintf("%s:%d", other.Host, other.Port)
			}
		}
		if strings.TrimSpace(got) != want || c.RuntimeParams["keepalives"] != "" {
			t.Errorf("%q gives %q and %v, want %q", text, got, c.RuntimeParams, want)
		}
	}
}

func TestMySQLURI(t *testing.T) {
	isolate(t)
	t.Setenv("MYSQL_PWD", "fallback")
	for text, want := range map[string]string{
		"mysql+pymysql://me:p%40ss@db/lake?charset=utf8mb4": "me p@ss tcp db:3306 lake",
		"MariaDB://me@[::1]:1/lake/":                        "me fallback tcp [::1]:1 lake",
		"mysql://me:x@localhost/lake?unix_socket=/run/my":   "me x unix /run/my lake",
	} {
		u, err := parseURI(text)
		ct.Must(t, err)
		c, err := mysqlConfig(u)
		ct.Must(t, err)
		if got := strings.Join([]string{c.User, c.Passwd, c.Net, c.Addr, c.DBName}, " "); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestBadURI(t *testing.T) {
	isolate(t)
	for text, want := range map[string]string{
		"me:hunter2@127.0.0.1:1/lake":                                 "USER:PASSWORD@HOST",
		"oracle://me:hunter2@127.0.0.1:1/lake":                        "oracle databases are not supported",
		"postgresql://me:x@hunter2@127.0.0.1:1/lake":                  "%40",
		"postgresql://me:x@hunter2/y@127.0.0.1:1/lake":                "%40",
		"postgresql://127.0.0.1:1/lake?password=x@hunter2":            "%40",
		"postgresql://me:hunter2/lake":                                "the port",
		"postgresql://me:hunter2@127.0.0.1:1/lake?sslmode=yes":        "sslmode",
		"postgresql://me:hunter2@127.0.0.1:1/lake?a%20b=c":            "malformed parameter",
		"postgresql://me:hunter2@127.0.0.1:1/lake?gssencmode=require": "not supported",
		"mysql://me:hunter2@127.0.0.1:1":                              "names no database",
		"mysql://me:hunter2@127.0.0.1:1/lake?tlsVersions=true":        "parameter tlsVersions",
		"mysql://me:hunter2@127.0.0.1:1/lake?ssl_mode=yes":            "VERIFY_CA",
		"mysql://me:hunter2@127.0.0.1:1/lake?ssl_ca=/dev/null":        "has no certificate",
		"mysql://me:hunter2@127.0.0.1:1/lake?connect_timeout=0":       "connect_timeout",
	} {
		_, err := Open(t.Context(), text, Options{})
		ct.Fails(t, err, want)
		ct.Hides(t, err, "hunter2")
	}
}

func TestNoDatabaseAtAddress(t *testing.T) {
	isolate(t)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	ct.Must(t, err)
	hangsUp := ct.Listen(t, func(net.Conn) {})
	silent := ct.Listen(t, func(c net.Conn) { _, _ = io.Copy(io.Discard, c) })
	ct.Must(t, l.Close())
	for _, kind := range []string{"postgresql", "mysql"} {
		for address, want := range map[string]string{l.Addr().String(): "cannot be reached", hangsUp: "closed the connection", silent: "did not answer within 500ms"} {
			_, err := Open(t.Context(), kind+"://me:hunter2@"+address+"/lake", Options{Properties: map[string]string{"catalog-timeout": "0.5"}})
			ct.Fails(t, err, kind+"://"+address+"/lake "+want)
			ct.Hides(t, err, "hunter2", "\n")
			if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%v passes for something else", err)
			}
		}
	}
}

func FuzzURI(f *testing.F) {
	for _, password := range []string{"", "a/b?c#d", "@", "%4", "1/x?y=z", "'\\"} {
		f.Add(password)
	}
	f.Fuzz(func(t *testing.T, password string) {
		for _, written := range []string{password, strings.ReplaceAll(url.QueryEscape(password), "+", "%20")} {
			u, err := parseURI("mysql://me:" + written + "@db:1/lake")
			if err != nil && written == password {
				continue
			}
			if err != nil || u.host != "db" || written != password && u.password != password {
				t.Errorf("the password %q gives %+v, %v", written, u, err)
			}
			if public, _ := WithoutSecrets("mysql://me:" + written + "@db:1/lake"); u.password != "" && public != "mysql://me@db:1/lake" {
				t.Errorf("without the password %q, the URI is %q", written, public)
			}
		}
	})
}
