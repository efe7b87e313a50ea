package explorer

import (
	"slices"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
)

// maxColumns is how many fields of a schema are shown, nested ones included.
const maxColumns = 5000

type column struct {
	ID       int    `json:"id"`
	Name     string `json:"name"`
	Depth    int    `json:"depth"`
	Type     string `json:"type"`
	Required bool   `json:"required"`
	Doc      string `json:"doc,omitempty"`
}

// columns makes the part "schema".
func (t *Table) columns(schemaID int64) (*list[column], error) {
	i := slices.IndexFunc(t.Schemas, func(s *iceberg.Schema) bool { return int64(s.ID) == schemaID })
	if i < 0 {
		return nil, fault.Errorf("the table has no schema %d", schemaID).WithRemedy("reload the page")
	}
	columns := &list[column]{}
	addColumns(columns, t.Schemas[i].Fields, 0)
	return columns, nil
}

func addColumns(columns *list[column], fields []iceberg.Field, depth int) {
	for _, f := range fields {
		columns.add(maxColumns, func() column {
			c := column{f.ID, f.Name, depth, f.Type.Kind.String(), f.Required, shorten(f.Doc)}
			if len(f.Type.Fields) == 0 {
				c.Type = shorten(f.Type.String())
			}
			return c
		})
		addColumns(columns, f.Type.Fields, depth+1)
	}
}
