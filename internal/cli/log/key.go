package log

import (
	"context"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/report/history"
	"github.com/bergfs/bergfs/internal/report/rowdiff"
	"github.com/bergfs/bergfs/internal/table"
)

// A guessState says whether the columns that the filter tests have proved to be a key.
type guessState uint8

const (
	guessUntested guessState = iota
	guessHolds
	guessRefuted
)

// keyOf chooses a key as diff does, for a commit that may be older than its columns. Where diff
// would have none, it guesses that the user asks for a row by its key, as in order_id = 7.
func (h *rowHistory) keyOf(c *history.Commit, s *iceberg.Schema) (_ rowdiff.Key, guessed bool) {
	switch {
	case h.noKey:
		return nil, false
	case h.key != nil:
		return h.key.In(s), false
	}
	for _, key := range []rowdiff.Key{rowdiff.IdentifierKey(s), rowdiff.IdentifierKey(h.schema).In(s)} {
		if key != nil {
			return key, false
		}
	}
	// A writer that replaces rows by equality has not read them, and so gives them new ids.
	if n := c.Counter("added-equality-deletes"); h.table.FormatVersion >= iceberg.LineageVersion && (n == nil || *n == 0) {
		return rowdiff.RowIDKey(s), false
	}
	if h.guess == guessRefuted {
		return nil, true
	}
	return rowdiff.FilterKey(s, h.query.Filter), true
}

// testGuess looks for a second row with the key of the entry's first update, if it has one.
// Otherwise region = 'eu' would make an update of one order that left and another that came.
func (h *rowHistory) testGuess(ctx context.Context, c *table.Commit, entry rowCommit) error {
	for update, err := range entry.of(rowdiff.Updated) {
		if err != nil {
			return err
		}
		scan := h.table.Scan(c.Snapshot).Filter(entry.key.Matching(entry.columns.schema, update.After)...)
		shared, err := scan.HasRows(ctx, 2)
		if h.guess = guessHolds; shared {
			h.guess = guessRefuted
		}
		return err
	}
	return nil
}
