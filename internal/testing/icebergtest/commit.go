package icebergtest

import (
	"slices"
	"strconv"
)

// A Change is one part of a commit.
type Change func(*commit)

type commit struct {
	branch      string
	add, remove []File
	repeat      bool
}

// Add adds data files, delete files and vectors.
func Add(files ...File) Change { return func(c *commit) { c.add = append(c.add, files...) } }

// Remove removes files that were added before.
func Remove(files ...File) Change { return func(c *commit) { c.remove = append(c.remove, files...) } }

// RepeatManifest lists the parent's first manifest a second time.
func RepeatManifest() Change { return func(c *commit) { c.repeat = true } }

// OnBranch commits to another branch than main. A new branch starts from main.
func OnBranch(name string) Change { return func(c *commit) { c.branch = name } }

type snapshot struct {
	id, seq   int64
	manifests []*manifest
	json      object
	expired   bool
}

// Commit makes a snapshot and returns its id. It reuses the parent's manifests
// that lose no file.
func (tb *Table) Commit(changes ...Change) int64 {
	c := commit{branch: "main"}
	for _, change := range changes {
		change(&c)
	}
	s := &snapshot{id: int64(len(tb.snapshots)) + 1}
	s.json = object{"snapshot-id": s.id, "timestamp-ms": tb.next().UnixMilli(), "schema-id": len(tb.schemas) - 1}
	if tb.format >= 2 {
		s.seq = s.id
		s.json["sequence-number"] = s.seq
	}
	parent, ok := tb.refs[c.branch]
	if !ok {
		parent, ok = tb.refs["main"]
	}
	if ok {
		s.json["parent-snapshot-id"] = parent.SnapshotID
		s.manifests = slices.Clone(tb.snapshots[parent.SnapshotID-1].manifests)
	}
	if c.repeat {
		s.manifests = slices.Insert(s.manifests, 0, s.manifests[0])
	}
	s.manifests = append(tb.manifestsFor(s, c.add), s.manifests...)
	tb.remove(s, c.remove)

	firstRowID := tb.nextRowID
	s.json["manifest-list"] = tb.writeManifestList(s)
	if tb.format >= 3 {
		s.json["first-row-id"], s.json["added-rows"] = firstRowID, tb.nextRowID-firstRowID
	}
	s.json["summary"] = c.summary(s)
	tb.snapshots = append(tb.snapshots, s)
	tb.Branch(c.branch, s.id)
	return s.id
}

// manifestsFor makes a manifest for each spec and content among files.
func (tb *Table) manifestsFor(s *snapshot, files []File) (manifests []*manifest) {
	for _, f := range files {
		specID, content := len(tb.specs)-1, min(f.Content, 1)
		if f.SpecID != nil {
			specID = *f.SpecID
		}
		if len(f.Partition) != len(tb.specs[specID]) {
			tb.t.Fatalf("%s has %d partition values, and spec %d has %d fields", f.Path, len(f.Partition), specID, len(tb.specs[specID]))
		}
		i := slices.IndexFunc(manifests, func(m *manifest) bool { return m.specID == specID && m.content == content })
		if i < 0 {
			i, manifests = len(manifests), append(manifests, &manifest{specID: specID, content: content, addedBy: s})
		}
		manifests[i].entries = append(manifests[i].entries, entry{File: f, status: added, addedBy: s})
	}
	return manifests
}

func (tb *Table) remove(s *snapshot, files []File) {
	found := 0
	for i, old := range s.manifests {
		removes := func(e entry) bool {
			return e.status != deleted && slices.ContainsFunc(files, func(f File) bool { return f.Path == e.Path && f.Offset == e.Offset })
		}
		if old.addedBy == s || !slices.ContainsFunc(old.entries, removes) {
			continue
		}
		m := &manifest{specID: old.specID, content: old.content, addedBy: s}
		for _, e := range old.entries {
			switch {
			case removes(e):
				e.status = deleted
				found++
			case e.status == deleted:
				continue
			default:
				e.status = existing
			}
			m.entries = append(m.entries, e)
		}
		s.manifests[i] = m
	}
	if found < len(files) {
		tb.t.Fatalf("only %d of the %d files to remove are in the table", found, len(files))
	}
}

func (c *commit) summary(s *snapshot) map[string]string {
	counts := map[string]int64{"total-data-files": 0, "total-delete-files": 0, "total-records": 0}
	for _, m := range s.manifests {
		for _, e := range m.entries {
			tally := func(prefix string) {
				if e.Content != 0 {
					counts[prefix+"-delete-files"]++
					return
				}
				counts[prefix+"-data-files"]++
				counts[prefix+"-records"] += e.Rows
			}
			if e.status != deleted {
				tally("total")
			}
			if m.addedBy == s && e.status == added {
				tally("added")
			}
		}
	}
	summary := map[string]string{}
	switch {
	case len(c.remove) == 0 && counts["added-delete-files"] == 0:
		summary["operation"] = "append"
	case counts["added-data-files"] == 0:
		summary["operation"] = "delete"
	default:
		summary["operation"] = "overwrite"
	}
	for key, n := range counts {
		summary[key] = strconv.FormatInt(n, 10)
	}
	return summary
}
