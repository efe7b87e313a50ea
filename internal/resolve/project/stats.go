package project

import (
	"math"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/format/parquet"
)

// sameOrder reports whether the source's statistics bound the column's values
// in the order of the target's type, once they are converted as values are.
func (c *Column) sameOrder() bool {
	from, to := c.Source.Logical, c.Leaf.Logical
	switch {
	case c.Source.Physical == parquet.Int96 || to == parquet.Geometry || to == parquet.Geography:
		return false
	case c.Source.Physical == parquet.Int32 || c.Source.Physical == parquet.Int64:
		return !c.Source.Unsigned || c.Source.Bits < 32 || c.Convert != nil
	}
	return from == to || from == parquet.None
}

// Range returns what the statistics of a row group say of a column that is in no list or map.
func (c *Column) Range(g *parquet.RowGroup) (r iceberg.Range) {
	if c.Inherit != nil {
		return r
	}
	if c.Fill != nil {
		return c.fillRange()
	}
	stats := g.Chunks[c.Source.First].Stats
	r.NoNulls = c.Source.MaxDef == 0
	// A count of zero is not trusted: some writers put that for "unknown".
	r.OnlyNulls = stats.Nulls == g.Rows
	if e := stats.Extent; e != nil && c.Leaf.IsSpatial() {
		r.Lower, r.Upper = iceberg.Point{X: e[0], Y: e[2], Z: e[4], M: e[6]}, iceberg.Point{X: e[1], Y: e[3], Z: e[5], M: e[7]}
	}
	width := c.Source.Width()
	if stats.Min == nil || !c.sameOrder() || (width > 0 && (len(stats.Min) != width || len(stats.Max) != width)) {
		return r
	}
	bounds := &parquet.Values{Width: width}
	bounds.Append(stats.Min)
	bounds.Append(stats.Max)
	if c.Convert != nil {
		converted := &parquet.Values{Width: c.Leaf.Width()}
		if c.Convert(converted, bounds) != nil {
			return r
		}
		bounds = converted
	}
	floating := c.Leaf.Physical == parquet.Float || c.Leaf.Physical == parquet.Double
	if !floating || !math.IsNaN(bounds.Float(0)+bounds.Float(1)) {
		r.Lower, r.Upper = Decode(&c.Leaf.Element, bounds, 0), Decode(&c.Leaf.Element, bounds, 1)
	}
	return r
}

// fillRange is the range of a column that the file lacks: one value, or null.
func (c *Column) fillRange() (r iceberg.Range) {
	values := &c.Fill.Pattern.Values
	if values.Len() == 0 {
		return iceberg.Range{OnlyNulls: true}
	}
	r.NoNulls = c.Fill.def == 0 // no struct around it can be null
	if !c.Leaf.IsSpatial() {
		r.Lower = Decode(&c.Leaf.Element, values, 0)
		r.Upper = r.Lower
	}
	return r
}

// CountsNoNulls reports whether a row group has a null count of zero, beside
// bounds that show that its writer looked at the values.
func (c *Column) CountsNoNulls(g *parquet.RowGroup) bool {
	if c.Fill != nil || c.Inherit != nil {
		return false
	}
	stats := g.Chunks[c.Source.First].Stats
	return stats.Nulls == 0 && stats.Min != nil
}

// Statistics returns what the source says of all the rows of a group, in the target's type.
func (c *Column) Statistics(g *parquet.RowGroup) parquet.Statistics {
	switch {
	case c.Inherit != nil:
		return parquet.Statistics{Nulls: 0}
	case c.Fill != nil:
		return c.fillStatistics(g)
	}
	return c.ConvertStatistics(g.Chunks[c.Source.First].Stats)
}

// ConvertStatistics turns statistics of the source's values into those of the target's.
// It drops bounds that the target's type cannot hold or does not order alike.
func (c *Column) ConvertStatistics(s parquet.Statistics) parquet.Statistics {
	if c.Source.MaxDef == 0 {
		s.Nulls = 0
	}
	from := parquet.Values{Width: c.Source.Width()}
	switch {
	case !c.sameOrder() || !c.Source.IsBound(s.Min) || !c.Source.IsBound(s.Max):
		s.Min, s.Max = nil, nil
	case c.Convert != nil:
		from.Append(s.Min)
		from.Append(s.Max)
		s.Min, s.Max = nil, nil
		if to := (parquet.Values{Width: c.Leaf.Width()}); c.Convert(&to, &from) == nil {
			s.Min, s.Max = to.At(0), to.At(1)
		}
	}
	return s
}

// fillStatistics describes a column that the source lacks, if each row has the same one entry.
func (c *Column) fillStatistics(g *parquet.RowGroup) parquet.Statistics {
	switch values := &c.Fill.Pattern.Values; {
	case c.Source != nil || c.Leaf.MaxRep > 0:
		return parquet.Statistics{Nulls: -1}
	case values.Len() == 0:
		return parquet.Statistics{Nulls: g.Rows}
	case c.Leaf.IsSpatial():
		return parquet.Statistics{Nulls: 0}
	default:
		value := append([]byte{}, values.At(0)...) // an empty bound is not nil
		return parquet.Statistics{Min: value, Max: value, Exact: true}
	}
}
