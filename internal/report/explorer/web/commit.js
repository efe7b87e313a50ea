// The first level: a snapshot, and what its commit did.

function commitView({ commit, snapshot }) {
  const change = snapshot?.change;
  const parent = table.byId.get(commit.parent);
  // Some writers erase the id of a parent that expires. Older files show that there was one.
  const hadParent = commit.parent != null || change?.reused.dataFiles + change?.removed.dataFiles > 0;
  return [
    commit.notes?.map((text) => notice('info', text[0].toUpperCase(), text.slice(1), '.')),
    change && changeTiles(change),
    h('.columns',
      h('.stack',
        change && changedFiles(change),
        change && hadParent && !change.compared && note('The parent snapshot cannot be read, so these are the files that the manifests mark as added and removed.'),
        snapshot?.summary.length > 0 && card('The writer’s summary', facts(snapshot.summary))),
      h('.stack',
        card('Snapshot', snapshotFacts(commit, snapshot)),
        card('Read its rows', readRows(`snapshots/${commit.id}`)),
        (parent || !hadParent) && changedRowsCards(`changes/${parent ? idRevision(parent.id) : '0'}..${idRevision(commit.id)}`, change))),
  ];
}

// changedRowsCards offers each side of the change that can have rows, or both if the manifests are not at hand.
function changedRowsCards(directory, change) {
  const { added, written, deleted, keys } = change?.effect ?? {};
  return [
    (!change || added || written) && card('Read the rows that it added', { id: 'rows-added' }, readRows(`${directory}/added`)),
    (!change || deleted || keys) && card('Read the rows that it removed', { id: 'rows-removed' }, readRows(`${directory}/removed`)),
  ];
}

function changeTiles(change) {
  const tiles = [['Added', 'green', change.added], ['Removed', 'red', change.removed], ['Reused', 'grey', change.reused]];
  const files = (tally) => tally.dataFiles + tally.deleteFiles;
  return h('section.card.change', { 'aria-label': 'What this commit did' },
    effectHeadline(change.effect),
    h('.tiles', tiles.map(([title, tone, tally]) => h('.tile', { id: title.toLowerCase() },
      h('h3', h(`span.swatch.${tone}`), title),
      h('p.count', plural(tally.dataFiles, 'data file')),
      tally.dataFiles > 0 && h('p.faint', `holding ${plural(tally.rows, 'row')} · ${bytes(tally.dataBytes)}`),
      tally.deleteFiles > 0 && h('p.amber', `${plural(tally.deleteFiles, 'delete file')} · ${bytes(tally.deleteBytes)}`)))),
    shareBar(tiles.map(([title, tone, tally]) => ({ tone, size: files(tally), title: `${title}: ${plural(files(tally), 'file')}` }))));
}

function changedFiles({ addedFiles, removedFiles }) {
  if (!addedFiles.count && !removedFiles.count) return card('Files', note('This commit added and removed no file.'));
  return [
    addedFiles.count > 0 && card('Files added', fileList(addedFiles, 'file')),
    removedFiles.count > 0 && card('Files removed', fileList(removedFiles, 'file')),
  ];
}

function snapshotFacts(commit, snapshot) {
  const totals = snapshot?.totals;
  return facts([
    ['Parent', commit.parent ? snapshotLink(commit.parent) : 'none on record'],
    table.formatVersion > 1 && ['Sequence number', number(commit.seq)],
    ['Schema', link({ view: 'schema' }, commit.schema)],
    totals && ['Manifests', link({ view: 'manifests', ...NO_NODE }, number(snapshot.manifests.count),
      snapshot.manifestList !== '' && ` (${number(snapshot.newManifests)} new)`)],
    ...(totals ? tallyFacts(totals) : []),
  ]);
}

function tallyFacts(tally) {
  const hasData = tally.dataFiles > 0 || !tally.deleteFiles;
  return [
    hasData && ['Data files', `${number(tally.dataFiles)} (${bytes(tally.dataBytes)})`],
    hasData && ['Rows in them', number(tally.rows)],
    tally.deleteFiles > 0 && ['Delete files', `${number(tally.deleteFiles)} (${bytes(tally.deleteBytes)})`],
    tally.deleteFiles > 0 && ['Positions and keys in them', number(tally.deletes)],
  ];
}
