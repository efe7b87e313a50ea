// Plain advice on upkeep. docs/explorer.md states the thresholds.

function hintsCard(snapshot) {
  const hints = [smallFilesHint, deletesHint, danglingHint, manifestsHint, expiryHint].map((hint) => hint(snapshot)).filter(Boolean);
  if (!hints.length) return h('p.notice.good', { id: 'hints' }, h('strong', 'No upkeep is needed. '), 'Neither compaction nor expiry would change much.');
  return h('.stack.tight', { id: 'hints' }, hints.map(([title, reason, procedure]) => notice('warn',
    h('strong', title, '. '), reason, ' ', h('span.procedure', 'In Spark: ', code(procedure)))));
}

function smallFilesHint({ health: { smallFiles, smallPartitions, mergedFiles, targetSize } }) {
  return smallFiles > 0 && mergedFiles <= smallFiles / 2 && ['Compaction would help',
    `${plural(smallFiles, 'small file')} in ${plural(smallPartitions, 'partition')} would fit into ${number(mergedFiles)} of up to ${bytes(targetSize)}.`,
    'rewrite_data_files'];
}

function deletesHint(snapshot) {
  const { health: { keys, filesWithDeletes }, totals } = snapshot;
  const deleted = deletedRows(snapshot) / totals.rows;
  const everyRead = keys > 0 && filesWithDeletes >= totals.dataFiles / 2;
  return (deleted >= 0.1 || everyRead) && ['Rewriting the files with deletes would help',
    `Every reader applies deletes to ${number(filesWithDeletes)} of ${plural(totals.dataFiles, 'data file')}` +
      (everyRead ? ', and equality deletes are the slowest kind.' : `, and up to ${percent(deleted)} of the stored rows are dead.`),
    'rewrite_data_files'];
}

function danglingHint({ health: { dangling } }) {
  return dangling > 0 && ['Some deletes are left over',
    `${plural(dangling, 'delete file')} ${dangling === 1 ? 'applies' : 'apply'} to no live data file, yet every query plans with ${dangling === 1 ? 'it' : 'them'}.`,
    'rewrite_data_files with remove-dangling-deletes'];
}

function manifestsHint({ manifests }) {
  if (manifests.count < 100) return false;
  const average = manifests.items.reduce((sum, manifest) => sum + manifest.bytes, 0) / manifests.items.length;
  return average < 256 * 1024 && ['Merging manifests would help',
    `Planning opens ${plural(manifests.count, 'manifest')} of about ${bytes(Math.round(average))} each.`, 'rewrite_manifests'];
}

// Ages count from the table's last change, so that the page of one table version never changes.
function expiryHint({ totals }) {
  const DAY = 86_400_000;
  const maxAge = Number(new Map(table.properties).get('history.expire.max-snapshot-age-ms')) || 5 * DAY;
  const isOld = (commit) => commit.time < table.updated - maxAge;
  const isExpirable = (commit) => commit && isOld(commit) && !commit.refs.length;
  const old = table.commits.filter(isExpirable).length + table.commitCount - table.commits.length;
  // A commit's removed files are kept alive by its parent.
  const freed = table.commits.reduce((sum, commit) => sum + (isExpirable(table.byId.get(commit.parent)) ? commit.removedBytes ?? 0 : 0), 0);
  return (old >= 100 || freed > totals.dataBytes / 5) && ['Expiring snapshots would help',
    `${plural(old, 'snapshot')} with no branch or tag ${old === 1 ? 'is' : 'are'} more than ${plural(Number((maxAge / DAY).toPrecision(2)), 'day')} older than the last change` +
      (freed ? `, and may keep up to ${bytes(freed)} of removed files in storage.` : '.'),
    'expire_snapshots'];
}
