package arrowipc

import (
	"cmp"
	"encoding/json"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/bergfs/bergfs/internal/format/crs"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/project"
)

// arrowSchema returns the schema that Arrow's own Parquet reader gives a target's.
func arrowSchema(s *parquet.Schema) *arrow.Schema {
	metadata := map[string]string{}
	if geo := s.GeoMetadata(); geo != "" {
		metadata[parquet.GeoKey] = geo
	}
	return arrow.NewSchema(arrowFields(s.Root.Children), new(arrow.MetadataFrom(metadata)))
}

func arrowFields(nodes []*parquet.Node) []arrow.Field {
	fields := make([]arrow.Field, len(nodes))
	for i, n := range nodes {
		metadata := map[string]string{}
		if n.ID != parquet.NoID {
			metadata["PARQUET:field_id"] = strconv.Itoa(n.ID)
		}
		if name, parameters := extensionType(n.Annotation); name != "" {
			metadata["ARROW:extension:name"], metadata["ARROW:extension:metadata"] = name, parameters
		}
		fields[i] = arrow.Field{Name: n.Name, Type: arrowType(n), Nullable: n.Repetition == parquet.Optional, Metadata: arrow.MetadataFrom(metadata)}
	}
	return fields
}

// extensionType names a type that Arrow stores as another. A reader that does not know the name gets that other.
func extensionType(a parquet.Annotation) (name, parameters string) {
	switch {
	case a.Logical == parquet.UUID:
		return "arrow.uuid", ""
	case a.Logical == parquet.Variant:
		return "arrow.parquet.variant", ""
	case a.IsSpatial():
		return "geoarrow.wkb", geoParameters(a)
	}
	return "", ""
}

// geoParameters always names the CRS, since GeoArrow has no default.
func geoParameters(a parquet.Annotation) string {
	parameters := map[string]any{"crs": cmp.Or(a.CRS, crs.Default)}
	if definition := crs.Define(a.CRS); definition != nil {
		parameters["crs"] = definition
	}
	if a.Logical == parquet.Geography {
		parameters["edges"] = project.Algorithms[a.Algorithm]
	}
	text, _ := json.Marshal(parameters) // all of it is valid
	return string(text)
}

func arrowType(n *parquet.Node) arrow.DataType {
	switch n.Logical {
	case parquet.List:
		return arrow.ListOfField(arrowFields(n.Children[0].Children)[0])
	case parquet.Map:
		entry := arrowFields(n.Children[0].Children)
		return arrow.MapOfFields(entry[0], entry[1])
	case parquet.Null:
		return arrow.Null
	case parquet.String:
		return arrow.BinaryTypes.String
	case parquet.Decimal:
		return &arrow.Decimal128Type{Precision: int32(n.Precision), Scale: int32(n.Scale)}
	case parquet.Date:
		return arrow.FixedWidthTypes.Date32
	case parquet.Time:
		return arrow.FixedWidthTypes.Time64us
	case parquet.Timestamp:
		t := &arrow.TimestampType{Unit: arrow.Microsecond}
		if n.Unit == parquet.Nanos {
			t.Unit = arrow.Nanosecond
		}
		if n.UTC {
			t.TimeZone = "UTC"
		}
		return t
	}
	if n.Group {
		return arrow.StructOf(arrowFields(n.Children)...)
	}
	switch n.Physical {
	case parquet.Boolean:
		return arrow.FixedWidthTypes.Boolean
	case parquet.Int32:
		return arrow.PrimitiveTypes.Int32
	case parquet.Int64:
		return arrow.PrimitiveTypes.Int64
	case parquet.Float:
		return arrow.PrimitiveTypes.Float32
	case parquet.Double:
		return arrow.PrimitiveTypes.Float64
	case parquet.FixedLenByteArray:
		return &arrow.FixedSizeBinaryType{ByteWidth: n.Length}
	}
	return arrow.BinaryTypes.Binary
}
