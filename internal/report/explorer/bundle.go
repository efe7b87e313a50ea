package explorer

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/report/history"
)

// A budget bounds a bundle's size and the work of making it. A bundle has the
// table part and its first snapshot whatever they cost.
type budget struct {
	snapshots int
	planned   int64 // files, summed over the snapshots
	pages     int
	bytes     int // of parts besides the table's; snapshots may take half
}

var limit = budget{snapshots: 200, planned: 2_000_000, pages: 5000, bytes: 4 << 20}

// Coverage says how much of a table a bundle holds.
type Coverage struct {
	Snapshots, Detailed int     // all of them, and those whose manifests it has
	AllFiles            bool    // of the detailed snapshots
	Failures            []error // which the page shows too
	Withheld            bool    // bounds, partition values and the paths of files
}

// A bundle collects parts. Snapshots share most pages of files, which it keeps once.
type bundle struct {
	*Table
	left     budget
	coverage Coverage
	withhold *withholder // nil if values are included
	parts    [][]byte
	index    map[string]int // from a name to a place in parts
	known    map[[sha256.Size]byte]int
}

// failOnce keeps each page of a damaged snapshot from planning all of it again.
type failOnce struct {
	Source
	failed map[int64]error
}

func (f failOnce) Remember(ctx context.Context, s *iceberg.Snapshot, keep func(*Survey) bool, build func(context.Context) (*Survey, error)) (v *Survey, err error) {
	if f.failed[s.ID] == nil {
		v, f.failed[s.ID] = f.Source.Remember(ctx, s, keep, build)
	}
	return v, f.failed[s.ID]
}

// WriteBundle writes the page with its parts inside: every snapshot for the
// timeline, and detail for those that refs name and then for the newest. Values
// from an encrypted table's rows are left out, unless includeValues is set.
func (t *Table) WriteBundle(ctx context.Context, w io.Writer, includeValues bool) (Coverage, error) {
	once := *t
	once.Source = failOnce{t.Source, map[int64]error{}}
	b := &bundle{Table: &once, left: limit, index: map[string]int{}, known: map[[sha256.Size]byte]int{}}
	if t.Encrypted() && !includeValues {
		b.withhold = &withholder{files: map[string]int{}}
	}
	b.add(ctx, Part{kind: tableKind})
	b.add(ctx, Part{kind: evolutionKind})
	b.add(ctx, Part{kind: schemaKind, id: int64(t.CurrentSchemaID)})
	b.left.bytes = limit.bytes / 2
	pages := b.addSnapshots(ctx)
	b.left.bytes += limit.bytes / 2
	b.addPages(ctx, pages)
	if err := ctx.Err(); err != nil {
		return Coverage{}, err
	}

	before, after, _ := bytes.Cut(Page(), []byte(partsMark))
	index, _ := json.Marshal(b.index) // Names and numbers always encode.
	out := fmt.Appendf(slices.Clone(before), "<script type=\"application/json\" id=\"parts\">%s</script>\n", index)
	for i, part := range b.parts {
		out = fmt.Appendf(out, "<script type=\"application/json\" id=\"part-%d\">%s</script>\n", i, part)
	}
	_, err := w.Write(append(out, after...))
	return b.coverage, err
}

func (b *bundle) add(ctx context.Context, p Part) any {
	data, err := b.load(ctx, p)
	if err != nil {
		b.coverage.Failures = append(b.coverage.Failures, err)
	}
	shown := data
	if b.withhold != nil {
		shown, err = b.withhold.part(data, err)
	}
	encoded := encode(shown, err)
	sum := sha256.Sum256(encoded)
	if _, ok := b.known[sum]; !ok {
		b.known[sum], b.parts = len(b.parts), append(b.parts, encoded)
		b.left.bytes -= len(encoded)
	}
	b.index[p.String()] = b.known[sum]
	return data
}

// addSnapshots returns the first pages of their manifests, most wanted first:
// those of the first snapshot, then what each commit wrote, then what it reused.
func (b *bundle) addSnapshots(ctx context.Context) []Part {
	var wanted, reused []Part
	snapshots := b.byInterest()
	b.coverage = Coverage{Snapshots: len(snapshots), AllFiles: true, Withheld: b.withhold != nil}
	for i, s := range snapshots {
		if i > 0 && (i >= b.left.snapshots || b.left.planned <= 0 || b.left.bytes <= 0) || ctx.Err() != nil {
			break
		}
		schema := Part{kind: schemaKind, id: int64(b.SchemaOf(s).ID)}
		if _, ok := b.index[schema.String()]; !ok {
			b.add(ctx, schema)
		}
		part := b.add(ctx, Part{kind: snapshotKind, id: s.ID}).(*snapshot)
		b.coverage.Detailed++
		b.coverage.AllFiles = b.coverage.AllFiles && len(part.Manifests.Items) == part.Manifests.Count
		if part.Totals != nil {
			b.left.planned -= part.Totals.DataFiles + part.Totals.DeleteFiles
		}
		for _, m := range part.Manifests.Items {
			if first := (Part{kind: filesKind, id: s.ID, manifest: m.Index}); i == 0 || m.AddedBy == formatID(s.ID) {
				wanted = append(wanted, first)
			} else {
				reused = append(reused, first)
			}
		}
	}
	return append(wanted, reused...)
}

// addPages goes breadth first, so that each manifest has a page before any has two.
func (b *bundle) addPages(ctx context.Context, queue []Part) {
	for ; len(queue) > 0 && b.left.pages > 0 && b.left.bytes > 0 && ctx.Err() == nil; queue = queue[1:] {
		next := queue[0]
		b.left.pages--
		if p := b.add(ctx, next).(*page); p != nil && p.More {
			next.page++
			queue = append(queue, next)
		}
	}
	b.coverage.AllFiles = b.coverage.AllFiles && len(queue) == 0
}

// byInterest returns main's snapshot, those of the other refs, and the rest, each newest first.
func (b *bundle) byInterest() []*iceberg.Snapshot {
	var main, named, rest []*iceberg.Snapshot
	for _, c := range history.Of(b.Metadata) {
		switch {
		case slices.Contains(c.Branches, "main"):
			main = append(main, c.Snapshot)
		case c.IsNamed():
			named = append(named, c.Snapshot)
		default:
			rest = append(rest, c.Snapshot)
		}
	}
	return slices.Concat(main, named, rest)
}
