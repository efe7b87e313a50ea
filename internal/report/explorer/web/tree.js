// The second and third levels: the tree from the metadata file down to data and delete files.

const MANIFEST_STEP = 200; // rows added at a time
const OPEN_FILES = 150; // about how many files the third level opens with

// What is unfolded. It starts anew with each snapshot and level.
let unfolded = {};

const rowKey = ({ node, manifest, file }) => JSON.stringify([manifest == null ? node : null, manifest ?? null, file == null ? null : String(file)]);

async function treeView({ commit, snapshot }) {
  if (!snapshot) return null;
  if (currentView() === 'files' && route.filter && !bundled) return filteredView(commit, snapshot);
  const manifests = snapshot.manifests.items ?? [];
  const state = unfold(commit, manifests);
  const pages = new Map(); // from a manifest to its loaded pages, in order
  await Promise.all([...state.pages].map(async ([m, numbers]) => {
    const sorted = [...numbers].sort((a, b) => a - b);
    pages.set(m, await Promise.all(sorted.map(async (n) => ({ n, ...await load(`files.${commit.id}.${m}.${n}`) }))));
  }));

  const rows = [...trunkRows(commit, snapshot)];
  for (const manifest of manifests.slice(0, state.limit)) {
    rows.push(manifestRow(commit, manifest, state), ...fileRows(commit, manifest, pages.get(manifest.index) ?? []));
  }
  if (manifests.length > state.limit) {
    const next = state.limit;
    rows.push(moreRow(4, `Show more manifests (${number(manifests.length - next)} to go)`, () => {
      state.limit = next + MANIFEST_STEP;
      go({ ...NO_NODE, manifest: manifests[next].name });
    }));
  }
  const selected = rows.find((row) => row.route && rowKey(row.route) === rowKey(route)) ??
    rows.find((row) => row.route?.manifest && row.route.manifest === route.manifest) ??
    rows.find((row) => currentView() === 'files' && row.route?.file != null) ?? rows[2];
  return [
    currentView() === 'files' && filterBar(),
    treePanel('Metadata tree', rows, state, selected, cutNote(snapshot.manifests, 'manifest'), selected.inspect()),
  ];
}

function treePanel(label, rows, state, selected, footer, details) {
  // A row that only acts has no address, so the state keeps the keys' place on it.
  const resting = state.cursor?.beside === rowKey(route) && rows[state.cursor.index];
  const active = resting && !resting.route ? resting : selected;
  return h('.columns.browser',
    h('section.card.flush',
      h('.tree', { id: 'tree', role: 'tree', tabindex: 0, 'data-focus': 'tree', 'aria-label': label,
        'aria-activedescendant': `row-${rows.indexOf(active)}`, onkeydown: (event) => treeKey(event, rows, state) },
      rows.map((row, i) => drawRow(row, i, row === active))),
      footer),
    h('.stack', { id: 'inspector' }, details));
}

// unfold returns the state of the tree, with the way to what is selected open.
function unfold(commit, manifests) {
  const level = `${commit.id} ${currentView()}`;
  if (unfolded.level !== level) {
    unfolded = { level, limit: MANIFEST_STEP, pages: new Map() };
    let room = currentView() === 'files' ? OPEN_FILES : 0;
    for (const manifest of manifests.slice(0, 20)) {
      if (room <= 0) break;
      unfolded.pages.set(manifest.index, new Set([0]));
      room -= entryCount(manifest) ?? PAGE_SIZE;
    }
  }
  const at = manifests.findIndex((manifest) => manifest.name === route.manifest);
  unfolded.limit = Math.max(unfolded.limit, at + 1);
  if (at >= 0 && /^\d{1,7}$/.test(route.file)) {
    const { index } = manifests[at];
    unfolded.pages.set(index, (unfolded.pages.get(index) ?? new Set()).add(Math.floor(route.file / PAGE_SIZE)));
  }
  return unfolded;
}

const entryCount = ({ totals, removed }) => totals && totals.dataFiles + totals.deleteFiles + removed;

// A row has a level, content and an amount, and then a route and an inspector, or an action.
function* trunkRows(commit, snapshot) {
  const row = (level, node, label, name, amount, inspect) => ({
    level, route: { ...NO_NODE, node }, content: [badge('grey', label), h('span.clip', { title: name }, baseName(name))], amount, inspect,
  });
  yield row(1, 'metadata', 'metadata', table.metadataFile, plural(table.commitCount, 'snapshot'), inspectMetadata);
  yield row(2, 'snapshot', 'snapshot', commit.id, operationName(commit), () => inspectSnapshot(commit, snapshot));
  yield row(3, 'list', 'manifest list', snapshot.manifestList || 'in the metadata file',
    plural(snapshot.manifests.count, 'manifest'), () => inspectList(commit, snapshot));
}

function manifestRow(commit, manifest, state) {
  const { totals, index, name, removed } = manifest;
  const live = entryCount(manifest) - removed;
  const isOpen = state.pages.has(index);
  return {
    level: 4,
    route: { ...NO_NODE, manifest: name },
    content: [badge(manifest.hasDeletes ? 'amber' : 'violet', manifest.hasDeletes ? 'deletes' : 'manifest'),
      h('span.clip', { title: manifest.path }, baseName(manifest.path)), manifest.addedBy === commit.id && h('span.mark.green', 'new')],
    amount: totals && (live || !removed ? plural(live, 'file') : `${number(removed)} removed`),
    inspect: () => inspectManifest(commit, manifest),
    isOpen,
    toggle() {
      if (isOpen) state.pages.delete(index);
      else state.pages.set(index, new Set([0]));
      glide(this.route);
    },
  };
}

function* fileRows(commit, manifest, pages) {
  const more = (n) => {
    const total = entryCount(manifest);
    const label = `Show files from ${number(n * PAGE_SIZE + 1)}${total > n * PAGE_SIZE ? ` of ${number(total)}` : ''}`;
    return moreRow(5, label, () => go({ node: null, manifest: manifest.name, file: n * PAGE_SIZE }));
  };
  let next = 0;
  for (const page of pages) {
    if (page.n > next) yield more(next);
    next = page.n + 1;
    if (!page.data) yield { level: 5, content: trouble(page, 'these files') };
    for (const [i, file] of (page.data?.files ?? []).entries()) {
      yield* fileRow(commit, manifest, file, page.n * PAGE_SIZE + i);
    }
  }
  if (pages.at(-1)?.data?.more) yield more(next);
}

const fileLabel = (file) => [kindBadge(file.kind), file.partition.length > 0 && h('span.clip.partition', partitionLabel(file.partition)),
  h('span.clip.name', { title: file.path }, baseName(file.path))];

// A data file has the deletes that apply to it as its children.
function* fileRow(commit, manifest, file, position) {
  const SHOWN = 3;
  yield {
    level: 5,
    route: { node: null, manifest: manifest.name, file: position },
    removed: file.removed,
    content: [fileLabel(file), file.added && h('span.mark.green', 'added'), file.removed && h('span.mark.red', 'removed')],
    amount: records(file),
    inspect: () => inspectFile(commit, manifest, file),
  };
  if (file.kind !== 'data' || !file.links?.count) return;
  for (const d of file.links.items.slice(0, SHOWN)) {
    yield {
      level: 6,
      content: [h('span.amber', `− ${KINDS[d.kind].short}`), h('span.clip.faint', { title: d.path }, baseName(d.path))],
      amount: losses(d),
      action: () => go({ node: null, manifest: d.manifest, file: d.position }),
    };
  }
  if (file.links.count > SHOWN) yield { level: 6, content: h('span.faint', `and ${number(file.links.count - SHOWN)} more`) };
}

// losses counts a delete under a data file. Manifests do not tell one file's share of a delete that is for several.
const losses = (d) => (d.oneFile ? `${records(d)} of this file` : `delete file’s total: ${records(d)}`);

// Its action selects the first of the new rows, which takes its place.
const moreRow = (level, label, action) => ({ level, content: h('span.more', label), action });

function drawRow(row, i, isSelected) {
  const onclick = () => {
    unfolded.cursor = null;
    if (row.toggle && (isSelected || !row.isOpen)) row.toggle();
    else if (row.route) go(row.route);
    else row.action?.();
  };
  const fold = (event) => {
    event.stopPropagation();
    row.toggle();
  };
  return h(`.row.level${row.level}${row.removed ? '.removed' : ''}${row.route || row.action ? '' : '.inert'}`, {
    id: `row-${i}`, role: 'treeitem', 'aria-level': row.level, 'aria-selected': isSelected, 'aria-expanded': row.isOpen, onclick,
  }, row.toggle && h('span.twisty', { onclick: fold }), row.content, h('span.amount', row.amount));
}

const activeRow = () => byId(byId('tree').getAttribute('aria-activedescendant'));

// revealTreeRow scrolls the tree alone, where scrollIntoView would move the page too.
function revealTreeRow() {
  const [tree, row] = [byId('tree'), activeRow()];
  if (unfolded.revealed === rowKey(route) + row.id) return;
  unfolded.revealed = rowKey(route) + row.id;
  tree.scrollTop = Math.min(row.offsetTop - 8, Math.max(tree.scrollTop, row.offsetTop + row.offsetHeight + 8 - tree.clientHeight));
}

function treeKey(event, rows, state) {
  if (event.target !== event.currentTarget || event.altKey || event.metaKey) return; // With those, ← is Back.
  const at = Number(activeRow().id.slice('row-'.length));
  const row = rows[at];
  let to = nextIndex(event, at, rows.length);
  if (event.key === 'Enter' || event.key === ' ') (row.toggle ?? row.action)?.call(row);
  else if (row.toggle && event.key === (row.isOpen ? 'ArrowLeft' : 'ArrowRight')) row.toggle();
  else if (event.key === 'ArrowLeft') to = rows.findLastIndex((other, i) => i < at && other.level < row.level);
  else if (event.key === 'ArrowRight') to = rows[at + 1]?.level > row.level ? at + 1 : at;
  else if (to === undefined) return;
  event.preventDefault();
  if (!rows[to] || to === at) return;

  activeRow().setAttribute('aria-selected', false);
  event.currentTarget.setAttribute('aria-activedescendant', `row-${to}`);
  activeRow().setAttribute('aria-selected', true);
  revealTreeRow();
  state.cursor = rows[to].route ? null : { index: to, beside: rowKey(route) };
  if (rows[to].route) glide(rows[to].route);
}
