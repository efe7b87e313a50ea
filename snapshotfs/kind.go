package snapshotfs

// A Kind says what the children of a directory are to each other. A front end
// that lists whole subtrees needs it, or it would count rows many times.
type Kind uint8

const (
	// KindOther has no rows below it, or is a [DataDir].
	KindOther Kind = iota

	// KindNamespace holds tables and other namespaces.
	KindNamespace

	// KindTable has its latest rows in [Current], and its history beside that.
	KindTable

	// KindStates holds states of one table: it is branches, tags, snapshots or as-of.
	KindStates

	// KindChanges holds a pair for each commit.
	KindChanges

	// KindPair holds the rows that were added, and those that were removed.
	KindPair
)

// Names in a table's directory.
const (
	Current      = currentName
	ExplorerPage = explorerPageName
	ExplorerData = metadataName + "/" + explorerDirName // where the page finds its scripts
)

// KindOf returns the kind of a directory. It loads nothing.
func KindOf(dir Dir) Kind {
	switch d := dir.(type) {
	case rootDir:
		return KindOf(d.Dir)
	case *namespaceDir:
		return KindNamespace
	case *tableDir:
		return KindTable
	case refsDir, asOfDir:
		return KindStates
	case snapshotsDir:
		if d.path == d.table.child(snapshotsName).path { // and not the one in metadata
			return KindStates
		}
	case changesDir:
		return KindChanges
	case pairDir, livePairDir:
		return KindPair
	}
	return KindOther
}
