package log

import (
	"strconv"

	"github.com/bergfs/bergfs/internal/base/secret"
	"github.com/bergfs/bergfs/internal/report/history"
)

// A logEntry is a commit as --json prints it. Ids are strings, since jq 1.6 and
// JavaScript round large numbers.
type logEntry struct {
	ID              string            `json:"snapshot_id"`
	ParentID        *string           `json:"parent_id"`
	ParentExpired   bool              `json:"parent_expired"`
	Time            string            `json:"time"`
	Operation       *string           `json:"operation"`
	Branches        []string          `json:"branches"`
	Tags            []string          `json:"tags"`
	State           *string           `json:"state"`
	RolledBackTo    []string          `json:"rolled_back_to_at"`
	AddedRows       *int64            `json:"added_rows"`
	RemovedRows     *int64            `json:"removed_rows"`
	PositionDeletes *int64            `json:"added_position_deletes"`
	EqualityDeletes *int64            `json:"added_equality_deletes"`
	LiveRows        *int64            `json:"live_rows"`
	Writer          history.Writer    `json:"writer"`
	Summary         map[string]string `json:"summary"`
}

func newLogEntry(c *history.Commit) logEntry {
	const milliseconds = "2006-01-02T15:04:05.000Z"
	orNull := func(s string) *string {
		if s == "" {
			return nil
		}
		return &s
	}
	e := logEntry{
		ID:              strconv.FormatInt(c.ID, 10),
		ParentExpired:   c.ParentExpired(),
		Time:            c.Time.UTC().Format(milliseconds),
		Operation:       orNull(c.Operation),
		Branches:        append([]string{}, c.Branches...),
		Tags:            append([]string{}, c.Tags...),
		State:           orNull(c.State),
		RolledBackTo:    []string{},
		AddedRows:       c.Counter("added-records"),
		RemovedRows:     c.Counter("deleted-records"),
		PositionDeletes: c.Counter("added-position-deletes"),
		EqualityDeletes: c.Counter("added-equality-deletes"),
		LiveRows:        c.LiveRows(),
		Writer:          history.WriterOf(c.Summary),
		Summary:         secret.Properties(c.Summary),
	}
	if c.ParentID != nil {
		e.ParentID = orNull(strconv.FormatInt(*c.ParentID, 10))
	}
	for _, at := range c.Rollbacks {
		e.RolledBackTo = append(e.RolledBackTo, at.UTC().Format(milliseconds))
	}
	return e
}
