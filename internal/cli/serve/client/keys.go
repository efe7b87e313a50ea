package client

import (
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/cli/command/duckdb"
	"github.com/bergfs/bergfs/internal/s3server"
)

// The variables that hold a server's keys, for it and for its clients.
const (
	KeyIDVariable  = "BERGFS_ACCESS_KEY_ID"
	SecretVariable = "BERGFS_SECRET_ACCESS_KEY"
)

// Region is the one that clients are told. Any will do, but with none some go looking for it.
const Region = "us-east-1"

// KeysFromEnvironment returns the keys that the variables hold, if they are set.
func KeysFromEnvironment() (keys s3server.Keys, found bool, err error) {
	keys = s3server.Keys{AccessKeyID: os.Getenv(KeyIDVariable), SecretAccessKey: os.Getenv(SecretVariable)}
	switch id, secret := keys.AccessKeyID, keys.SecretAccessKey; {
	case id == "" && secret == "":
		return keys, false, nil
	case id == "" || secret == "":
		return keys, false, fault.Errorf("only one of %s and %s is set", KeyIDVariable, SecretVariable).WithRemedy("set both")
	case strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("/,=", r) }):
		return keys, false, fault.Errorf("%s has a character that a signed request cannot carry", KeyIDVariable).
			WithRemedy("use letters and digits")
	case strings.TrimSpace(secret) != secret: // some clients would trim it, and others not
		return keys, false, fault.Errorf("%s starts or ends with white space", SecretVariable).
			WithRemedy("remove it; a file that the key came from may end in a line break")
	}
	return keys, true, nil
}

// DuckDBSecret returns the statement that leads DuckDB to a server. The keys are SQL expressions.
func DuckDBSecret(server *url.URL, keyID, secret string) string {
	return fmt.Sprintf("CREATE OR REPLACE SECRET bergfs (TYPE s3, KEY_ID %s, SECRET %s, ENDPOINT %s, URL_STYLE 'path', USE_SSL %t, SCOPE 's3://%s/');",
		keyID, secret, duckdb.String(server.Host), server.Scheme == "https", s3server.Bucket)
}

// DuckDBSecretFromEnvironment is [DuckDBSecret] with the keys taken from the
// variables, which only DuckDB's shell can do.
func DuckDBSecretFromEnvironment(server *url.URL) string {
	return DuckDBSecret(server, "getenv('"+KeyIDVariable+"')", "getenv('"+SecretVariable+"')")
}
