package info

import (
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/intmath"
)

// Contents are what the manifests say of a scan's rows and files.
type Contents struct {
	// Rows is the most live rows that there can be. It is nil if a manifest has no count for a file.
	Rows      *int64 `json:"rows"`
	RowsExact bool   `json:"rows_exact"`

	Bytes int64 `json:"size_bytes"` // of Data and the deletes, as they are stored
	Data  Files `json:"data"`
	// OtherSpecFiles is how many data files were written under another spec than the table's present one.
	OtherSpecFiles int64 `json:"files_with_earlier_partitioning"`

	// The deletes are all those of the snapshot, whatever the scan's filter.
	PositionDeletes Files `json:"position_deletes"`
	DeletionVectors Files `json:"deletion_vectors"`
	EqualityDeletes Files `json:"equality_deletes"`
}

// Files is a total of files of one kind. Each deletion vector counts as a file.
type Files struct {
	Count   int64 `json:"files"`
	Records int64 `json:"records"`
	Bytes   int64 `json:"size_bytes"`
}

func (c *Contents) add(to *Files, records, bytes int64) {
	*to = Files{to.Count + 1, intmath.AddCount(to.Records, records), intmath.AddCount(to.Bytes, bytes)}
	c.Bytes = intmath.AddCount(c.Bytes, bytes)
}

func contentsOf(tasks []iceberg.Task, deletes []iceberg.Entry, specID int) Contents {
	c := Contents{RowsExact: true}
	var rows int64
	counted := true
	for _, task := range tasks {
		most, exact := liveRows(task)
		rows, c.RowsExact = intmath.AddCount(rows, most), c.RowsExact && exact
		counted = counted && task.Data.RecordCount >= 0
		if task.Copy > 0 { // Its rows are served again, but stored once.
			continue
		}
		c.add(&c.Data, task.Data.RecordCount, task.Data.SizeBytes)
		if task.Data.Spec.ID != specID {
			c.OtherSpecFiles++
		}
	}
	if c.RowsExact = c.RowsExact && counted; counted {
		c.Rows = &rows
	}
	for _, d := range deletes {
		switch {
		case d.Content == iceberg.EqualityDeletes:
			c.add(&c.EqualityDeletes, d.RecordCount, d.SizeBytes)
		case d.Format == iceberg.Puffin:
			c.add(&c.DeletionVectors, d.RecordCount, d.Delete.ContentSize)
		default:
			c.add(&c.PositionDeletes, d.RecordCount, d.SizeBytes)
		}
	}
	return c
}

// liveRows returns the most rows that a task can have, and whether it has just so many.
//
// Only a deletion vector's count can be subtracted. A file of position deletes may
// name a row twice, or a row of another file, and a key may match any number of rows.
func liveRows(task iceberg.Task) (most int64, exact bool) {
	most = task.Data.RecordCount
	positions, equality := task.DeletesByKind()
	if len(positions) == 1 && positions[0].Format == iceberg.Puffin {
		if dead := positions[0].RecordCount; 0 <= dead && dead <= most {
			most, positions = most-dead, nil
		}
	}
	return most, most == 0 || len(positions)+len(equality)+len(task.Filter) == 0
}
