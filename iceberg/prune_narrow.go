package iceberg

import "slices"

// Narrow returns the entries of a manifest that may bear on rows that pass the filter. They
// are copies, which do not keep the others alive.
func (p Planner) Narrow(file ManifestFile, m *Manifest) *Manifest {
	filter := p.pruner()
	if filter.anyContradiction([]ManifestFile{file}, []Manifest{*m}) {
		return m // the planner has to see that too
	}
	narrow := &Manifest{SizeBytes: m.SizeBytes}
	for i := range m.Entries {
		if e := &m.Entries[i]; !slices.ContainsFunc(filter.columns, func(c columnFilter) bool { return c.rulesOut(e) }) {
			narrow.Entries = append(narrow.Entries, *e)
		}
	}
	return narrow
}

// rulesOut reports whether no row that a file holds, or deletes, can pass the predicate.
func (c *columnFilter) rulesOut(e *Entry) bool {
	if e.Content == Data {
		m, _ := c.testFile(e)
		return m == MatchNone
	}
	return e.Content == EqualityDeletes && slices.Contains(e.Delete.EqualityIDs, c.id) &&
		c.Test(widenTruncated(c.typ.Kind, c.trustedRange(e))) == MatchNone
}
