// Package query has --where and --columns, by which commands narrow what they read,
// and --key, by which they pair rows into updates.
package query

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/cli/command/where"
	"github.com/bergfs/bergfs/internal/table"
)

// Flags are --where and --columns.
type Flags struct {
	cmd     *cobra.Command
	where   *where.Condition
	columns []string
}

// AddFlags defines the flags. Verb says what the command does with rows, as in "print".
func AddFlags(cmd *cobra.Command, verb string) *Flags {
	f := &Flags{cmd: cmd, where: where.AddFlag(cmd, verb+" only the rows that match this SQL condition")}
	cmd.Flags().StringSliceVar(&f.columns, "columns", nil, verb+" only these `COLS`, separated by commas")
	return f
}

// Bind is the [table.Binder] of the flags.
func (f *Flags) Bind(m *iceberg.Metadata, schema *iceberg.Schema) (q table.Query, err error) {
	if q.Filter, err = f.where.Predicates(m, schema); err != nil || !f.cmd.Flags().Changed("columns") {
		return q, err
	}
	if q.Columns, err = findColumns(schema.Fields, f.columns); err != nil {
		return q, fault.Wrap(err).In("--columns")
	}
	return q, nil
}

func findColumns(fields []iceberg.Field, names []string) (columns []iceberg.Field, err error) {
	for _, name := range names {
		if strings.TrimSpace(name) == "" {
			continue
		}
		f, err := findColumn(fields, name)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(columns, func(c iceberg.Field) bool { return c.ID == f.ID }) {
			return nil, fault.Errorf("%q is named twice", f.Name).WithRemedy("name each column once")
		}
		columns = append(columns, f)
	}
	if len(columns) == 0 {
		return nil, fault.Errorf("no column is named").WithRemedy("give some, as in --columns order_id,region, or leave the flag out")
	}
	return columns, nil
}

func findColumn(fields []iceberg.Field, typed string) (iceberg.Field, error) {
	if f, err := where.FindField(fields, typed); err == nil {
		return f, nil
	}
	typed = strings.TrimSpace(typed)
	f, err := where.FindField(fields, typed)
	if top, _, nested := strings.Cut(typed, "."); err != nil && nested {
		if parent, err := where.FindField(fields, top); err == nil {
			return f, fault.Errorf("%q is not a top-level column", typed).WithRemedy("select all of %s", parent.Name)
		}
	}
	return f, err
}

// Select returns the rows that a target stands for, as the flags narrow them.
func (f *Flags) Select(ctx context.Context, t lookup.Target) (table.Selection, error) {
	node, err := lookup.Rows(ctx, t)
	if err != nil {
		return table.Selection{}, err
	}
	var doubts []string
	rows, err := node.(table.SelectionNode).Select(ctx, func(m *iceberg.Metadata, s *iceberg.Schema) (table.Query, error) { // as every RowReader is
		doubts = append(where.PathDoubts(m, s, t.Path), f.Doubts(m, s)...)
		return f.Bind(m, s)
	})
	if err != nil {
		return rows, lookup.WithPath(t.Path, err)
	}
	// If counting fails, so will the caller's own read.
	if len(doubts) > 0 {
		if n, err := rows.Count(ctx, 1); err == nil && n == 0 {
			f.ReportNoMatch(doubts)
		}
	}
	return rows, nil
}

// Doubts says what was probably meant by each part of --where that looks mistaken.
func (f *Flags) Doubts(m *iceberg.Metadata, schema *iceberg.Schema) []string {
	return f.where.Doubts(m, schema)
}

// ReportNoMatch prints the doubts about a filter that no row has passed.
func (f *Flags) ReportNoMatch(doubts []string) {
	for _, doubt := range doubts {
		output.Notef(f.cmd.ErrOrStderr(), "no row matches: %s", doubt)
	}
}
