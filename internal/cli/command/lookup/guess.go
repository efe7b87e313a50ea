package lookup

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bergfs/bergfs/internal/base/spelling"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/snapshotfs"
)

// A guess only improves an error, so it may not cost much.
const (
	guessTimeout = 3 * time.Second
	guessBreadth = 16 // subdirectories that it looks into
)

// DidYouMean is the remedy that suggests a guess.
func DidYouMean(guess string) string { return "did you mean " + terminal.Quote(guess) + "?" }

// guessPath returns the path in the tree that name was probably meant to be, or "".
func guessPath(ctx context.Context, tree *snapshotfs.Tree, name string) string {
	ctx, cancel := context.WithTimeout(ctx, guessTimeout)
	defer cancel()
	guess := "."
	for element := range strings.SplitSeq(name, "/") {
		if guess = guessChild(ctx, tree, guess, element); guess == "" {
			break
		}
	}
	return guess
}

// guessChild allows for a misspelt name, and for a level that was left out, as
// in orders for db/orders or launch for tags/launch.
func guessChild(ctx context.Context, tree *snapshotfs.Tree, dir, name string) string {
	if link, err := fs.ReadLink(tree.FS(ctx), path.Join(dir, name)); err == nil && strings.EqualFold(link, name) {
		return path.Join(dir, link)
	}
	for _, guess := range []string{path.Join(dir, name), path.Join(dir, "where", name)} {
		if _, err := tree.Walk(ctx, guess); err == nil {
			return guess
		}
	}
	below := subdirectories(ctx, tree, dir)
	if near := spelling.Closest(name, below); near != "" {
		return path.Join(dir, near)
	}
	for _, level := range levelsFor(name, below[:min(len(below), guessBreadth)]) {
		guess := path.Join(dir, level, name)
		if _, err := tree.Walk(ctx, guess); err == nil {
			return guess
		}
	}
	return ""
}

// levelsFor orders the levels in which to look for a name. Since snapshots/ answers
// every ref, and as-of/ every date and number, they would hide a tag. And as-of/
// would take a snapshot id for a time far ahead, which leads to other rows.
func levelsFor(name string, levels []string) []string {
	rank := map[string]int{snapshotsLevel: 1, asOfLevel: 2}
	levels = slices.SortedStableFunc(slices.Values(levels), func(a, b string) int { return rank[a] - rank[b] })
	if _, err := strconv.ParseInt(name, 10, 64); err == nil {
		return slices.DeleteFunc(levels, func(level string) bool { return level == asOfLevel })
	}
	return levels
}

// guessBelow returns a path just below dir that fits, or "".
func guessBelow(ctx context.Context, tree *snapshotfs.Tree, dir string, fits func(context.Context, string) bool) string {
	ctx, cancel := context.WithTimeout(ctx, guessTimeout)
	defer cancel()
	below := subdirectories(ctx, tree, dir)
	for _, name := range below[:min(len(below), guessBreadth)] {
		if guess := path.Join(dir, name); fits(ctx, guess) {
			return guess
		}
	}
	return ""
}

// subdirectories lists the directories and links in dir, if it can. A data
// directory has none, and is not listed, since that would plan a scan.
func subdirectories(ctx context.Context, tree *snapshotfs.Tree, dir string) []string {
	node, _ := tree.Walk(ctx, dir)
	d, isDir := node.(snapshotfs.Dir)
	if _, isData := node.(snapshotfs.DataDir); !isDir || isData {
		return nil
	}
	entries, _ := d.List(ctx)
	var names []string
	for _, e := range entries {
		if e.Type&(fs.ModeDir|fs.ModeSymlink) != 0 && !strings.HasPrefix(e.Name, ".") {
			names = append(names, e.Name)
		}
	}
	return names
}
