package explorer

import (
	"context"
	"slices"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/secret"
	"github.com/bergfs/bergfs/internal/report/describe"
	"github.com/bergfs/bergfs/internal/report/history"
	"github.com/bergfs/bergfs/internal/report/views"
)

const (
	maxSteps       = 200
	maxStepChanges = 100
)

// An evolution is the part of that name. Its steps are the newest first.
type evolution struct {
	Schemas list[schemaStep] `json:"schemas"`
	Specs   list[specStep]   `json:"specs"`
	Unread  int              `json:"unread"`            // earlier metadata files
	Failure string           `json:"failure,omitempty"` // to read one of them
}

// A step is a [history.Step], with its times in milliseconds.
type step struct {
	ID       int   `json:"id"`
	Earliest int64 `json:"earliest,omitempty"`
	Latest   int64 `json:"latest"`
	IsFirst  bool  `json:"isFirst,omitempty"`
	IsRevert bool  `json:"isRevert,omitempty"` // an earlier step has its id
}

type schemaStep struct {
	step
	Columns int                      `json:"columns"`
	Changes list[views.SchemaChange] `json:"changes"`
}

type specStep struct {
	step
	Words string `json:"words"`
}

func (t *Table) evolution(ctx context.Context) *evolution {
	h := history.EvolutionOf(ctx, t.Table)
	e := &evolution{Unread: h.Unread}
	if h.Err != nil {
		e.Failure = secret.Locations(h.Err.Error())
	}
	for i, s := range slices.Backward(h.Schemas) {
		e.Schemas.add(maxSteps, func() schemaStep {
			out := schemaStep{step: stepOf(s.To.ID, s, h.Schemas[:i]), Columns: len(s.To.Fields)}
			if i > 0 {
				for _, c := range views.SchemaChanges(h.Schemas[i-1].To, s.To) {
					out.Changes.add(maxStepChanges, func() views.SchemaChange { return c })
				}
			}
			return out
		})
	}
	columns := views.NewColumns(t.Metadata, t.CurrentSchema())
	for i, s := range slices.Backward(h.Specs) {
		e.Specs.add(maxSteps, func() specStep {
			return specStep{stepOf(s.To.ID, s, h.Specs[:i]), shorten(specWords(s.To, h.Specs[:i], columns))}
		})
	}
	return e
}

func stepOf[T comparable](id int, s history.Step[T], earlier []history.Step[T]) step {
	out := step{ID: id, Latest: s.Latest.UnixMilli(), IsFirst: len(earlier) == 0}
	out.IsRevert = slices.ContainsFunc(earlier, func(other history.Step[T]) bool { return other.To == s.To })
	if !s.Earliest.IsZero() {
		out.Earliest = s.Earliest.UnixMilli()
	}
	return out
}

func specWords(spec *iceberg.PartitionSpec, earlier []history.Step[*iceberg.PartitionSpec], columns *views.Columns) string {
	state := "not split"
	if words := describe.Partitioning(spec, columns); words != "" {
		state = "split " + words
	}
	if len(earlier) == 0 {
		return state
	}
	if change := describe.Repartitioning(earlier[len(earlier)-1].To, spec, columns); change != "" {
		return change
	}
	return "still " + state + ", with partition fields renamed"
}

// footprint estimates the memory of a part that is mostly text.
func footprint(part any) int64 { return 2 * int64(len(encode(part, nil))) }
