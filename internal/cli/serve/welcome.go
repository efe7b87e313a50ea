package serve

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"strconv"

	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command/duckdb"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/cli/serve/client"
	"github.com/bergfs/bergfs/internal/s3server"
)

// A welcome is what a server prints when it starts.
type welcome struct {
	source string
	server *url.URL
	data   string         // a data directory in the tree
	keys   *s3server.Keys // nil if they are the environment's, which are never printed
	index  string         // the path for browsers, or "" to leave it out
}

// print writes a block for each client. The lines are not indented, so that Python takes them as they are.
func (w welcome) print(out io.Writer) {
	block := func(title string, lines ...string) {
		fmt.Fprintf(out, "\n%s:\n", title)
		for _, line := range lines {
			output.Linef(out, "%s", line)
		}
	}
	output.Linef(out, "Serving %s as s3://%s at %s", w.source, s3server.Bucket, w.server)
	data := "s3://" + s3server.Bucket + "/" + w.data
	endpoint := w.server.String()
	query := "SELECT * FROM " + duckdb.ParquetFiles(data) + " LIMIT 10;"

	var pyID, pySecret, pyImports, shellID, shellSecret string
	if k := w.keys; k != nil {
		pyID, pySecret = python(k.AccessKeyID), python(k.SecretAccessKey)
		shellID, shellSecret = k.AccessKeyID, k.SecretAccessKey
		block("DuckDB", client.DuckDBSecret(w.server, duckdb.String(k.AccessKeyID), duckdb.String(k.SecretAccessKey)), query)
	} else {
		pyID, pySecret, pyImports = "os.environ["+python(client.KeyIDVariable)+"]", "os.environ["+python(client.SecretVariable)+"]", "os, "
		shellID, shellSecret = `"$`+client.KeyIDVariable+`"`, `"$`+client.SecretVariable+`"`
		block("DuckDB's shell", client.DuckDBSecretFromEnvironment(w.server), query)
		block("DuckDB in Python",
			"import os, duckdb",
			fmt.Sprintf("duckdb.execute(%s, [%s, %s])", python(client.DuckDBSecret(w.server, "?", "?")), pyID, pySecret),
			fmt.Sprintf("duckdb.sql(%s)", python(query)))
	}
	block("pandas, with s3fs installed",
		"import "+pyImports+"pandas",
		// s3fs would keep a listing for good, and so miss every commit.
		fmt.Sprintf(`lake = {"key": %s, "secret": %s, "endpoint_url": %s, "use_listings_cache": False}`, pyID, pySecret, python(endpoint)),
		fmt.Sprintf("pandas.read_parquet(%s, storage_options=lake)", python(data+"/")))
	block("Polars",
		"import "+pyImports+"polars",
		fmt.Sprintf(`lake = {"aws_access_key_id": %s, "aws_secret_access_key": %s, "aws_endpoint_url": %s, "aws_region": %s}`,
			pyID, pySecret, python(endpoint), python(client.Region)),
		// Its patterns match nothing in a path with % or a letter outside ASCII.
		fmt.Sprintf("polars.scan_parquet(%s, storage_options=lake).head(10).collect()", python(data+"/")))
	// Not exported, since the shell's other commands may be meant for AWS itself.
	block("The AWS command line",
		fmt.Sprintf("AWS_ACCESS_KEY_ID=%s AWS_SECRET_ACCESS_KEY=%s aws --endpoint-url %s --region %s s3 ls %s",
			shellID, shellSecret, terminal.Quote(endpoint), client.Region, terminal.Quote(data+"/")))

	var views []string
	if w.keys != nil {
		views = append(views, fmt.Sprintf("export %s=%s %s=%s", client.KeyIDVariable, shellID, client.SecretVariable, shellSecret))
	}
	block("A DuckDB view for each table", append(views, terminal.Quote(os.Args[0])+" views "+terminal.Quote(endpoint)+" | duckdb lake.db")...)
	if w.index != "" {
		block("A browser", endpoint+w.index)
	}
	fmt.Fprintln(out, "\nCtrl-C stops the server.")
}

// python quotes text that is UTF-8, for which Go's escapes are Python's too.
func python(text string) string { return strconv.Quote(text) }
