// The details of what is selected in the tree.

const MASK = '***'; // in place of a location's credentials

const viewsOf = (commit) => `metadata/snapshots/${commit.id}`;
const stored = (path) => ['Stored at', code(path)];

// A long range breaks between its ends rather than inside one.
function range({ lower, upper }) {
  if (lower === upper) return value(lower, 'not recorded');
  return [h('span.end', value(lower, 'unknown'), h('span.faint', ' to')), ' ', h('span.end', value(upper, 'unknown'))];
}

function inspectMetadata() {
  return [card('Metadata file', facts(tableFacts())), card('Read it', readDocument('metadata/table.json'))];
}

function inspectSnapshot(commit, snapshot) {
  return [card('Snapshot', snapshotFacts(commit, snapshot)), card('Read its rows', readRows(`snapshots/${commit.id}`))];
}

function inspectList(commit, snapshot) {
  const { manifests, newManifests, totals, manifestList } = snapshot;
  return [
    card('Manifest list', facts([
      ['Manifests', number(manifests.count)],
      manifestList && ['Written by this commit', number(newManifests)],
      manifestList && ['Reused', number(manifests.count - newManifests)],
      ...(totals ? tallyFacts(totals) : []),
      manifestList && stored(manifestList),
    ])),
    card('Read it', readView(`${viewsOf(commit)}/manifest-list.json`)),
  ];
}

function inspectManifest(commit, manifest) {
  const row = (r) => [r.name, filterLink(r.search, range(r)), r.hasNull ? 'yes' : 'no'];
  return [
    card(manifest.hasDeletes ? 'Manifest of delete files' : 'Manifest of data files', facts([
      manifest.addedBy && ['Written by', snapshotLink(manifest.addedBy)],
      table.formatVersion > 1 && ['Sequence number', number(manifest.seq)],
      ['Partition spec', link({ view: 'schema' }, manifest.spec)],
      ...(manifest.totals ? tallyFacts(manifest.totals) : []),
      manifest.removed > 0 && ['Marked as removed', plural(manifest.removed, 'file')],
      ['Size', bytes(manifest.bytes)],
      stored(manifest.path),
    ])),
    manifest.ranges && card('Partitions', grid(['Field', 'Range', '#Nulls'], manifest.ranges.map(row))),
    card('Read its entries', readView(`${viewsOf(commit)}/manifests/${manifest.name}`)),
  ];
}

function inspectFile(commit, manifest, file) {
  const bounds = (s) => [s.column, range(s), s.nulls < 0 ? value(null, '—') : number(s.nulls)];
  return [
    card(KINDS[file.kind].name, facts([
      ['Partition', filterLink(file.search, partitionLabel(file.partition))],
      ['Holds', `${records(file)} in ${bytes(file.bytes)} of ${file.format}`],
      file.keys && ['Key columns', file.keys.join(', ')],
      [file.removed ? 'Removed by' : 'Added by', snapshotLink(file.by)],
      table.formatVersion > 1 && file.seq >= 0 && ['Sequence number', number(file.seq)],
      stored(file.path),
    ])),
    file.links && linksCard(file),
    file.name
      ? card('Read its live rows', readRows(`snapshots/${commit.id}/${file.name}`))
      : card('Read its entry', readView(`${viewsOf(commit)}/manifests/${manifest.name}`, file.path.includes(MASK) ? undefined : file.path)),
    file.stats.count > 0 && card('Bounds', grid(['Column', 'Range', '#Nulls'], file.stats.items.map(bounds)), cutNote(file.stats, 'column')),
  ];
}

function linksCard({ kind, links }) {
  if (kind === 'data') {
    return card('Deletes that apply', links.count ? fileList(links, 'delete file', losses) : note('None: all of its rows are live.'));
  }
  return card('Applies to', links.count ? fileList(links, 'data file') : note('No live data file. It can be removed.'));
}
