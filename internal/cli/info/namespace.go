package info

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/report/info"
	"github.com/bergfs/bergfs/internal/table"
)

// tablesAtOnce is small, since each table reads many manifests at once, and holds them.
const tablesAtOnce = 8

// showNamespace prints a report for each table in and below a namespace.
func (o options) showNamespace(cmd *cobra.Command, namespace lookup.Target) error {
	reports, err := reportAll(cmd, namespace)
	if err != nil {
		return err
	}
	for _, r := range reports {
		if r.Facts != nil {
			for _, warning := range r.Warnings {
				output.Notef(cmd.ErrOrStderr(), "warning: %s: %s", r.Table, warning)
			}
		}
	}
	switch {
	case o.asJSON:
		err = output.JSON(cmd.OutOrStdout(), reports)
	case len(reports) == 0:
		output.Notef(cmd.ErrOrStderr(), "%v", lookup.WithPath(namespace.Path, errors.New("there are no tables")))
	default:
		err = printLines(cmd.OutOrStdout(), reports)
	}
	if err == nil && slices.ContainsFunc(reports, func(r report) bool { return r.Facts == nil }) {
		return command.ErrReported
	}
	return err
}

// reportAll gives a namespace that cannot be listed a report too, after those of the tables.
func reportAll(cmd *cobra.Command, namespace lookup.Target) ([]report, error) {
	var tables []*table.Table
	var reports, unlisted []report
	err := lookup.Walker{
		Table: func(at string, t *table.Table) error {
			tables, reports = append(tables, t), append(reports, report{Table: strings.Join(t.Name, "."), Path: at})
			return nil
		},
		Unlisted: func(at string, err error) {
			unlisted = append(unlisted, report{Table: at + "/", Path: at, Error: err.Error()})
		},
		Missing: func(err error) { output.Notef(cmd.ErrOrStderr(), "warning: %v", err) },
	}.Walk(cmd.Context(), namespace)
	if err != nil {
		return nil, err
	}
	missing := make([]bool, len(tables))
	err = parallel.For(cmd.Context(), len(tables), tablesAtOnce, func(ctx context.Context, i int) (err error) {
		if reports[i].Facts, err = currentFacts(ctx, tables[i]); err != nil {
			reports[i].Error, missing[i] = err.Error(), errors.Is(err, table.ErrNoEntry)
		}
		return nil
	})
	kept := []report{} // an empty array in JSON
	for i, r := range reports {
		if missing[i] {
			output.Notef(cmd.ErrOrStderr(), "warning: %s is listed, but is no Iceberg table or has just been dropped", r.Table)
		} else {
			kept = append(kept, r)
		}
	}
	return append(kept, unlisted...), err
}

func currentFacts(ctx context.Context, t *table.Table) (*info.Facts, error) {
	v, err := t.Version(ctx)
	if err != nil {
		return nil, err
	}
	return info.Of(ctx, v, v.Refs[table.Main])
}
