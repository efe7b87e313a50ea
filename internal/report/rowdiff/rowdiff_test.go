package rowdiff

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
)

var (
	long   = iceberg.Type{Kind: iceberg.Long}
	text   = iceberg.Type{Kind: iceberg.String}
	schema = &iceberg.Schema{IdentifierIDs: []int{1, 3}, Fields: []iceberg.Field{
		{ID: 1, Name: "id", Type: long},
		{ID: 2, Name: "who", Type: iceberg.Type{Kind: iceberg.Struct, Fields: []iceberg.Field{{ID: 3, Name: "org", Type: text}}}},
		{ID: 4, Name: "note", Type: text},
	}}
)

func rowsOf(rows [][]any) Rows {
	return func(yield func([]any, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}
}

func newCache(t *testing.T, memory int64) *cache.Cache {
	c, err := cache.New(cache.Options{Dir: t.TempDir(), MemoryBytes: memory})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func randomRows(r *rand.Rand, n int) [][]any {
	rows := make([][]any, n)
	for i := range rows {
		who := []any{nil, []any{nil}, []any{""}, []any{"a"}, []any{"a"}, []any{"a\x00"}}[r.IntN(6)]
		rows[i] = []any{r.Int64N(int64(n/3+1)) - 5, who, strings.Repeat("x", r.IntN(3)*100)}
		if r.IntN(20) == 0 {
			rows[i][0] = nil
		}
	}
	return rows
}

// model pairs rows with a map, and returns the changes as sorted text.
func model(removed, added [][]any) (changes []string, updates int) {
	groups := map[string][2][][]any{}
	for side, rows := range [][][]any{removed, added} {
		for _, row := range rows {
			key := fmt.Sprintf("%#v", row[:2])
			g := groups[key]
			g[side] = append(g[side], row)
			groups[key] = g
		}
	}
	for key, g := range groups {
		if len(g[0]) == 1 && len(g[1]) == 1 && !strings.Contains(key, "nil") {
			changes = append(changes, fmt.Sprintf("%#v", Change{Updated, g[0][0], g[1][0]}))
			updates++
			continue
		}
		for _, row := range g[0] {
			changes = append(changes, fmt.Sprintf("%#v", Change{Removed, row, nil}))
		}
		for _, row := range g[1] {
			changes = append(changes, fmt.Sprintf("%#v", Change{Added, nil, row}))
		}
	}
	slices.Sort(changes)
	return changes, updates
}

func TestPairMatchesModel(t *testing.T) {
	for seed, n := range []int{0, 1, 7, 60, 400, 3000} {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		removed, added := randomRows(r, n), randomRows(r, n+seed)
		want, updates := model(removed, added)
		var first []string
		for _, memory := range []int64{1 << 30, 1 << 20, 1 << 14} { // no runs, one merge, many merges
			r.Shuffle(len(added), func(i, j int) { added[i], added[j] = added[j], added[i] })
			p, err := Pair(t.Context(), newCache(t, memory), IdentifierKey(schema), rowsOf(removed), rowsOf(added))
			if err != nil {
				t.Fatal(err)
			}
			if spilled := p.records.spilled.file != nil; n == 3000 && (updates == 0 || spilled != (memory < 1<<30)) {
				t.Errorf("seed %d, memory %d: %d updates, spilled is %v", seed, memory, updates, spilled)
			}
			for range p.All(t.Context()) {
				break // a pass that is cut short leaves the next one whole
			}
			var got []string
			for c, err := range p.All(t.Context()) {
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, fmt.Sprintf("%#v", c))
			}
			p.Close()
			if first == nil {
				first = got
			}
			if !slices.Equal(first, got) {
				t.Errorf("seed %d: the order changes with memory %d", seed, memory)
			}
			if diff := cmp.Diff(want, slices.Sorted(slices.Values(got))); diff != "" {
				t.Errorf("seed %d, memory %d (-model +got):\n%s", seed, memory, diff)
			}
		}
	}
}

func TestPairReportsFailures(t *testing.T) {
	key, rows := IdentifierKey(schema), rowsOf(randomRows(rand.New(rand.NewPCG(1, 0)), 100))
	lost := errors.New("lost")
	_, err := Pair(t.Context(), newCache(t, 1<<14), key, rows, func(yield func([]any, error) bool) { yield(nil, lost) })
	if !errors.Is(err, lost) {
		t.Errorf("a failed read gives %v", err)
	}

	p, err := Pair(t.Context(), newCache(t, 1<<14), key, rows, rows)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	p.records.spilled.runs[0].offset = p.records.spilled.size // as if the file had lost that run
	var last error
	for _, err := range p.All(t.Context()) {
		last = err
	}
	if !errors.Is(last, errDamaged) {
		t.Errorf("a short scratch file gives %v", last)
	}
}

// ascending holds values of each type, in order.
var ascending = [][]any{
	{nil, false, true},
	{int32(math.MinInt32), int32(-1), int32(0), int32(256)},
	{int64(math.MinInt64), int64(-1), int64(0), int64(math.MaxInt64)},
	{float32(-1.5), float32(0.1), float32(math.NaN())},
	{math.Inf(-1), -2.0, -1.0, math.Copysign(0, -1), 0.0, 1.0, math.Inf(1), math.NaN()},
	{"", "\x00", "\x00\x00", "a", "a\x00", "a\x00\xff", "ab", "\xff"},
	{[]byte{}, []byte{0}, []byte{1}},
	{big.NewInt(-256), big.NewInt(-2), big.NewInt(-1), big.NewInt(0), big.NewInt(255), big.NewInt(256)},
	{[]any{}, []any{nil}, []any{"a", "bc"}, []any{"ab", "c"}},
	{[]iceberg.MapEntry{}, []iceberg.MapEntry{{Key: "k"}}, []iceberg.MapEntry{{Key: "k", Value: []any{}}}},
	{iceberg.VariantValue{Metadata: []byte{1, 0}, Value: []byte{0}}},
}

func TestValuesSurviveInOrder(t *testing.T) {
	for _, values := range ascending {
		d := decoder{rest: appendList(nil, values)}
		if got, want := fmt.Sprintf("%#v", d.list(0)), fmt.Sprintf("%#v", values); got != want || d.err != nil {
			t.Errorf("%s comes back as %s, %v", want, got, d.err)
		}
		for i := 1; i < len(values); i++ {
			if bytes.Compare(appendValue(nil, values[i-1]), appendValue(nil, values[i])) >= 0 {
				t.Errorf("%#v does not sort before %#v", values[i-1], values[i])
			}
		}
	}
}

func FuzzDecoder(f *testing.F) {
	for _, values := range ascending {
		f.Add(appendList(nil, values))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		d := decoder{rest: data}
		encoded := appendList(nil, d.list(0))
		again := decoder{rest: encoded}
		if got := appendList(nil, again.list(0)); d.err == nil && !bytes.Equal(got, encoded) {
			t.Errorf("%x comes back as %x", encoded, got)
		}
	})
}

func TestNamedKey(t *testing.T) {
	if key, err := NamedKey(schema, []string{"ID", " who.org"}); err != nil || key.String() != "id, who.org" {
		t.Errorf("got %v, %v", key, err)
	}
	if _, err := NamedKey(schema, []string{"org"}); err == nil || !strings.Contains(err.Error(), `"org"; give one or more of id, who, who.org, note`) {
		t.Errorf("an unknown column gives %v", err)
	}
	twins := &iceberg.Schema{Fields: []iceberg.Field{{Name: "ab"}, {Name: "AB"}}}
	if key, err := NamedKey(twins, []string{"Ab"}); err == nil {
		t.Errorf("an ambiguous name gives %v", key)
	}
}

func TestEdits(t *testing.T) {
	got := Edits(schema.Fields, []any{int64(1), []any{"a"}, nil}, []any{int64(1), []any{"b"}, ""})
	if diff := cmp.Diff([]Edit{{"who.org", text, "a", "b"}, {"note", text, nil, ""}}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestEditsGoByValue(t *testing.T) {
	fields := []iceberg.Field{{Name: "m"}}
	entry := func(key string, value ...byte) iceberg.MapEntry {
		return iceberg.MapEntry{Key: key, Value: iceberg.VariantValue{Metadata: []byte{1, 0, 0}, Value: value}}
	}
	const asInt8, asInt16 = 3 << 2, 4 << 2
	before := []any{[]iceberg.MapEntry{entry("a", asInt8, 1), entry("b", asInt8, 2)}}
	if got := Edits(fields, before, []any{[]iceberg.MapEntry{entry("b", asInt8, 2), entry("a", asInt16, 1, 0)}}); got != nil {
		t.Errorf("equal values give %v", got)
	}
	if got := Edits(fields, before, []any{[]iceberg.MapEntry{entry("b", asInt8, 1), entry("a", asInt8, 2)}}); len(got) != 1 {
		t.Errorf("swapped values give %v", got)
	}
}
