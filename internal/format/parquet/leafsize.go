package parquet

// A LeafSize says how much one leaf of a file holds at most, whatever its encoding.
type LeafSize struct {
	Entries int64 // values, nulls and empty lists
	Values  int64
	Bytes   int64 // in all the values of a byte array, without their lengths
}
