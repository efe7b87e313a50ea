package snapshotfs

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/internal/testing/icebergtest"
)

func TestRandomHistoriesMatchTheModel(t *testing.T) {
	for seed := range uint64(15) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			m := newModel(t, 2+r.IntN(2))
			for range 16 {
				m.step(r)
			}
			m.publish()
			tree := m.lake.mount(func(_ *Options, c *cache.Options) {
				if seed%3 == 0 {
					c.MemoryBytes = 4 << 10
				}
			})
			for id := 2; id < len(m.states); id++ {
				m.checkChanges(tree, strconv.Itoa(id-1), strconv.Itoa(id))
			}
			ends := append(slices.Sorted(maps.Keys(m.heads)), strconv.Itoa(len(m.states)-1), strconv.Itoa(len(m.states)/2), "1")
			for range 6 {
				m.checkChanges(tree, pick(r, append(ends, "0")), pick(r, ends))
			}
			for range 20 {
				m.checkFilters(tree, r, pick(r, ends))
			}
			for range 6 {
				m.checkFilteredChanges(tree, r, pick(r, append(ends, "0")), pick(r, ends))
			}
		})
	}
}

// at returns the state and the directory of a branch or a snapshot.
func (m *model) at(end string) (modelState, string) {
	if id, ok := m.heads[end]; ok {
		return modelState{m.states[id].files, m.fields}, modelTable + "branches/" + end
	}
	return m.states[must(strconv.Atoi(end))(m.t)], modelTable + "snapshots/" + end
}

// project spells rows as mount.texts does.
func project(rows []modelRow, fields []icebergtest.Field) (texts []string) {
	for _, row := range rows {
		var values []any
		for _, f := range fields {
			values = append(values, row[f.ID])
		}
		texts = append(texts, fmt.Sprintf("%v", values))
	}
	slices.Sort(texts)
	return texts
}

func without(rows, others []string) []string {
	rows = slices.Clone(rows)
	for _, row := range others {
		if i := slices.Index(rows, row); i >= 0 {
			rows = slices.Delete(rows, i, i+1)
		}
	}
	return append([]string(nil), rows...)
}

// checkRows compares a directory's rows, and the number that its files hold.
func (m *model) checkRows(tree mount, dir string, want []string) {
	m.t.Helper()
	equal(m.t, dir, tree.texts(dir), want)
	var served int64
	for _, name := range tree.names(dir) {
		served += must(file.NewParquetReader(bytes.NewReader(tree.read(dir + "/" + name))))(m.t).NumRows()
	}
	equal(m.t, "rows in the files of "+dir, served, int64(len(want)))
}

func (m *model) checkChanges(tree mount, fromName, toName string) {
	m.t.Helper()
	from, _ := m.at(fromName)
	to, _ := m.at(toName)
	before, after := project(from.rows(), to.fields), project(to.rows(), to.fields)
	added, removed := without(after, before), without(before, after)
	dir := modelTable + "changes/" + fromName + ".." + toName
	m.checkRows(tree, dir+"/added", added)
	m.checkRows(tree, dir+"/removed", removed)
	var summary struct {
		Added   int `json:"added_rows"`
		Removed int `json:"removed_rows"`
	}
	tree.decode(dir+"/summary.json", &summary)
	equal(m.t, dir+"/summary.json", []int{summary.Added, summary.Removed}, []int{len(added), len(removed)})
}

func (m *model) checkFilters(tree mount, r *rand.Rand, end string) {
	m.t.Helper()
	state, dir := m.at(end)
	where, keep := m.randomWhere(r, state.fields)
	m.checkRows(tree, dir+where, project(keep(state.rows()), state.fields))
}

func (m *model) checkFilteredChanges(tree mount, r *rand.Rand, fromName, toName string) {
	m.t.Helper()
	from, _ := m.at(fromName)
	to, _ := m.at(toName)
	where, keep := m.randomWhere(r, to.fields)
	before, after := project(keep(from.rows()), to.fields), project(keep(to.rows()), to.fields)
	dir := modelTable + "changes/" + fromName + ".." + toName
	m.checkRows(tree, dir+"/added"+where, without(after, before))
	m.checkRows(tree, dir+"/removed"+where, without(before, after))
}

// randomWhere returns the end of a path with one or two filters, and what they do to rows.
func (m *model) randomWhere(r *rand.Rand, fields []icebergtest.Field) (where string, keep func([]modelRow) []modelRow) {
	var tests []func(modelRow) bool
	for range 1 + r.IntN(2) {
		f := pick(r, fields)
		name, domain, transform := f.Name, domains[f.ID], func(v any) any { return v }
		switch byPartition := r.IntN(2) == 0; {
		case byPartition && f.ID == keyID && m.spec >= 1:
			name, domain = specs[0].Name, []any{int64(-6), int64(-3), int64(0), int64(3), int64(6)}
			transform = func(v any) any {
				if k, ok := v.(int64); ok {
					return k - (k%3+3)%3
				}
				return nil
			}
		case byPartition && f.ID == textID && m.spec >= 2:
			name = specs[1].Name
		}
		text, passes := randomFilter(r, f.ID, domain)
		where += "/where/" + name + "." + text
		tests = append(tests, func(row modelRow) bool { return passes(transform(row[f.ID])) })
	}
	return where, func(rows []modelRow) []modelRow {
		for _, passes := range tests {
			rows = slices.DeleteFunc(rows, func(row modelRow) bool { return !passes(row) })
		}
		return rows
	}
}

func randomFilter(r *rand.Rand, fieldID int, domain []any) (text string, passes func(any) bool) {
	operands := slices.DeleteFunc(slices.Clone(domain), func(v any) bool { return v == nil || isNaN(v) })
	a, b := pick(r, operands), pick(r, operands)
	ordered := func(signs ...int) func(any) bool {
		return func(v any) bool { return v != nil && !isNaN(v) && slices.Contains(signs, compareValues(v, a)) }
	}
	filters := map[string]func(any) bool{
		fmt.Sprintf("eq.%v", a):       ordered(0),
		fmt.Sprintf("lt.%v", a):       ordered(-1),
		fmt.Sprintf("lte.%v", a):      ordered(-1, 0),
		fmt.Sprintf("gt.%v", a):       ordered(1),
		fmt.Sprintf("gte.%v", a):      ordered(0, 1),
		fmt.Sprintf("neq.%v", a):      func(v any) bool { return v != nil && v != a },
		fmt.Sprintf("in.%v,%v", a, b): func(v any) bool { return v == a || v == b },
		"is.null":                     func(v any) bool { return v == nil },
		"is.notnull":                  func(v any) bool { return v != nil },
	}
	if fieldID == floatID {
		filters["is.nan"] = isNaN
		filters["is.notnan"] = func(v any) bool { return v != nil && !isNaN(v) }
	}
	text = pick(r, slices.Sorted(maps.Keys(filters)))
	return text, filters[text]
}
