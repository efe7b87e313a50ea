package iceberg

import (
	"encoding/json"
	"fmt"
	"strings"
)

// A SortField is one key of a sort order.
type SortField struct {
	SourceIDs              []int
	Transform              Transform
	Descending, NullsFirst bool
}

// SortOrder returns the order that the table asks its writers for, which is empty
// if there is none. Reading does not depend on it, so it is parsed only here.
func (m *Metadata) SortOrder() ([]SortField, error) {
	var doc struct {
		Default int `json:"default-sort-order-id"`
		Orders  []struct {
			ID     int `json:"order-id"`
			Fields []struct {
				SourceID  *int   `json:"source-id"`
				SourceIDs []int  `json:"source-ids"`
				Transform string `json:"transform"`
				Direction string `json:"direction"`
				NullOrder string `json:"null-order"`
			} `json:"fields"`
		} `json:"sort-orders"`
	}
	if err := json.Unmarshal(m.JSON, &doc); err != nil {
		return nil, fmt.Errorf("the sort orders are malformed: %w", err)
	}
	for _, order := range doc.Orders {
		if order.ID != doc.Default {
			continue
		}
		var fields []SortField
		for _, f := range order.Fields {
			if len(f.SourceIDs) == 0 && f.SourceID == nil {
				return nil, fmt.Errorf("a field of sort order %d names no column", order.ID)
			} else if len(f.SourceIDs) == 0 {
				f.SourceIDs = []int{*f.SourceID}
			}
			fields = append(fields, SortField{
				SourceIDs:  f.SourceIDs,
				Transform:  parseTransform(f.Transform, len(f.SourceIDs), leafType(m.FieldPath(f.SourceIDs[0]))),
				Descending: strings.EqualFold(f.Direction, "desc"),
				NullsFirst: strings.EqualFold(f.NullOrder, "nulls-first"),
			})
		}
		return fields, nil
	}
	if doc.Default != 0 { // which stands for no order, and need not be listed
		return nil, fmt.Errorf("the default sort order, %d, is not in the table metadata", doc.Default)
	}
	return nil, nil
}
