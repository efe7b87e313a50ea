package table

import (
	"fmt"
	"slices"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
)

// MaxFilters is how many filters one path may have.
const MaxFilters = 100

// Filter narrows the scan to the rows that pass all of some predicates on its schema.
func (s *Scan) Filter(predicates ...iceberg.Predicate) *Scan {
	for _, p := range predicates {
		leaf := p.Path[len(p.Path)-1]
		step := fmt.Appendf(nil, "where %d %s %s %d %t", leaf.ID, leaf.Type, p.Transform, p.Op, p.OrNaN)
		for _, value := range p.Values {
			step = fmt.Appendf(step, " %q", fmt.Sprint(value))
		}
		s = s.derive(string(step))
		s.filter = append(slices.Clip(s.filter), p)
	}
	return s
}

// Filter narrows the changes to the rows that pass all of some predicates on
// [Changes.Schema]. An update that moves a row across the filter is then only
// added, or only removed.
func (c *Changes) Filter(predicates ...iceberg.Predicate) *Changes {
	narrowed := *c
	narrowed.From, narrowed.To = c.From.Filter(predicates...), c.To.Filter(predicates...)
	return &narrowed
}

// Filter is one direction of [Changes.Filter].
func (r *ChangedRows) Filter(predicates ...iceberg.Predicate) *ChangedRows {
	if r.added {
		return r.changes.Filter(predicates...).Added()
	}
	return r.changes.Filter(predicates...).Removed()
}

// Where narrows the scan by a filter such as region.eq.eu.
func (s *Scan) Where(filter string) (*Scan, error) {
	p, err := s.parseFilter(s.schema, filter)
	if err != nil {
		return nil, err
	}
	return s.Filter(p), nil
}

// Where narrows a scan, or one direction of changes, by a filter such as region.eq.eu.
func Where(set RowSet, filter string) (RowSet, error) {
	switch set := set.(type) {
	case *Scan:
		return set.Where(filter)
	case *ChangedRows:
		p, err := set.changes.To.parseFilter(set.Schema(), filter)
		if err != nil {
			return nil, err
		}
		return set.Filter(p), nil
	}
	return nil, ErrNoEntry
}

// parseFilter reads one more filter for the scan.
func (s *Scan) parseFilter(schema *iceberg.Schema, filter string) (iceberg.Predicate, error) {
	if len(s.filter) >= MaxFilters {
		return iceberg.Predicate{}, badName(fault.Errorf("a path may have at most %d filters", MaxFilters).WithRemedy("list several values in one, as in id.in.1,2,3"))
	}
	p, err := s.Table().ParsePredicate(schema, filter)
	if err != nil {
		return iceberg.Predicate{}, badName(err)
	}
	return p, nil
}
