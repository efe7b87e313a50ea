package snapshotfs

import "github.com/bergfs/bergfs/iceberg"

const lineageName = "with-lineage"

// withLineage adds the columns of row lineage to a directory whose source is a scan.
func (d *dataDir) withLineage(at place) (*dataDir, error) {
	s := d.source.(scan)
	if s.schema.HasLineage() {
		return nil, ErrNoEntry
	}
	if version := s.shape.table().FormatVersion; version < iceberg.LineageVersion {
		return nil, noEntry("the table has format version %d, whose rows have no lineage; upgrade it to version %d", version, iceberg.LineageVersion)
	}
	var err error
	if s.schema, err = s.schema.WithLineage(); err != nil {
		return nil, badName("%v", err)
	}
	return d.derived(at, s, lineageName), nil
}
