package record

import (
	"os"
	"slices"
	"strings"
)

// These choose whom a catalog or a store is read as, or where it is. They are
// listed by name, since a variable that merely starts like them may hold anything.
var (
	publicVariables = strings.Fields(`
		HOME PYICEBERG_HOME SSL_CERT_FILE SSL_CERT_DIR
		AWS_PROFILE AWS_DEFAULT_PROFILE AWS_REGION AWS_DEFAULT_REGION AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE AWS_CA_BUNDLE
		AWS_ROLE_ARN AWS_ROLE_SESSION_NAME AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE
		AWS_ENDPOINT_URL AWS_ENDPOINT_URL_S3 AWS_ENDPOINT_URL_GLUE AWS_ENDPOINT_URL_STS AWS_ENDPOINT_URL_KMS
		AZURE_TENANT_ID AZURE_CLIENT_ID AZURE_USERNAME AZURE_AUTHORITY_HOST AZURE_CONFIG_DIR AZURE_TOKEN_CREDENTIALS
		AZURE_CLIENT_CERTIFICATE_PATH AZURE_FEDERATED_TOKEN_FILE
		AZURE_STORAGE_ACCOUNT AZURE_STORAGE_ACCOUNT_NAME AZURE_STORAGE_TENANT_ID AZURE_STORAGE_CLIENT_ID AZURE_STORAGE_ANON
		GOOGLE_APPLICATION_CREDENTIALS STORAGE_EMULATOR_HOST
		HADOOP_USER_NAME HADOOP_CONF_DIR HADOOP_HOME
		PGHOST PGPORT PGDATABASE PGUSER PGSERVICE PGSERVICEFILE PGPASSFILE PGSSLMODE PGSSLCERT PGSSLKEY PGSSLROOTCERT`)

	// Without one of these, an SDK goes on to the next identity that it can find.
	secretVariables = strings.Fields(`
		AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_ACCESS_KEY AWS_SECRET_KEY
		AWS_CONTAINER_CREDENTIALS_FULL_URI AWS_CONTAINER_CREDENTIALS_RELATIVE_URI AWS_CONTAINER_AUTHORIZATION_TOKEN
		AZURE_CLIENT_SECRET AZURE_CLIENT_CERTIFICATE_PASSWORD AZURE_PASSWORD
		AZURE_STORAGE_KEY AZURE_STORAGE_ACCOUNT_KEY AZURE_STORAGE_SAS_TOKEN AZURE_STORAGE_CONNECTION_STRING AZURE_STORAGE_CLIENT_SECRET`)
)

// readVariables returns the values of the public variables that are set, and the
// names of the secret ones.
func readVariables() (public map[string]string, secret []string) {
	public = map[string]string{}
	for _, name := range slices.Concat(publicVariables, secretVariables) {
		switch text := os.Getenv(name); {
		case text == "":
		case slices.Contains(secretVariables, name), valueOf("", text).Secret:
			secret = append(secret, name)
		default:
			public[name] = text
		}
	}
	return public, secret
}

// restoreVariables gives this process the mount's variables in place of its own,
// of which it keeps the secret ones that the mount had too.
func (r *Record) restoreVariables(found *secrets) (err error) {
	for _, name := range slices.Concat(publicVariables, secretVariables) {
		was, had := r.Variables[name]
		switch text, isSet := os.LookupEnv(name); {
		case had:
			err = os.Setenv(name, was)
		case !slices.Contains(r.SecretVariables, name):
			err = os.Unsetenv(name)
		case !isSet:
			found.needed = append(found.needed, "$"+name)
		case text != "":
			found.taken = append(found.taken, "$"+name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
