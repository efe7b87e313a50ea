package sqlcatalog

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/property"
	"github.com/bergfs/bergfs/internal/base/secret"
)

// A uri is a database's address as SQLAlchemy reads it. That is looser than a URL:
// a password may hold any character but @ as it is, and a stray % is itself.
type uri struct {
	kind           string // in lower case, without the driver
	user, password string
	host, port     string
	database       string
	query          map[string][]string
}

var (
	uriPattern = regexp.MustCompile(`(?s)^(?i:jdbc:)?(\w+)(?:\+\w*)?://` +
		`(?:([^:/]*)(?::([^@]*))?@)?` + // user and password
		`((?:\[([^/?]+)\]|([^/:?]*))(?::([^/?]*))?` + // all the rest, from host and port
		`(?:/([^?]*))?(?:\?(.*))?)$`) // database and query

	// What passes for a password when there is no user, and a query has an @.
	portAndQuery = regexp.MustCompile(`^\d+/.*\?.*=`)

	escapePattern = regexp.MustCompile(`%[[:xdigit:]]{2}`)
)

// parseURI does not quote the text. If that is malformed, any part of it may be
// part of the password.
func parseURI(text string) (uri, error) {
	const form = "a SQL catalog's URI is postgresql://USER:PASSWORD@HOST:PORT/DATABASE, or the same with mysql://"
	m := uriPattern.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return uri{}, errors.New(form)
	}
	u := uri{
		kind: strings.ToLower(m[1]), user: unescape(m[2]), password: unescape(m[3]),
		host: unescape(m[5] + m[6]), port: m[7], database: unescape(strings.TrimRight(m[8], "/")),
		query: make(map[string][]string),
	}
	if m[2]+m[3] != "" && strings.Contains(m[4], "@") || portAndQuery.MatchString(m[3]) || strings.Contains(m[6]+m[8], "@") {
		return uri{}, fault.Errorf("the SQL catalog's URI has an @ too many").WithRemedy("in a password or a parameter, write it as %%40")
	}
	if n, err := strconv.ParseUint(u.port, 10, 16); u.port != "" && (err != nil || n == 0) {
		return uri{}, fault.Errorf("the port is not a number from 1 to 65535").WithRemedy(form)
	}
	for pair := range strings.SplitSeq(strings.ReplaceAll(m[9], "+", " "), "&") {
		if name, value, _ := strings.Cut(pair, "="); value != "" {
			name = unescape(name)
			u.query[name] = append(u.query[name], unescape(value))
		}
	}
	return u, nil
}

// WithoutSecrets returns a database's URI without its password, and without the
// parameters that are named like secrets. It reports false for any other text.
func WithoutSecrets(text string) (public string, ok bool) {
	u, err := parseURI(text)
	if err != nil || !u.isPostgres() && u.kind != "mysql" && u.kind != "mariadb" {
		return "", false
	}
	text = strings.TrimSpace(text)
	if at := uriPattern.FindStringSubmatchIndex(text); u.password != "" {
		text = text[:at[2*3]-len(":")] + text[at[2*3+1]:]
	}
	query := uriPattern.FindStringSubmatch(text)[9]
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return secret.IsName(unescape(name))
	})
	return strings.TrimSuffix(text, query) + strings.Join(kept, "&"), true
}

func unescape(text string) string {
	return escapePattern.ReplaceAllStringFunc(text, func(escape string) string {
		b, _ := strconv.ParseUint(escape[1:], 16, 8) // The pattern has checked it.
		return string([]byte{byte(b)})
	})
}

// take removes parameters from the query, and returns the value of the first
// that it has.
func (u uri) take(names ...string) (value string) {
	for _, name := range names {
		if values := u.query[name]; value == "" && len(values) > 0 {
			value = values[len(values)-1]
		}
		delete(u.query, name)
	}
	return value
}

// takeBool is take for a boolean. It reports whether the URI says true, or false.
func (u uri) takeBool(names ...string) (on, off bool, err error) {
	text := u.take(names...)
	if on, err = property.Bool(names[0], text); err != nil {
		return false, false, fmt.Errorf("the parameter %s of the SQL catalog must be true or false", names[0])
	}
	return on, !on && text != "", nil
}

func (u uri) isPostgres() bool { return u.kind == "postgresql" || u.kind == "postgres" }

func labelOf(kind, host, port, database string) string {
	if strings.HasPrefix(host, "/") {
		return fmt.Sprintf("%s:///%s at %s", kind, database, host)
	}
	return fmt.Sprintf("%s://%s/%s", kind, net.JoinHostPort(host, port), database)
}
