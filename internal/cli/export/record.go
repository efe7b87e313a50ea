package export

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bergfs/bergfs/internal/base/fault"
)

// The record of an export is a hidden directory, with an empty file for each file
// that was written. A list in one file would not do, since Polars refuses a
// directory in which any file with content, at any depth, is not Parquet.
const (
	recordDir   = ".bergfs-export"
	claimPrefix = "wrote-"
)

// A claim says that the export of a table wrote a file of some name and size.
// The table and the name are hashed, so that any will fit.
type claim struct {
	table, name string
	size        int64
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:12])
}

func (c claim) fileName() string {
	return fmt.Sprintf("%s%s-%s-%d", claimPrefix, c.table, c.name, c.size)
}

// readClaims returns the claims of a directory by their hashed names.
func readClaims(dir string) (map[string][]claim, error) {
	entries, err := os.ReadDir(filepath.Join(dir, recordDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	claims := map[string][]claim{}
	for _, e := range entries {
		var c claim
		if _, err := fmt.Sscanf(e.Name(), claimPrefix+"%24s-%24s-%d", &c.table, &c.name, &c.size); err == nil {
			claims[c.name] = append(claims[c.name], c)
		}
	}
	return claims, nil
}

// contents are the entries of a directory, by who wrote them.
type contents struct {
	own        map[string]claim
	foreign    []string
	incomplete bool // the marker is there
	claims     map[string][]claim
}

// readContents fails if the directory has the export of another table, or a file of its own that has been changed.
func readContents(dir, table string) (c contents, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return c, fault.Wrap(err).WithRemedy("choose an empty or a new directory")
	}
	if c.claims, err = readClaims(dir); err != nil {
		return c, fault.Wrap(err).WithRemedy("choose an empty or a new directory")
	}
	c.own = map[string]claim{}
	for _, e := range entries {
		switch name := e.Name(); {
		case name == recordDir:
		case name == markerName:
			c.incomplete = true
		case c.claims[shortHash(name)] == nil:
			c.foreign = append(c.foreign, name)
		default:
			if c.own[name], err = findClaim(dir, e, table, c.claims[shortHash(name)]); err != nil {
				return c, err
			}
		}
	}
	return c, nil
}

func findClaim(dir string, e fs.DirEntry, table string, claims []claim) (claim, error) {
	info, err := e.Info()
	if err != nil {
		return claim{}, fault.Wrap(err).WithRemedy("run the export again")
	}
	ours := false
	for _, c := range claims {
		if c.table == shortHash(table) {
			if ours = true; c.size == info.Size() && info.Mode().IsRegular() {
				return c, nil
			}
		}
	}
	if !ours {
		return claim{}, fault.Errorf("%s holds the export of another table", dir).WithRemedy("choose an empty or a new directory")
	}
	return claim{}, fault.Errorf("%s has changed since it was exported", filepath.Join(dir, e.Name())).
		WithRemedy("move it away or remove it, and run the export again")
}

// foreignParquet returns the files that readers take for part of the table, and that no export wrote.
func (c contents) foreignParquet() (names []string) {
	for _, name := range c.foreign {
		if strings.EqualFold(filepath.Ext(name), ".parquet") {
			names = append(names, name)
		}
	}
	return names
}
