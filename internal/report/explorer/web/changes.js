// The rows that a commit added, removed and updated. No other view has rows read.

const QUICK_COMPARISON = 200; // milliseconds before the view says that it is working

const CHANGE_KINDS = [['updated', 'Updated', 'blue'], ['added', 'Added', 'green'], ['removed', 'Removed', 'red']];

async function changesView({ commit }) {
  if (bundled) {
    return notice('info', h('strong', 'This file holds no rows. '), 'To see those that a commit changed, open explorer.html in a mount of the table or behind ',
      code('bergfs serve'), ', or run ', diffCommand(commit), '.');
  }
  const key = /^(0|[1-9]\d{0,6})$/.test(route.key) ? route.key : null;
  const [turn, loading] = [renderings, load(key ? `changes-by.${commit.id}.${key}` : `changes.${commit.id}`)];
  const part = await Promise.race([loading, new Promise((resolve) => { setTimeout(resolve, QUICK_COMPARISON); })]);
  if (!part) {
    loading.then(() => turn === renderings && render());
    return h('p.notice.info', { id: 'working', role: 'status' }, 'Comparing this snapshot’s rows with its parent’s…');
  }
  const changes = part.data;
  if (!changes) return [trouble(part, 'the rows that this commit changed'), key && note(link({ key: null }, 'Use the table’s own key'))];
  if (changes.skipped === 'expired') return notice('info', 'The parent snapshot has expired, so what this commit changed is no longer known.');
  if (changes.skipped) return notice('info', 'This commit touched too many files or rows to compare here. Run ', diffCommand(commit), '.');
  return [
    h('section.card', countTiles(changes), pairing(commit, changes, key)),
    CHANGE_KINDS.map(([kind, title]) => changes[kind].count > 0 && sampleCard(changes, kind, title)),
    h('.columns.even', ['added', 'removed'].map((side) => changes[side].count + changes.updated.count > 0 &&
      card(`Read all ${side} rows`, readRows(`changes/${changes.range}/${side}`),
        changes.updated.count > 0 && note(`The updated rows are there too, as they were ${side === 'added' ? 'after' : 'before'} the commit.`)))),
  ];
}

const diffCommand = (commit) => code(`bergfs diff SOURCE TABLE ${idRevision(commit.id)}`);

function countTiles(changes) {
  const count = (kind) => (kind === 'updated' && changes.tooManyToPair ? 'Not counted' : plural(changes[kind].count, 'row'));
  return h('.tiles.counts', CHANGE_KINDS.map(([kind, title, tone]) => h('.tile', { id: `count-${kind}` },
    h('h3', h(`span.swatch.${tone}`), title), h('p.big', count(kind)))));
}

// pairing says how rows became updates, and offers other columns to do it by.
function pairing(commit, { added, removed, updated, key, columns, tooManyToPair }, chosen) {
  if (!added.count && !removed.count && !updated.count) return note('This commit changed no row. Rows that it only moved to other files do not count.');
  if (tooManyToPair) return note('These rows are too many to pair into updates here. Run ', diffCommand(commit), '.');
  if (!updated.count && !(added.count && removed.count)) return null;
  const choice = h('select', { id: 'key', 'data-focus': 'key', onchange: () => go({ key: choice.value || null }) },
    h('option', { value: '' }, 'the table’s own key'), columns.items.map((c) => h('option', { value: c.id }, c.name)));
  choice.value = chosen ?? '';
  return note(key ? ['A removed and an added row are an update if they alone have the same ', value(key.join(', ')), '. ']
    : 'The table has no key, so an update shows as a removed and an added row. ', h('label', 'Pair rows by ', choice));
}

function sampleCard(changes, kind, title) {
  const { columns, [kind]: rows } = changes;
  // An update shows its key first, and then what changed.
  const rank = (c, i) => (kind === 'updated' ? 2 * !c.isKey + !rows.items.some((row) => row[i].length > 1) : 0);
  const order = (columns.items ?? []).map((c, i) => ({ name: c.name, i, rank: rank(c, i) })).sort((a, b) => a.rank - b.rank);
  const cell = (values) => (values.length > 1 ? [h('del', value(values[0])), ' → ', h('ins', value(values[1]))] : value(values[0]));
  return card(`${title} rows`, { id: `sample-${kind}` },
    h('.sample', { tabindex: 0, role: 'region', 'aria-label': `${title} rows` }, h('table.grid',
      h('thead', h('tr', order.map(({ name }) => h('th', { scope: 'col' }, value(name))))),
      h('tbody', rows.items.map((row) => h('tr', order.map(({ i }) => h('td', cell(row[i])))))))),
    cutNote(rows, 'row'), cutNote(columns, 'column'));
}
