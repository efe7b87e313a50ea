// Package secret keeps passwords, keys and tokens out of what bergfs shows.
package secret

import (
	"regexp"
	"slices"
	"strings"
)

// Mask stands for a value that is withheld.
const Mask = "***"

var (
	// Names are compared in lower case and without separators, since writers
	// spell one setting as account-key, account.key and accountKey.
	separators = strings.NewReplacer("-", "", "_", "", ".", "")
	nameParts  = []string{
		"secret", "password", "passwd", "passphrase", "sastoken", "connectionstring", "authorization",
		"accesskey", "accountkey", "apikey", "privatekey", "sharedkey", "ssekey", "encryptionkey", "keymetadata", "jaasconfig",
		"credentialsjson",
	}
	nameEnds = []string{"token", "credential", "credentials", "pwd", "cookie"}

	userinfo  = regexp.MustCompile(`(://[^/:@\s]*:)[^/\s]*@`)
	parameter = regexp.MustCompile(`(?i)([?&;][\w.-]*(?:password|pwd|secret|token|sig|signature|accountkey)=)[^&;\s]*`)
)

// Redact returns what may be shown of a property's value: nothing if the name
// is that of a secret, and otherwise all but the passwords of URLs in it.
func Redact(name, value string) string {
	switch {
	case value != "" && IsName(name):
		return Mask
	case !strings.ContainsAny(value, "@?&;"):
		return value
	}
	return parameter.ReplaceAllString(userinfo.ReplaceAllString(value, "${1}"+Mask+"@"), "${1}"+Mask)
}

// Locations masks the credentials of any locations in text.
func Locations(text string) string { return Redact("", text) }

// IsName reports whether a property or a parameter is named like a secret.
func IsName(name string) bool {
	if strings.HasPrefix(name, "write.") && strings.Contains(name, ".column.") {
		return false // The rest is a column's name.
	}
	name = separators.Replace(strings.ToLower(name))
	return slices.ContainsFunc(nameParts, func(part string) bool { return strings.Contains(name, part) }) ||
		slices.ContainsFunc(nameEnds, func(end string) bool { return strings.HasSuffix(name, end) })
}

// Properties returns a redacted copy of properties, which is never nil.
func Properties(properties map[string]string) map[string]string {
	shown := make(map[string]string, len(properties))
	for name, value := range properties {
		shown[name] = Redact(name, value)
	}
	return shown
}

// URL returns a server's address without its user, password and parameters.
func URL(address string) string {
	scheme, rest, ok := strings.Cut(address, "://")
	if !ok {
		return address
	}
	// By hand, since a password with a bare / or ? in it defeats url.Parse.
	at, query := strings.LastIndexByte(rest, '@'), strings.IndexAny(rest, "?#;")
	switch {
	case query < 0:
		rest = rest[at+1:]
	case query > at:
		rest = rest[at+1 : query]
	default: // either side of the @ may be the secret
		rest = ""
	}
	return scheme + "://" + rest
}
