package lookup

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/snapshotfs"
)

// Revision returns the rows that a REVISION as typed stands for. The empty one is
// current. The scan has no snapshot for 0, and for a table with no commits.
func Revision(_ context.Context, t LoadedTable, typed string) (*table.Scan, error) {
	s, err := t.TypedRevisions(time.Now()).Scan(cmp.Or(cleanRevision(typed), table.Current))
	return s, WithPath(t.Path, err)
}

// Changes returns the changes that a range as typed stands for, or those of one commit.
func Changes(t LoadedTable, typed string) (*table.Changes, error) {
	c, err := t.TypedRevisions(time.Now()).Changes(cleanRevision(typed))
	return c, WithPath(t.Path, err)
}

// ParseTime reads a TIME as typed: a date or a time, which is in UTC unless it has an
// offset, or today, yesterday, or a span before now such as 7d.
func ParseTime(typed string, now time.Time) (time.Time, error) {
	return table.ParseTypedTime(typed, now)
}

// cleanRevision drops the slash that a shell adds when it completes a directory.
func cleanRevision(typed string) string { return strings.TrimSuffix(typed, "/") }

// TableAndRevision loads the table of the arguments [TABLE] [REVISION], and returns the
// revision as typed. If the source is a single table, one argument alone is the revision.
func TableAndRevision(ctx context.Context, tree *snapshotfs.Tree, args []string) (_ LoadedTable, revision string, _ error) {
	if len(args) == 1 && CleanPath(args[0]) != "." {
		if single, err := IsTable(ctx, tree, "."); err != nil {
			return LoadedTable{}, "", err
		} else if single {
			args = []string{"", args[0]}
		}
	}
	args = append(slices.Clip(args), "", "")
	t, err := Table(ctx, tree, args[0])
	return t, args[1], err
}
