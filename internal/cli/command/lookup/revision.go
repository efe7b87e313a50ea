package lookup

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/internal/table/names"
	"github.com/bergfs/bergfs/snapshotfs"
)

// The directories of a table that take a revision, a range or a time.
const (
	snapshotsLevel = "snapshots"
	changesLevel   = "changes"
	asOfLevel      = "as-of"
)

// Revision returns the rows that a REVISION as typed stands for. The empty one is
// current. The scan has no snapshot for 0, and for a table with no commits.
func Revision(t LoadedTable, typed string) (*table.Scan, error) {
	s, err := t.TypedRevisions(time.Now()).Scan(cmp.Or(cleanRevision(typed), table.Current))
	return s, WithPath(t.Path, err)
}

// Changes returns the changes that a range as typed stands for, or those of one commit.
func Changes(t LoadedTable, typed string) (*table.Changes, error) {
	c, err := t.TypedRevisions(time.Now()).Changes(cleanRevision(typed))
	return c, WithPath(t.Path, err)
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

// expandRevision spells a short form in a PATH as the tree does, so that
// db/orders/snapshots/yesterday becomes db/orders/snapshots/<id>.
func expandRevision(ctx context.Context, tree *snapshotfs.Tree, name string) (string, error) {
	dir := existingParent(ctx, tree, name)
	typed, rest, _ := strings.Cut(strings.TrimPrefix(name, dir+"/"), "/")
	t, _ := tableAt(ctx, tree, path.Dir(dir)) // any error comes again when the path is walked
	if t == nil {
		return name, nil
	}
	v, err := t.Version(ctx)
	if err != nil {
		return "", WithPath(name, err)
	}
	expanded, err := treeSpelling(v, path.Base(dir), typed, time.Now())
	if err != nil {
		return "", WithPath(name, err)
	}
	return path.Join(dir, expanded, rest), nil
}

// treeSpelling returns the tree's name for what was typed in one of a table's directories.
func treeSpelling(v *table.Version, level, typed string, now time.Time) (string, error) {
	switch level {
	case snapshotsLevel:
		s, err := v.TypedRevisions(now).Snapshot(typed)
		if err != nil {
			return "", err
		}
		return strconv.FormatInt(s.ID, 10), nil
	case changesLevel:
		c, err := v.TypedRevisions(now).Changes(typed)
		if err != nil {
			return "", err
		}
		return c.Name, nil
	case asOfLevel:
		if _, err := table.ParseTime(typed); err != nil {
			t, err := table.ParseTypedTime(typed, now)
			return names.Time(t), err
		}
	}
	return typed, nil
}
