package rowdiff

import (
	"bytes"
	"context"
	"iter"
	"slices"

	"github.com/bergfs/bergfs/iceberg"
)

// A filter can cut an update in two: if only one of its rows passes, that one looks added or
// removed. This file finds the other row in a wider diff of the same two states.

// maxListedKeys is how many keys are worth naming in a filter.
const maxListedKeys = 1000

// WiderFilter returns a filter that passes every row with the key of an unpaired change.
// P was made under filter, from rows of the given schema. It reports false if no change can
// be half of an update.
func (p *Pairs) WiderFilter(ctx context.Context, s *iceberg.Schema, key Key, filter []iceberg.Predicate) (wider []iceberg.Predicate, ok bool, _ error) {
	// Both rows of an update give the same answer to a test of the key.
	wider = slices.DeleteFunc(slices.Clone(filter), func(p iceberg.Predicate) bool {
		return !slices.ContainsFunc(key, func(c Column) bool { return c.id == p.Path[len(p.Path)-1].ID })
	})
	if len(wider) == len(filter) {
		return nil, false, nil
	}
	var keys [][]any
	for c, err := range p.All(ctx) {
		if err != nil {
			return nil, false, err
		}
		if values := key.Of(c.Row()); c.Kind != Updated && !slices.Contains(values, nil) {
			if keys = append(keys, values); len(keys) > maxListedKeys {
				return wider, true, nil
			}
		}
	}
	for i, c := range key {
		if in, ok := c.listing(s); ok {
			for _, values := range keys {
				in.Values = append(in.Values, values[i])
			}
			wider = append(wider, in)
		}
	}
	return wider, len(keys) > 0, nil
}

// Matching returns a filter that passes the rows with the same key as row. It leaves out the
// columns that no filter can select by, and so may pass more.
func (k Key) Matching(s *iceberg.Schema, row []any) (filter []iceberg.Predicate) {
	for _, c := range k {
		if in, ok := c.listing(s); ok {
			in.Values = []any{c.value(row)}
			filter = append(filter, in)
		}
	}
	return filter
}

// listing returns an IN without values, if one can select by the column. A float may be NaN, which none can list.
func (c Column) listing(s *iceberg.Schema) (_ iceberg.Predicate, ok bool) {
	path := s.Path(c.id)
	if c.id == iceberg.RowIDField {
		path = []iceberg.Field{{ID: c.id, Name: c.Name, Type: c.Type}}
	}
	switch c.Type.Kind {
	case iceberg.Struct, iceberg.List, iceberg.Map, iceberg.Variant, iceberg.Geometry, iceberg.Geography, iceberg.Float, iceberg.Double:
		return iceberg.Predicate{}, false
	}
	return iceberg.Predicate{Path: path, Op: iceberg.In}, true
}

// Completed is like [Pairs.All], but where a change is half of an update in wider, it yields that update.
func (p *Pairs) Completed(ctx context.Context, key Key, wider *Pairs) iter.Seq2[Change, error] {
	keyOf := func(c Change) []byte { return appendList(nil, canonicalList(key.Of(c.Row()))) }
	return func(yield func(Change, error) bool) {
		next, stop := iter.Pull2(wider.All(ctx))
		defer stop()
		var (
			whole    Change
			wholeKey []byte // before any key at first
		)
		for c, err := range p.All(ctx) {
			if err == nil && c.Kind != Updated {
				own, more := keyOf(c), true
				for err == nil && more && bytes.Compare(wholeKey, own) < 0 {
					var w Change
					if w, err, more = next(); more && err == nil {
						whole, wholeKey = w, keyOf(w)
					}
				}
				if whole.Kind == Updated && bytes.Equal(wholeKey, own) {
					c = whole
				}
			}
			if !yield(c, err) || err != nil {
				return
			}
		}
	}
}
