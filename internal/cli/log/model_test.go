package log

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/bergfs/bergfs/internal/testing/icebergtest"
)

// A modelFile is a data file, and the rows that are left of it.
type modelFile struct {
	icebergtest.File
	rows   []row // nil where deleted
	vector *icebergtest.File
}

// A modelState is the table after a commit. It never changes.
type modelState struct {
	id      int64
	parent  *modelState
	fields  []icebergtest.Field
	files   []modelFile
	deletes []icebergtest.File // other than vectors
}

func (s *modelState) rowsByID() map[int]row {
	rows := map[int]row{}
	for _, f := range s.files {
		for _, r := range f.rows {
			if r != nil {
				rows[r[idField].(int)] = r
			}
		}
	}
	return rows
}

// A model makes random commits, in which no two live rows have one id.
type model struct {
	*fixture
	*rand.Rand
	version   int
	head      *modelState
	lastField int
	cutAt     int64 // the snapshot whose parent has expired, or 0
}

const modelIDs = 12

func (m *model) randomRow(id int) row {
	r := row{idField: id, regionField: []string{"eu", "us"}[m.IntN(2)], qtyField: m.IntN(4)}
	for _, field := range m.fields[qtyField:] {
		if m.IntN(2) == 0 {
			r[field.ID] = strconv.Itoa(m.IntN(3))
		}
	}
	return r
}

// A draft is a commit in the making.
type draft struct {
	*model
	*modelState
	changes []icebergtest.Change
}

func (d *draft) add(rows ...row) {
	if rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r == nil }); len(rows) > 0 {
		file := d.data(rows...)
		if d.IntN(4) == 0 {
			file.Stats = nil
		}
		d.files, d.changes = append(d.files, modelFile{File: file, rows: rows}), append(d.changes, icebergtest.Add(file))
	}
}

func (d *draft) remove(i int) []row {
	f := d.files[i]
	d.files, d.changes = slices.Delete(d.files, i, i+1), append(d.changes, icebergtest.Remove(f.File))
	if f.vector != nil {
		d.changes = append(d.changes, icebergtest.Remove(*f.vector))
	}
	return f.rows
}

func (d *draft) addDeletes(file icebergtest.File) {
	d.deletes, d.changes = append(d.deletes, file), append(d.changes, icebergtest.Add(file))
}

func (d *draft) deleteByEquality(fieldID int, keys ...row) {
	file := d.equalityDeletes(fieldID, keys...)
	if fieldID == idField && d.IntN(2) == 0 {
		file = file.With(idBounds(keys))
	}
	d.addDeletes(file)
	for _, f := range d.files {
		for i, r := range f.rows {
			if slices.ContainsFunc(keys, func(key row) bool { return key[fieldID] == r[fieldID] }) {
				f.rows[i] = nil
			}
		}
	}
}

func (d *draft) deleteByPosition(f *modelFile, position int) {
	f.rows[position] = nil
	if d.version < 3 {
		file := d.positionDeletes(f.File, position)
		if d.IntN(2) == 0 {
			file = file.For(f.File)
		}
		d.addDeletes(file)
		return
	}
	var dead []uint64
	for i, r := range f.rows {
		if r == nil {
			dead = append(dead, uint64(i))
		}
	}
	if f.vector != nil {
		d.changes = append(d.changes, icebergtest.Remove(*f.vector))
	}
	f.vector = new(d.Vector(f.File, dead...))
	d.changes = append(d.changes, icebergtest.Add(*f.vector))
}

// change makes one random change of the rows, or of the files alone.
func (d *draft) change() {
	var someRows []row
	for _, id := range d.Perm(modelIDs)[:1+d.IntN(5)] {
		someRows = append(someRows, d.randomRow(id))
	}
	kind := d.IntN(10)
	if len(d.files) == 0 || kind < 2 { // append
		live := d.rowsByID()
		d.add(slices.DeleteFunc(someRows, func(r row) bool { return live[r[idField].(int)] != nil })...)
		return
	}
	file := d.IntN(len(d.files))
	position := d.IntN(len(d.files[file].rows))
	var updated row // or nil, to delete the row
	if old := d.files[file].rows[position]; old != nil && d.IntN(3) > 0 {
		updated = d.randomRow(old[idField].(int))
	}
	switch kind {
	case 2, 3: // upsert, which also deletes the first row
		d.deleteByEquality(idField, someRows...)
		d.add(someRows[1:]...)
	case 4:
		d.deleteByEquality(regionField, someRows[0])
	case 5, 6: // merge on read
		d.deleteByPosition(&d.files[file], position)
		d.add(updated)
	case 7: // copy on write
		rows := d.remove(file)
		rows[position] = updated
		d.add(rows...)
	case 8:
		d.remove(file)
	case 9: // compact some files; once all are, the delete files can go
		var rows []row
		for len(d.files) > file {
			rows = append(rows, d.remove(file)...)
		}
		if file == 0 {
			d.changes, d.deletes = append(d.changes, icebergtest.Remove(d.deletes...)), nil
		}
		d.add(rows...)
	}
}

func (m *model) commit() {
	next := &modelState{parent: m.head, fields: m.fields, files: slices.Clone(m.head.files), deletes: slices.Clone(m.head.deletes)}
	for i := range next.files {
		next.files[i].rows = slices.Clone(next.files[i].rows)
	}
	d := draft{model: m, modelState: next}
	d.change()
	next.id, m.head = m.Commit(d.changes...), next
}

func (m *model) evolve() {
	fields := slices.Clone(m.fields)
	switch m.IntN(4) {
	case 0:
		fields[m.IntN(len(fields))].Name += "x"
	case 1:
		fields[qtyField-1].Type = "long"
	case 2:
		fields = fields[:qtyField]
	default:
		m.lastField++
		fields = append(fields[:qtyField], icebergtest.Col(m.lastField, "note", "string")) // and drop the last of that name
	}
	m.fields = fields
	m.SetSchema(fields...)
}

func newModel(t *testing.T, seed uint64) *model {
	version := 2 + int(seed%2)
	m := &model{fixture: newFixture(t, version), Rand: rand.New(rand.NewPCG(seed, 0)), version: version, head: &modelState{}, lastField: qtyField}
	for range 24 {
		switch n := m.IntN(16); {
		case n == 0 && m.head.id > 1:
			m.head = m.head.parent
			m.Branch("main", m.head.id)
		case n < 4:
			m.evolve()
		default:
			m.commit()
		}
	}
	if seed%3 == 0 {
		s := m.head
		for range 8 {
			if s.parent.parent.id != 0 {
				s = s.parent
			}
		}
		m.Expire(s.parent.id)
		m.cutAt = s.id
	}
	return m
}

func describeChange(snapshot any, change string, before, after map[string]any) string {
	return fmt.Sprint(snapshot, " ", change, " ", before, " ", after)
}

// history compares the rows of each state with its parent's, by their ids.
func (m *model) history(passes func(row) bool, paired bool) (lines []string) {
	for s := m.head; s.parent != nil; s = s.parent {
		was, is, added := s.parent.rowsByID(), s.rowsByID(), "added"
		if s.id == m.cutAt {
			was, added = nil, "existing"
		}
		for id := range modelIDs {
			before, after := named(s.fields, was[id]), named(s.fields, is[id])
			left, came := before != nil && passes(was[id]), after != nil && passes(is[id])
			if paired && before != nil && after != nil && !maps.Equal(before, after) && (left || came) {
				lines = append(lines, describeChange(s.id, "updated", before, after))
			} else if !maps.Equal(before, after) {
				if left {
					lines = append(lines, describeChange(s.id, "removed", before, nil))
				}
				if came {
					lines = append(lines, describeChange(s.id, added, nil, after))
				}
			}
		}
		if s.id == m.cutAt {
			break
		}
	}
	return slices.Sorted(slices.Values(lines))
}

func (m *model) logged(args ...string) (lines []string) {
	stdout, _, err := m.log(append(args, "--json")...)
	m.must(err)
	var commits []struct {
		ID      string `json:"snapshot_id"`
		Expired bool   `json:"parent_expired"`
		Changes []struct {
			Change        string
			Before, After map[string]any
		}
	}
	m.must(json.Unmarshal([]byte(stdout), &commits))
	for _, commit := range commits {
		if len(commit.Changes) == 0 && !commit.Expired {
			lines = append(lines, commit.ID+" is listed without changes")
		}
		for _, c := range commit.Changes {
			lines = append(lines, describeChange(commit.ID, c.Change, c.Before, c.After))
		}
	}
	return slices.Sorted(slices.Values(lines))
}

func TestRowHistoriesAgreeWithAModel(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := newModel(t, seed)
			id, region, qty, last := m.fields[0].Name, m.fields[1].Name, m.fields[2].Name, m.fields[len(m.fields)-1]
			one := m.IntN(modelIDs)
			key := []string{"--key", id}
			if m.version == 3 && seed%4 == 1 {
				key = nil // row ids
			}
			for condition, passes := range map[string]func(row) bool{
				fmt.Sprint(id, " = ", one):      func(r row) bool { return r[idField] == one },
				region + " = 'eu'":              func(r row) bool { return r[regionField] == "eu" },
				id + " < 8 and " + qty + " > 1": func(r row) bool { return r[idField].(int) < 8 && r[qtyField].(int) > 1 },
				last.Name + " is null":          func(r row) bool { return r[last.ID] == nil },
			} {
				for paired, flags := range map[bool][]string{true: key, false: {"--no-key"}} {
					args := append([]string{"--where", condition}, flags...)
					if got, want := m.logged(args...), m.history(passes, paired); !slices.Equal(got, want) {
						t.Errorf("%q:\ngot  %q\nwant %q", args, got, want)
					}
				}
			}
		})
	}
}
