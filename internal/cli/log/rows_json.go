package log

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/report/rowdiff"
)

// A jsonPrinter prints a row history as an array of [logEntry], each with its "changes".
// Those may outgrow memory, so it writes the brackets itself, and a line for each change.
type jsonPrinter struct {
	w       io.Writer
	started bool
}

// A changeEntry is one of the "changes".
type changeEntry struct {
	Change  string          `json:"change"` // a [rowdiff.Kind], or "existing"
	Before  json.RawMessage `json:"before"`
	After   json.RawMessage `json:"after"`
	Columns []string        `json:"changed_columns,omitempty"`
}

func (p *jsonPrinter) close() error {
	end := "[]\n"
	if p.started {
		end = "\n]\n"
	}
	_, err := io.WriteString(p.w, end)
	return err
}

func (p *jsonPrinter) print(c rowCommit) error {
	entry := newLogEntry(c.Commit)
	entry.ParentExpired = c.oldest
	head, err := json.MarshalIndent(entry, "  ", "  ")
	if err != nil {
		return err
	}
	text := []byte("[\n  ")
	if p.started {
		text[0] = ','
	}
	p.started = true
	text = append(text, output.EscapeJSON(bytes.TrimSuffix(head, []byte("\n  }")))...)

	w := bufio.NewWriter(p.w) // keeps a failed write for Flush
	_, _ = w.Write(append(text, ",\n    \"changes\": ["...))
	if err = writeChanges(w, c); err == nil {
		_, _ = w.WriteString("\n    ]\n  }")
	}
	return cmp.Or(err, w.Flush())
}

func writeChanges(w io.Writer, c rowCommit) error {
	separator := "\n      "
	for _, kind := range changeKinds {
		for change, err := range c.of(kind) {
			if err != nil {
				return err
			}
			line, err := json.Marshal(newChangeEntry(c, change))
			if err == nil {
				_, err = w.Write(append([]byte(separator), output.EscapeJSON(line)...))
			}
			if err != nil {
				return err
			}
			separator = ",\n      "
		}
	}
	return nil
}

func newChangeEntry(c rowCommit, change rowdiff.Change) changeEntry {
	fields := c.columns.shown()
	object := func(row []any) json.RawMessage {
		if row == nil {
			return nil
		}
		return iceberg.AppendJSON(nil, iceberg.Type{Kind: iceberg.Struct, Fields: fields}, row[:len(fields)])
	}
	e := changeEntry{Change: change.Kind.String(), Before: object(change.Before), After: object(change.After)}
	if c.oldest {
		e.Change = "existing"
	}
	if change.Kind == rowdiff.Updated {
		for _, edit := range rowdiff.Edits(fields, change.Before, change.After) {
			e.Columns = append(e.Columns, edit.Name)
		}
	}
	return e
}
