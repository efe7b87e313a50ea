package hadoop

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/catalog"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/catalog/metafile"
	"github.com/bergfs/bergfs/storage"
)

const (
	maxHintSize = 4 << 10

	// maxRivals is how many other metadata files are read to check a guess.
	maxRivals = 8

	pickRemedy = "give the table's catalog as the source, or the metadata file that you mean"
)

var errNoTable = errors.New("no table in this directory")

// A chooser picks the current file in one metadata directory.
type chooser struct {
	loader   metafile.Loader
	dir      string
	listings *listings
}

// loadCurrent loads the directory's table. Root is its warehouse, if it has one.
func (c chooser) loadCurrent(ctx context.Context, root string, known *catalog.Table) (*catalog.Table, error) {
	p, whyNot, err := c.byHint(ctx)
	if err != nil {
		return nil, err
	}
	if p.Location != "" {
		p.Root = root
		return c.loadHinted(ctx, p, known)
	}

	names, err := c.candidates(ctx)
	if err != nil {
		return nil, err
	}
	if len(names) > 1 && compareVersions(names[0], names[1]) == 0 {
		return nil, c.tieError(names[0], names[1])
	}
	t, err := c.loader.Load(ctx, metafile.Pointer{
		Location: storage.Join(c.dir, names[0]),
		Warnings: []string{fmt.Sprintf("guessed that %s is the current metadata file, because %s; only the table's catalog can tell it from a failed commit", names[0], whyNot)},
		Root:     root,
		Evidence: fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(names, "/")))),
	}, known)
	if err != nil || t == known {
		return t, err
	}
	if err := c.checkGuess(ctx, t.Metadata, names); err != nil {
		return nil, err
	}
	return t, nil
}

// byHint follows the hint file. If the newest file is to be taken instead, whyNot says why.
func (c chooser) byHint(ctx context.Context) (p metafile.Pointer, whyNot string, err error) {
	data, err := storage.ReadAll(ctx, c.loader.Store, storage.Join(c.dir, hintFile), maxHintSize)
	if isAbsent(err) {
		return p, "there is no " + hintFile, nil
	} else if err != nil {
		return p, "", fault.Errorf("cannot tell which metadata file is current without %s: %w", hintFile, err).
			WithRemedy("make it readable, or %s", pickRemedy)
	}
	hint, err := parseHint(data)
	if err != nil {
		return p, "", fault.Wrap(err).In(storage.Join(c.dir, hintFile)).WithRemedy("write the current version in it as UTF-8, or %s", pickRemedy)
	}
	if hint == hadoopStem(0) { // BigQuery's v0 is a stub, and its next version is not 1.
		return p, hintFile + " names version 0", nil
	}
	name, err := c.withStem(ctx, hint)
	if err != nil {
		return p, "", err
	} else if name == "" {
		whyNot, err = c.checkUnresolved(ctx, hint)
		return p, whyNot, err
	}

	if n, ok := version(name); ok && hint == hadoopStem(n) {
		// Creating the next file is the commit. The hint is written afterwards, or never.
		for next := name; next != ""; n++ {
			name = next
			if next, err = c.withStem(ctx, hadoopStem(n+1)); err != nil {
				return p, "", err
			}
		}
	} else if names, err := c.visibleCandidates(ctx); err != nil {
		return p, "", err
	} else if len(names) > 0 && compareVersions(names[0], name) > 0 {
		// Under other names a later file proves nothing: its commit may have failed.
		p.Warnings = []string{fmt.Sprintf("using %s, as %s says, although there is a later %s; %s", name, hintFile, names[0], pickRemedy)}
	}
	p.Location = storage.Join(c.dir, name)
	return p, "", nil
}

// checkUnresolved is for a hint that leads to no file. That is an error, unless
// the files leave no doubt that the newest is current. The hint may be all that is
// left of a later commit, and the newest file may be of a commit that failed.
func (c chooser) checkUnresolved(ctx context.Context, hint string) (whyNewest string, err error) {
	names, err := c.candidates(ctx)
	if err != nil {
		return "", err
	}
	named := hint + ".metadata.json"
	hinted, numbered := version(named)
	latest, _ := version(names[0])
	newest, _ := stem(names[0])
	switch {
	case hint == newest, hint == hadoopStem(latest):
		return hintFile + " gives only part of its name", nil
	case hint == "" && isUnbroken(names): // A writer empties the hint before it fills it.
		return hintFile + " is empty", nil
	case isHadoopName(named) && hinted < latest && isUnbroken(names): // Old files get deleted.
		return fmt.Sprintf("%s names %q, which later versions have replaced", hintFile, hint), nil
	case numbered:
		return "", fault.Errorf("table metadata %s, which %s names: %w", storage.Join(c.dir, named), hintFile, fs.ErrNotExist).
			WithRemedy("restore it, correct the hint, or %s", pickRemedy)
	}
	return "", fault.Errorf("%s holds %.80q, which names no metadata file", storage.Join(c.dir, hintFile), hint).
		WithRemedy("write the current file's name in it, or %s", pickRemedy)
}

// isUnbroken reports whether names count down as v9, v8, v7 with no gap. Under
// such names, creating a file is the commit.
func isUnbroken(names []string) bool {
	latest, _ := version(names[0])
	for i, name := range names {
		if !strings.HasPrefix(name, hadoopStem(latest-uint64(i))+".") {
			return false
		}
	}
	return true
}

// withStem returns the name of the metadata file that has a stem, or "".
func (c chooser) withStem(ctx context.Context, stem string) (name string, err error) {
	found := make([]bool, len(suffixes))
	err = parallel.For(ctx, len(suffixes), len(suffixes), func(ctx context.Context, i int) (err error) {
		if found[i], err = metafile.Exists(ctx, c.loader.Store, storage.Join(c.dir, stem+suffixes[i])); isAbsent(err) {
			return nil
		}
		return err
	})
	if err != nil {
		return "", err
	}
	for i, suffix := range suffixes {
		switch {
		case found[i] && name != "":
			return "", c.tieError(name, stem+suffix)
		case found[i]:
			name = stem + suffix
		}
	}
	return name, nil
}

// candidates returns the directory's metadata files, highest version first. Files
// with no version count only if there are no others. The result is never empty.
func (c chooser) candidates(ctx context.Context) ([]string, error) {
	entries, err := c.loader.Store.List(ctx, c.dir)
	if err != nil && !isAbsent(err) {
		return nil, err
	}
	if !slices.ContainsFunc(entries, isTableFile) {
		return nil, errNoTable
	}
	var numbered, others []string
	versions := make(map[string]uint64)
	for _, e := range entries {
		if !isMetadataFile(e) {
			continue
		}
		if n, ok := version(e.Name); ok {
			numbered, versions[e.Name] = append(numbered, e.Name), n
		} else {
			others = append(others, e.Name)
		}
	}
	switch {
	case len(numbered) > 0:
		slices.SortStableFunc(numbered, func(a, b string) int { return cmp.Compare(versions[b], versions[a]) })
		return numbered, nil
	case len(others) > 0:
		return others, nil
	}
	return nil, fault.Errorf("the table has no *.metadata.json file").In(c.dir).
		WithRemedy("restore it, or give the table's catalog as the source")
}

func compareVersions(a, b string) int {
	m, _ := version(a)
	n, _ := version(b)
	return cmp.Compare(m, n)
}

func (c chooser) tieError(a, b string) error {
	return fault.Errorf("cannot tell whether %s or %s is the current metadata file", a, b).In(c.dir).WithRemedy("%s", pickRemedy)
}

// checkGuess looks for a file that shows names[0], which holds m, to be a bad guess.
//
// Dropping a table leaves its files, so the highest number may belong to the
// predecessor of the table that is there now. And numbers start again when a
// Hadoop table is registered in another catalog.
func (c chooser) checkGuess(ctx context.Context, m *iceberg.Metadata, names []string) error {
	for _, name := range rivals(names, metadataLog(m)) {
		rival, err := c.loader.Read(ctx, storage.Join(c.dir, name))
		switch {
		case isLitter(err):
		case err != nil:
			return fault.Errorf("cannot tell whether %s is the current metadata file: %w", names[0], err).WithRemedy("%s", pickRemedy)
		case rival.UUID != "" && m.UUID != "" && !strings.EqualFold(rival.UUID, m.UUID):
			return fault.Errorf("holds the files of several tables, as when one is dropped and created again (%s is of table %s, %s of table %s)", names[0], m.UUID, name, rival.UUID).In(c.dir).
				WithRemedy("%s", pickRemedy)
		case metadataLog(rival)[names[0]]:
			return c.tieError(names[0], name)
		}
	}
	return ctx.Err()
}

// rivals returns the likeliest files to contradict names[0]: not its ancestors,
// and first those that share a version with another or are named in another way.
func rivals(names []string, ancestors map[string]bool) []string {
	var odd, plain []string
	for i := 1; i < len(names); i++ {
		name := names[i]
		switch {
		case ancestors[name]:
		case compareVersions(name, names[i-1]) == 0,
			i+1 < len(names) && compareVersions(name, names[i+1]) == 0,
			strings.HasPrefix(name, "v") != strings.HasPrefix(names[0], "v"):
			odd = append(odd, name)
		default:
			plain = append(plain, name)
		}
	}
	all := append(odd, plain...)
	return all[:min(len(all), maxRivals)]
}

// metadataLog returns the names of the earlier metadata files that m remembers.
func metadataLog(m *iceberg.Metadata) map[string]bool {
	names := make(map[string]bool)
	for _, location := range m.MetadataLog() {
		_, name := storage.Split(location)
		names[name] = true
	}
	return names
}
