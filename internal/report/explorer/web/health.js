// The health of a snapshot, as plots.

function healthView({ commit, snapshot }) {
  const hasFiles = snapshot?.health && snapshot.totals.dataFiles > 0;
  return [
    snapshot?.health && hintsCard(snapshot),
    hasFiles && snapshotPlots(snapshot),
    growthCard(commit),
  ];
}

// The card of deleted rows goes under the shorter of the other two.
function snapshotPlots(snapshot) {
  const stacks = [h('.stack', sizesCard(snapshot)), h('.stack', partitionsCard(snapshot))];
  stacks[snapshot.health.partitions.count > 6 ? 0 : 1].append(deletedCard(snapshot));
  return h('.columns.even', stacks);
}

function sizesCard({ health: { sizes, targetSize }, totals }) {
  const MAX_COLUMNS = 12;
  const isUsed = (n) => n > 0;
  const target = Math.floor(Math.log2(targetSize)) + 1;
  const first = Math.max(0, Math.min(sizes.findIndex(isUsed), target - 4));
  const last = Math.max(sizes.findLastIndex(isUsed), target);
  const step = Math.ceil((last - first + 1) / MAX_COLUMNS);
  const edge = (bucket) => bytes(bucket ? 2 ** (bucket - 1) : 0);
  const columns = [];
  // One edge is at half of the target's power of two, so that a column is small or not as a whole.
  for (let bucket = first - (((first - target + 1) % step) + step) % step; bucket <= last; bucket += step) {
    const from = Math.max(0, bucket);
    const size = sizes.slice(from, bucket + step).reduce((a, b) => a + b, 0);
    columns.push({
      size, tone: bucket < target - 1 ? 'amber' : 'blue', label: (bucket - target + 1) % (2 * step) ? '' : edge(from),
      title: `${plural(size, 'file')} from ${edge(from)} to under ${edge(bucket + step)}`,
    });
  }
  return card('File sizes', histogram(columns),
    note(`The average is ${bytes(Math.round(totals.dataBytes / totals.dataFiles))} and the table’s target is ${bytes(targetSize)}. `,
      `Files under ${edge(target - 1)} are drawn in amber.`));
}

function partitionsCard({ health: { partitions, medianRows }, totals }) {
  const bars = partitions.items.map((p) => ({
    label: partitionLabel(p.partition), size: p.rows, href: filterAddress(p.search),
    title: `${p.partition.map((v) => `${v.name}=${v.value}`).join(', ')}\n${plural(p.dataFiles, 'file')}, ${bytes(p.dataBytes)}, spec ${p.spec}`,
  }));
  const others = totals.rows - bars.reduce((sum, bar) => sum + bar.size, 0);
  return card('Rows by partition', barChart(bars), note(
    partitions.count > bars.length && `These are the largest ${bars.length} of ${number(partitions.count)} partitions. ` +
      `The others hold ${plural(others, 'row')}, and the median is ${number(medianRows)}. `,
    'Rows are counted before deletes.'));
}

// deletedRows is a bound for positions, which may repeat or name files that are gone, and a guess for keys.
const deletedRows = ({ health, totals }) => Math.min(totals.rows, health.positions + health.keys);

function deletedCard(snapshot) {
  const { health: { positions, keys, filesWithDeletes }, totals } = snapshot;
  const deleted = deletedRows(snapshot);
  const isExact = !positions && !keys;
  return card('Deleted rows',
    h('p.big', { id: 'deleted' }, isExact ? 'None' : `${keys ? 'About' : 'At most'} ${percent(deleted / (totals.rows || 1))}`),
    shareBar([
      { tone: 'blue', size: totals.rows - deleted, title: `The rest: ${plural(totals.rows - deleted, 'row')}` },
      { tone: 'amber', size: deleted, title: `Deleted: ${plural(deleted, 'row')}` },
    ]),
    note(isExact ? `All ${plural(totals.rows, 'row')} in the data files are live.` : [
      `${[positions && plural(positions, 'position'), keys && plural(keys, 'key')].filter(Boolean).join(' and ')} against ${plural(totals.rows, 'row')}, `,
      `in ${number(filesWithDeletes)} of ${plural(totals.dataFiles, 'data file')}.`,
      keys > 0 && ' A key is counted as one row, though it may match any number.',
    ]));
}

function growthCard(selected) {
  const main = table.head ? ancestry(table.head) : [];
  const onMain = main.includes(selected);
  const commits = (onMain ? main : ancestry(selected)).reverse();
  const plot = (title, tone, measure, spell) => trend({ title, tone, commits, selected, measure, spell });
  return card('Growth',
    h('.trends',
      plot('Rows in data files', 'blue', (c) => c.rows, number),
      plot('Size', 'violet', (c) => c.bytes, bytes),
      plot('Data files', 'green', (c) => c.files, number),
      plot('Deletes per row', 'amber', (c) => (c.rows === 0 ? 0 : c.deletes / c.rows), percent)),
    note(`From the summaries of ${plural(commits.length, 'snapshot')} ${onMain ? 'on main' : 'up to this one'}.`));
}
