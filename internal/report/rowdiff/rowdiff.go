// Package rowdiff pairs the removed and the added rows of a diff into updates.
//
// A removed row and an added row are an update when they have the same key,
// no part of it is null, and no other row of the diff has it. Every other row
// stays what it was, so a poor key makes fewer updates and never loses a row.
//
// Rows are paired by sorting them, on disk if they outgrow their share of the
// memory budget. The order of the result depends only on the rows themselves.
package rowdiff

import (
	"bytes"
	"context"
	"iter"
	"slices"

	"github.com/bergfs/bergfs/cache"
)

// memoryShare divides the budget: the rest is for reading the rows.
const memoryShare = 8

// Rows is one side of a diff.
type Rows = iter.Seq2[[]any, error]

// A Kind says what happened to a row.
type Kind uint8

// The kinds of change.
const (
	Removed Kind = iota
	Added
	Updated
)

// String returns "removed", "added" or "updated".
func (k Kind) String() string {
	return [...]string{Removed: "removed", Added: "added", Updated: "updated"}[k]
}

// A Change is a row that was removed, added or updated. Before is nil for an
// added row, and After for a removed one.
type Change struct {
	Kind          Kind
	Before, After []any
}

// Row returns the row after the change, or else the one that it removed.
func (c Change) Row() []any {
	if c.Kind == Removed {
		return c.Before
	}
	return c.After
}

func unpaired(kind Kind, row []any) Change {
	if kind == Removed {
		return Change{Kind: Removed, Before: row}
	}
	return Change{Kind: Added, After: row}
}

// Unpaired yields each row as a change of one kind, Removed or Added.
func Unpaired(kind Kind, rows Rows) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		for row, err := range rows {
			if !yield(unpaired(kind, row), err) || err != nil {
				return
			}
		}
	}
}

// Pairs holds the rows of a diff, sorted by key.
type Pairs struct {
	// Each record is a key, a Kind and a row.
	records *sorter
	refund  func()
}

// Pair reads both sides of a diff. The caller closes the result.
func Pair(ctx context.Context, c *cache.Cache, key Key, removed, added Rows) (*Pairs, error) {
	budget := c.MemoryBytes() / memoryShare
	// Charged and not reserved, because reading rows reserves memory too.
	p := &Pairs{records: &sorter{temp: c.Temp, budget: int(budget)}, refund: c.Charge(budget)}
	err := p.add(key, Removed, removed)
	if err == nil {
		err = p.add(key, Added, added)
	}
	if err == nil {
		err = p.records.finish(ctx)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Pairs) add(key Key, kind Kind, rows Rows) error {
	var record []byte
	for row, err := range rows {
		if err != nil {
			return err
		}
		record = appendList(append(appendList(record[:0], canonicalList(key.Of(row))), byte(kind)), row)
		if err := p.records.add(record); err != nil {
			return err
		}
	}
	return nil
}

// Close gives back the memory and the disk space.
func (p *Pairs) Close() {
	p.records.close()
	p.refund()
}

// All yields the changes in the order of their keys, nulls first. It may be
// used more than once.
func (p *Pairs) All(ctx context.Context) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		var (
			key      []byte
			pairable bool     // nothing so far keeps the rows with this key apart
			held     []Change // at most two of them
		)
		release := func() bool {
			changes := held
			held = held[:0]
			if pairable && len(changes) == 2 && changes[0].Kind != changes[1].Kind {
				return yield(Change{Updated, changes[0].Before, changes[1].After}, nil)
			}
			for _, c := range changes {
				if !yield(c, nil) {
					return false
				}
			}
			return true
		}
		for record, err := range p.records.all(ctx) {
			var r keyedRow
			if err == nil {
				r, err = decodeRecord(record)
			}
			if err != nil {
				yield(Change{}, err)
				return
			}
			sameKey := bytes.Equal(r.key, key)
			if !sameKey || len(held) == 2 {
				pairable = pairable && !sameKey
				if !release() {
					return
				}
			}
			if !sameKey {
				key, pairable = r.key, !r.nullKey
			}
			held = append(held, r.change)
		}
		release()
	}
}

// A keyedRow is a decoded record.
type keyedRow struct {
	key     []byte
	nullKey bool
	change  Change
}

func decodeRecord(record []byte) (keyedRow, error) {
	d := decoder{rest: record}
	nullKey := slices.Contains(d.list(0), nil)
	key := record[:len(record)-len(d.rest)]
	kind := Kind(d.byte())
	row := d.list(0)
	return keyedRow{key, nullKey, unpaired(kind, row)}, d.err
}
