package snapshotfs

import (
	"strings"
	"testing"

	"github.com/bergfs/bergfs/internal/testing/icebergtest"
)

// Each row is in a partition where the known transform of that name would not put it.
func TestUnknownAndMultiArgumentTransforms(t *testing.T) {
	both := []int{keyID, textID}
	for _, c := range []struct {
		transform string
		sources   []int
		a, b      any // the two partitions
		label     string
		shown     any // both of a
	}{
		{"bucket[4]", both, int32(1), int32(2), "1", 1.0},
		{"identity", both, int32(50), int32(60), "50", 50.0},
		{"truncate[10]", both, int64(70), nil, "70", 70.0},
		{"zorder", both, []byte{0xab}, []byte{0xcd}, "ab", "ab"},
		{"is_odd", both[:1], true, false, "true", true},
		{"month", both[:1], "May", "June", "May", "May"}, // of an int
	} {
		t.Run(c.transform, func(t *testing.T) {
			m := newModel(t, 3)
			m.SetSpec(icebergtest.PartitionField{SourceID: keyID, Name: "p", Transform: c.transform})
			file := func(fields []icebergtest.Field, rows ...modelRow) string {
				return m.writeParquet(fields, len(rows), func(row, id int) any { return rows[row][id] })
			}
			m.Commit(icebergtest.Add(icebergtest.Data(file(m.fields, keyed(1, 2)...), 2).In(c.a)))
			m.Commit(icebergtest.Add(icebergtest.Data(file(m.fields, keyed(1, 3)...), 2).In(c.b)))
			m.Commit(icebergtest.Add(icebergtest.EqualityDeletes(file(m.fields[:1], keyed(1, 3)...), 2, keyID).In(c.a)))
			m.publish(func(doc map[string]any) {
				field := doc["partition-specs"].([]any)[1].(map[string]any)["fields"].([]any)[0].(map[string]any)
				delete(field, "source-id")
				field["source-ids"] = c.sources
				order := map[string]any{"transform": c.transform, "source-ids": c.sources, "direction": "asc", "null-order": "nulls-first"}
				doc["sort-orders"], doc["default-sort-order-id"] = []any{map[string]any{"order-id": 1, "fields": []any{order}}}, 1
			})
			tree := m.lake.mount()

			const one, two, three = "[1 0.5 a]", "[2 0.5 a]", "[3 0.5 a]"
			for dir, want := range map[string][]string{
				"snapshots/2":                 {one, one, two, three},
				"current":                     {one, two, three},
				"current/where/k.eq.1":        {one},
				"current/where/k.eq.2":        {two},
				"current/where/k.neq.2":       {one, three},
				"current/where/k.gte.3":       {three},
				"current/where/k.is.null":     nil,
				"current/where/s.eq.a":        {one, two, three},
				"snapshots/2/where/k.in.1,50": {one, one},
			} {
				equal(t, dir, tree.texts(modelTable+dir), want)
			}
			if name := tree.names(modelTable + "snapshots/1")[0]; !strings.HasPrefix(name, "p="+c.label+"--") {
				t.Errorf("%s lacks its partition", name)
			}
			var partitions []struct{ Partition map[string]any }
			tree.decode(modelTable+"metadata/snapshots/1/partitions.json", &partitions)
			equal(t, "partition", partitions[0].Partition["p"], c.shown)
			tree.read(modelTable + "metadata/snapshots/3/manifest-list.json")
		})
	}
}

func TestBucketFilterHoldsForFilesOfAnOlderSpec(t *testing.T) {
	const bucketOf34 = 2017239379 % 16 // the specification's example
	m := newModel(t, 2)
	m.append(mainBranch, keyed(34, 35)...)
	m.SetSpec(icebergtest.PartitionField{SourceID: keyID, Name: "k_bucket", Transform: "bucket[16]"})
	file := m.writeParquet(m.fields, 1, func(_, id int) any { return keyed(34)[0][id] })
	m.Commit(icebergtest.Add(icebergtest.Data(file, 1).In(int32(bucketOf34))))
	m.publish()
	tree := m.lake.mount()
	m.checkRows(tree, modelTable+"current/where/k_bucket.eq.3", []string{"[34 0.5 a]", "[34 0.5 a]"})
	m.checkRows(tree, modelTable+"current/where/k_bucket.neq.3", []string{"[35 0.5 a]"})
	equal(t, "files outside the bucket", len(tree.names(modelTable+"current/where/k_bucket.neq.3")), 1)
}
