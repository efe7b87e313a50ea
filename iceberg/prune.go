package iceberg

import (
	"bytes"
	"slices"
)

// pruner applies a filter to manifests and files, and counts what it skips.
type pruner struct {
	filter  []Predicate
	columns []columnFilter // by position in filter
	counts  *Pruning
}

// columnFilter is a predicate and its column.
type columnFilter struct {
	Predicate
	tableColumn
	hashes []int32 // of Values, if they tell which bucket a row is in
}

func newPruner(m *Metadata, filter []Predicate, counts *Pruning) *pruner {
	p := &pruner{filter: slices.Clip(filter), counts: counts}
	for _, predicate := range filter {
		leaf := predicate.Path[len(predicate.Path)-1]
		c := columnFilter{Predicate: predicate, tableColumn: newTableColumn(m, leaf.ID, leaf.Type)}
		c.hashes = c.hashValues()
		p.columns = append(p.columns, c)
	}
	return p
}

// tasks returns a task, without deletes, for each file in which a row may match.
func (p *pruner) tasks(data []*Entry) []Task {
	var tasks []Task
	if len(p.filter) == 0 {
		tasks = make([]Task, 0, len(data))
	}
	matches := make([]Match, len(p.filter))
	for _, e := range data {
		p.counts.Files.add(e.SizeBytes)
		var byPartition bool
		for i := range p.columns {
			if matches[i], byPartition = p.columns[i].testFile(e); byPartition {
				break
			}
		}
		switch {
		case byPartition:
			p.counts.ByPartition.add(e.SizeBytes)
		case slices.Contains(matches, MatchNone):
			p.counts.ByBounds.add(e.SizeBytes)
		default:
			tasks = append(tasks, Task{Data: e, Filter: p.matching(e, matches, MatchSome), Claimed: p.matching(e, matches, MatchAll)})
		}
	}
	return tasks
}

// matching returns the predicates whose outcome for a file is want.
func (p *pruner) matching(e *Entry, matches []Match, want Match) (predicates []Predicate) {
	orNaN := slices.ContainsFunc(p.filter, func(p Predicate) bool { return p.OrNaN })
	if len(matches) > 0 && !orNaN && !slices.ContainsFunc(matches, func(m Match) bool { return m != want }) {
		return p.filter
	}
	for i, m := range matches {
		if m == want {
			// Only the manifest counts NaNs. While one may pass, no row group can be skipped.
			predicate := p.filter[i]
			predicate.OrNaN = predicate.OrNaN && !p.columns[i].trustedRange(e).NoNaNs
			predicates = append(predicates, predicate)
		}
	}
	return predicates
}

// isSourceOf reports whether f's values say anything about the column's.
func (c *columnFilter) isSourceOf(f *PartitionField) bool {
	kind := f.Transform.Kind
	return kind != UnknownTransform && kind != Void && f.Type.Kind != Unknown && f.SourceIDs[0] == c.id
}

// excludes reports whether m's partition summaries rule out every row.
func (c *columnFilter) excludes(m ManifestFile) bool {
	for i, s := range m.Partitions {
		f := &m.Spec.Fields[i]
		if !c.isSourceOf(f) {
			continue
		}
		if r, ok := c.summary(f, s); ok && c.testSummary(f, r) == MatchNone {
			return true
		}
	}
	return false
}

// summary returns the range of f's values, if it has bounds that can be used.
// No bounds should mean only nulls, but some writers just leave them out.
func (c *columnFilter) summary(f *PartitionField, s PartitionSummary) (r Range, ok bool) {
	r = Range{NoNulls: !s.ContainsNull, NoNaNs: s.ContainsNaN != nil && !*s.ContainsNaN}
	r.Lower, r.Upper = c.decodeBounds(f.Type, s.Lower, s.Upper)
	return r, r.Lower != nil && r.Upper != nil
}

// testSummary leaves room for what only the manifest's files could contradict:
// a bound that was cut, and periods that were rounded up or taken in the
// writer's time zone.
func (c *columnFilter) testSummary(f *PartitionField, r Range) Match {
	switch f.Transform.Kind {
	case Bucket:
		return c.testBuckets(f.Transform.Param, r)
	case Year, Month, Day:
		r = widenPeriods(r, 1)
	case Hour:
		r = widenPeriods(r, maxZoneHours)
	default:
	}
	return c.Test(widenTruncated(c.typ.Kind, c.sourceRange(f, r)))
}

// testFile tests a file by its partition value and by its statistics. If the two conflict, it
// trusts neither. It also reports whether the partition value ruled the file out.
func (c *columnFilter) testFile(e *Entry) (m Match, ruledOutByPartition bool) {
	recorded := c.trustedRange(e)
	byStats := c.Test(widenTruncated(c.typ.Kind, recorded))
	byPartition, contradicted := c.testPartition(e, recorded)
	switch {
	case byPartition == byStats:
		return byPartition, byPartition == MatchNone
	case contradicted || byPartition != MatchSome && byStats != MatchSome:
		return MatchSome, false // one of them is false, and there is no telling which
	case byPartition == MatchSome:
		return byStats, false
	}
	return byPartition, byPartition == MatchNone
}

func (c *columnFilter) testPartition(e *Entry, recorded Range) (m Match, contradicted bool) {
	for i, v := range e.Partition {
		f := &e.Spec.Fields[i]
		if !c.isSourceOf(f) || IsUnrecorded(v) {
			continue
		}
		contradicted = contradicted || c.contradicts(f, v, e.stats(c.id), recorded)
		if m == MatchSome {
			m = c.testPartitionValue(f, v)
		}
	}
	return m, contradicted
}

func (c *columnFilter) testPartitionValue(f *PartitionField, v any) Match {
	// Only null transforms to null, and only identity gives NaN.
	if v == nil || isNaN(v) {
		return c.testValue(v)
	}
	r := Range{Lower: v, Upper: v, NoNulls: true, NoNaNs: true}
	if f.Transform.Kind == Bucket {
		return c.testBuckets(f.Transform.Param, r)
	}
	return c.Test(c.sourceRange(f, r))
}

// extend turns a string or bytes into an upper bound for all that start with it,
// as far as a comparison with the predicate's values can tell.
func (c *columnFilter) extend(prefix any) any {
	switch prefix := prefix.(type) {
	case string:
		return prefix + "\xff" // no UTF-8 has this byte
	case []byte:
		longest := 0
		for _, v := range c.Values {
			b, _ := v.([]byte)
			longest = max(longest, len(b))
		}
		return slices.Concat(prefix, bytes.Repeat([]byte{0xff}, longest+1))
	}
	return prefix
}
