package snapshotfs

import (
	"errors"
	"io/fs"
	"testing"
)

func TestRevisionsAreLinksInSnapshots(t *testing.T) {
	m, tree := twoAppends(t)
	m.Tag("77", 1)
	m.publish()
	for name, want := range map[string]string{"main": "2", "current~": "1", "2~1": "1", "77": "1", "@2999-01-01": "2"} {
		equal(t, name, must(fs.ReadLink(tree.FS(t.Context()), modelTable+"snapshots/"+name))(t), want)
	}
	equal(t, "listing", tree.names(modelTable+"snapshots"), []string{"1", "2"})
	tree.refuses(modelTable+"snapshots/main~2", ErrNoEntry, "main~1 is the first commit")
	m.publish(expire(0))
	tree.refuses(modelTable+"snapshots/main~1", ErrNoEntry, "snapshot 1, which has expired")
}

func TestFileBehindAMovedLinkIsNotCalledAbsent(t *testing.T) {
	m, tree := twoAppends(t)
	const dir = modelTable + "snapshots/main/"
	listed := tree.names(dir)[0]
	m.compact(mainBranch)
	m.publish()
	if err := tree.walkError(dir + listed); err == nil || errors.Is(err, ErrNoEntry) {
		t.Errorf("a reader would skip the file: %v", err)
	}
}

func TestMovingPairKeepsWhatItListed(t *testing.T) {
	for _, dir := range []string{"main~1..main/added", "main~1...main/added/where/k.gt.4"} {
		m, tree := twoAppends(t)
		listed := changes + dir + "/" + tree.names(changes + dir)[0]
		content := tree.read(listed)
		m.append(mainBranch, keyed(7)...)
		m.publish()
		m.checkRows(tree, changes+dir, []string{"[7 0.5 a]"})
		equal(t, listed, tree.read(listed), content)
	}
}

func TestThreeDotsLeaveOutWhatMainDidSince(t *testing.T) {
	m, tree := twoAppends(t)
	m.append("audit", keyed(6)...)
	m.append(mainBranch, keyed(7)...)
	m.publish()
	m.checkRows(tree, changes+"main..audit/removed", []string{"[7 0.5 a]"})
	m.checkRows(tree, changes+"main...audit/removed", nil)
	m.checkRows(tree, changes+"main...audit/added", []string{"[6 0.5 a]"})
}

func TestFilteredChangesOpenOnlyFilesThatMayMatch(t *testing.T) {
	m, tree := twoAppends(t)
	m.append(mainBranch, keyed(7)...)
	m.deletePosition(mainBranch, 2, 0) // so that the ends share no list of deletes
	m.publish()
	m.checkRows(tree, changes+"1..4/added/where/k.lte.4", []string{"[4 0.5 a]"})
	m.checkRows(tree, changes+"1..4/removed/where/k.lte.4", nil)
	equal(t, "data files opened", m.lake.openedWith(".parquet"), 1)
}

func TestOtherLetterCase(t *testing.T) {
	m, tree := twoAppends(t)
	equal(t, "link", must(fs.ReadLink(tree.FS(t.Context()), "DB/Model"))(t), "model")
	equal(t, "rows", tree.texts("DB/MODEL/current/where/K.eq.1"), []string{"[1 0.5 a]"})

	m.lake.change(func() { m.lake.tables["db|Model"] = m.lake.tables["db|model"] })
	tree.refuses("db/MODEL", ErrNoEntry, "Model, model")
	tree.node("db/Model/current")
	m.lake.change(func() { delete(m.lake.tables, "db|Model") })
	equal(t, "a dropped table leads to no other", errors.Is(tree.walkError("db/Model"), ErrNoEntry), true)
}
