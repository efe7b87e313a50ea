package arrowipc

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/project"
)

// newRecord restates a batch as Arrow arrays, which may share its memory.
func newRecord(schema *arrow.Schema, root *parquet.Node, b *project.Batch) (arrow.RecordBatch, error) {
	if b.Size() > math.MaxInt32 {
		return nil, fault.Errorf("a row is larger than the 2 GiB that Arrow's offsets reach").WithRemedy("write Parquet instead")
	}
	if err := b.CheckNesting(); err != nil {
		return nil, err
	}
	columns := make([]arrow.Array, len(root.Children))
	for i, n := range root.Children {
		columns[i] = array.MakeFromData(newArray(n, schema.Field(i).Type, root, b.Leaves))
	}
	return array.NewRecordBatch(schema, columns, int64(b.Rows)), nil
}

// newArray returns the array of n, which has a slot for each item of within: the
// nearest repeated group around n, or else the root, whose items are the rows.
func newArray(n *parquet.Node, t arrow.DataType, within *parquet.Node, leaves []parquet.Batch) arrow.ArrayData {
	first := &leaves[n.First]
	defs := first.Def // of each slot
	if leaf := firstLeaf(n); leaf.MaxRep > 0 {
		defs = nil
		for i, def := range first.Def {
			if startsItem(within, first, i) {
				defs = append(defs, def)
			}
		}
	}
	if n.Logical == parquet.Null {
		return array.NewData(t, len(defs), []*memory.Buffer{nil}, nil, len(defs), 0)
	}
	valid, nulls := validity(n, defs)
	buffers := []*memory.Buffer{valid}
	var children []arrow.ArrayData
	switch t := t.(type) {
	case *arrow.StructType:
		for i, child := range n.Children {
			children = append(children, newArray(child, t.Field(i).Type, within, leaves))
		}
	case arrow.ListLikeType:
		entry := n.Children[0]
		item := entry // a map's item is the struct of its key and its value
		if n.Logical == parquet.List {
			item = entry.Children[0]
		}
		buffers = append(buffers, itemOffsets(entry, within, first))
		children = append(children, newArray(item, t.Elem(), entry, leaves))
	default:
		for _, data := range leafBuffers(n, defs, &first.Values) {
			buffers = append(buffers, memory.NewBufferBytes(data))
		}
	}
	return array.NewData(t, len(defs), buffers, children, nulls, 0)
}

func firstLeaf(n *parquet.Node) *parquet.Node {
	for n.Group {
		n = n.Children[0]
	}
	return n
}

// startsItem reports whether entry i of a leaf starts an item of a repeated group above it.
func startsItem(group *parquet.Node, leaf *parquet.Batch, i int) bool {
	return leaf.Rep[i] <= group.MaxRep && leaf.Def[i] >= group.MaxDef
}

// validity returns no bitmap for a required field. Below a null struct, its slots hold zeros.
func validity(n *parquet.Node, defs []uint8) (_ *memory.Buffer, nulls int) {
	if n.Repetition != parquet.Optional || parquet.Count(defs, n.MaxDef) == len(defs) {
		return nil, 0
	}
	bits := make([]byte, (len(defs)+7)/8)
	for i, def := range defs {
		if def >= n.MaxDef {
			bitutil.SetBit(bits, i)
		} else {
			nulls++
		}
	}
	return memory.NewBufferBytes(bits), nulls
}

func itemOffsets(entry, within *parquet.Node, leaf *parquet.Batch) *memory.Buffer {
	var offsets []byte
	var items uint32
	for i := range leaf.Def {
		if startsItem(within, leaf, i) {
			offsets = binary.LittleEndian.AppendUint32(offsets, items)
		}
		if startsItem(entry, leaf, i) {
			items++
		}
	}
	return memory.NewBufferBytes(binary.LittleEndian.AppendUint32(offsets, items))
}

// leafBuffers spreads a leaf's values over its slots, since Arrow leaves room for a null and Parquet does not.
func leafBuffers(n *parquet.Node, defs []uint8, values *parquet.Values) [][]byte {
	eachValue := func(put func(slot, value int)) {
		value := 0
		for slot, def := range defs {
			if def == n.MaxDef {
				put(slot, value)
				value++
			}
		}
	}
	switch width := values.Width; {
	case n.Physical == parquet.Boolean:
		bits := make([]byte, (len(defs)+7)/8)
		eachValue(func(slot, i int) { bitutil.SetBitTo(bits, slot, values.Fixed[i] != 0) })
		return [][]byte{bits}
	case n.Logical == parquet.Decimal:
		data := make([]byte, decimalBytes*len(defs))
		eachValue(func(slot, i int) {
			putDecimal(data[decimalBytes*slot:][:decimalBytes], values.At(i), n.Physical == parquet.FixedLenByteArray)
		})
		return [][]byte{data}
	case n.Physical == parquet.ByteArray:
		return byteArrayBuffers(n, defs, values.Var)
	case values.Len() == len(defs):
		return [][]byte{values.Fixed}
	default:
		data := make([]byte, width*len(defs))
		eachValue(func(slot, i int) { copy(data[width*slot:], values.At(i)) })
		return [][]byte{data}
	}
}

func byteArrayBuffers(n *parquet.Node, defs []uint8, values [][]byte) [][]byte {
	size := 0
	for _, v := range values {
		size += len(v)
	}
	offsets, data := make([]byte, 4, 4+4*len(defs)), make([]byte, 0, size)
	for _, def := range defs {
		if def == n.MaxDef {
			data, values = append(data, values[0]...), values[1:]
		}
		offsets = binary.LittleEndian.AppendUint32(offsets, uint32(len(data)))
	}
	return [][]byte{offsets, data}
}

const decimalBytes = 16

// putDecimal widens a number in two's complement to fill dst, which is little-endian.
func putDecimal(dst, number []byte, bigEndian bool) {
	if bigEndian {
		for i, b := range number {
			dst[len(number)-1-i] = b
		}
	} else {
		copy(dst, number)
	}
	if dst[len(number)-1] >= 0x80 {
		for i := len(number); i < len(dst); i++ {
			dst[i] = 0xff
		}
	}
}
