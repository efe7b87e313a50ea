package source

import (
	"cmp"

	"github.com/bergfs/bergfs/internal/store"
)

// fileProperties name files that are read when a catalog is opened.
var fileProperties = []string{
	"ssl.cabundle", "ssl.client.cert", "ssl.client.key",
	"jdbc.sslrootcert", "jdbc.sslcert", "jdbc.sslkey",
	"auth.google.credentials_path", "gcp.auth.credentials-path",
}

// Pin returns an address and options for which [Find] gives what it gives now for
// source and opts, in any working directory and whatever the configuration says
// by then. Both may hold secrets.
func Pin(source string, opts store.Options) (address string, _ store.Options, err error) {
	found, err := Find(source, opts)
	if err != nil {
		return "", opts, err
	}
	opts = found.Stores
	for _, name := range fileProperties {
		if file := opts.Properties[name]; exists(file) {
			if opts.Properties[name], err = absolute(file); err != nil {
				return "", opts, err
			}
		}
	}
	if path, ok := found.target.localPath(); ok {
		return path, opts, nil
	}
	return cmp.Or(found.target.address, "glue://"), opts, nil // no other kind does without an address
}
