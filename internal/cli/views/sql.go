package views

import (
	"crypto/sha256"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command/duckdb"
	"github.com/bergfs/bergfs/internal/table/names"
)

// defaultSchema gets the tables that are in no namespace.
const defaultSchema = "main"

// reservedSchemas are DuckDB's own schemas, and its own databases, which a schema's name would be mistaken for.
var reservedSchemas = []string{"information_schema", "pg_catalog", "memory", "system", "temp"}

// A viewName is the name of a view, unquoted.
type viewName struct{ schema, view string }

func (n viewName) String() string {
	return duckdb.Identifier(n.schema) + "." + duckdb.Identifier(n.view)
}

// key is equal for the names that DuckDB takes for one.
func (n viewName) key() string { return fold(n.String()) }

// fold lowers ASCII letters, the only ones whose case DuckDB ignores.
func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

// catalogName returns the catalog's name for a directory, if that can be typed.
func catalogName(name string) string {
	if text, ok := names.Unescape(name); ok && terminal.Escape(text) == text {
		return text
	}
	return name
}

// schemaName joins nested namespaces with dots, since schemas do not nest.
func schemaName(namespace string) string {
	if namespace == "." {
		return defaultSchema
	}
	parts := strings.Split(namespace, "/")
	for i, part := range parts {
		parts[i] = catalogName(part)
	}
	name := strings.Join(parts, ".")
	if slices.Contains(reservedSchemas, fold(name)) {
		name += "_"
	}
	return name
}

// naturalName is a table's view name unless another table has it too.
func naturalName(root, table string) viewName {
	if table == "." { // the source is a single table
		return viewName{defaultSchema, path.Base(root)}
	}
	return viewName{schemaName(path.Dir(table)), catalogName(path.Base(table))}
}

// writeSQL writes the statements for a tree that DuckDB finds at root.
//
// Tables whose names DuckDB cannot tell apart each get a suffix. The shared name
// becomes a view that fails, since it would otherwise give another table's rows.
func writeSQL(w io.Writer, root string, found inventory) (warnings []string) {
	schemas := map[string]bool{defaultSchema: true}
	createSchema := func(name string) {
		if !schemas[fold(name)] {
			schemas[fold(name)] = true
			fmt.Fprintf(w, "CREATE SCHEMA IF NOT EXISTS %s;\n", duckdb.Identifier(name))
		}
	}
	createView := func(name viewName, query string) {
		createSchema(name.schema)
		fmt.Fprintf(w, "CREATE OR REPLACE VIEW %s AS %s;\n", name, query)
	}
	for _, namespace := range found.namespaces {
		createSchema(schemaName(namespace))
	}

	claims := map[string]int{}
	for _, t := range found.tables {
		claims[naturalName(root, t.path).key()]++
	}
	renamed := map[string][]string{}
	for _, t := range found.tables {
		name := naturalName(root, t.path)
		shared, own := claims[name.key()] > 1, name
		if shared {
			// The suffix follows from the path, so it outlasts other tables' coming and going.
			sum := sha256.Sum256([]byte(t.path))
			for claims[own.key()] > 0 {
				own.view += fmt.Sprintf("_%x", sum[:2])
			}
			claims[own.key()]++
			renamed[name.key()] = append(renamed[name.key()], fmt.Sprintf("%s for %s", own, t.path))
		}
		createView(own, query(root, t))
		if all := renamed[name.key()]; len(all) == claims[name.key()] {
			warning := fmt.Sprintf("%s stands for several tables in DuckDB, so use %s", name, strings.Join(all, ", or "))
			createView(name, failingQuery(warning))
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

func query(root string, t table) string {
	if t.err != nil {
		return failingQuery(fmt.Sprintf("%s could not be read when `bergfs views` ran, so run that again once it is mended: %v", t.path, t.err))
	}
	// DuckDB would take a key=value directory above the mount for a column.
	return "SELECT * FROM read_parquet(" + duckdb.ParquetFiles(root+"/"+path.Join(t.path, dataDir)) + ", hive_partitioning = false)"
}

// failingQuery has its error in the condition, because count(*) evaluates no column.
func failingQuery(message string) string {
	return "SELECT NULL AS unreadable WHERE error(" + duckdb.String(terminal.Escape(message)) + ")"
}
