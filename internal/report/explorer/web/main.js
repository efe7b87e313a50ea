// The frame of the page, and the choice of view.

// The first three are the levels of detail. A view gets {commit, part, snapshot}, of which part may be a failure.
const views = () => new Map([
  ['snapshot', { title: 'Snapshot', draw: commitView }],
  ['manifests', { title: 'Manifests', draw: treeView }],
  ['files', { title: 'Files', draw: treeView }],
  ['health', { title: 'Health', draw: healthView }],
  ['schema', { title: 'Schema', draw: schemaView, needsNoSnapshot: true }],
  ['table', { title: 'Table', draw: tableView, needsNoSnapshot: true }],
  ['changes', { title: 'Changes', draw: changesView }],
]);

let table; // the part of that name, with commits as an array and an index of them
let timeline;
let renderings = 0;
let drawn = {}; // the view and the row of the tree that were last drawn

const currentView = () => (views().has(route.view) ? route.view : 'snapshot');
const selectedCommit = () => table && (table.byId.get(route.snapshot) ?? table.head ?? table.commits[0]);

async function start() {
  readRoute();
  applyTheme();
  const part = await load('table');
  if (!part.data) {
    replace(byId('main'), trouble(part, 'the table')).setAttribute('aria-busy', false);
    return;
  }
  // A browser may keep the page itself from before an upgrade of bergfs. A new address gets past that.
  const query = `?${part.data.page}`;
  if (part.data.page !== document.documentElement.dataset.version && location.search !== query) {
    location.replace(query + location.hash);
    return;
  }
  table = indexTable(part.data);
  document.title = `${visible(table.name)} · bergfs`;
  replace(byId('name'), table.name);
  replace(byId('about'), `Iceberg v${table.formatVersion} · ${plural(table.commitCount, 'snapshot')} · updated ${moment(table.updated)} UTC`);
  if (table.commits.length) timeline = makeTimeline(byId('history'));
  addEventListener('hashchange', () => {
    readRoute();
    render();
  });
  addEventListener('keydown', shortcut);
  render();
}

function indexTable(data) {
  const commits = data.commits.items ?? [];
  commits.forEach((commit, row) => Object.assign(commit, { row, refs: [] }));
  const index = new Map(commits.map((commit) => [commit.id, commit]));
  const isMain = (ref) => ref.name === 'main' && !ref.isTag;
  const rowOf = (ref) => index.get(ref.snapshot)?.row ?? commits.length;
  data.refs.sort((a, b) => isMain(b) - isMain(a) || a.isTag - b.isTag || rowOf(a) - rowOf(b));
  for (const ref of data.refs) index.get(ref.snapshot)?.refs.push(ref);
  return { ...data, commits, commitCount: data.commits.count, byId: index, head: index.get(data.refs.find(isMain)?.snapshot) };
}

// ancestry returns a commit and its ancestors, newest first. A parent is always on a later row, or it closes a cycle.
function ancestry(commit) {
  const line = [];
  for (let c = commit; c && !(c.row <= line.at(-1)?.row); c = table.byId.get(c.parent)) line.push(c);
  return line;
}

async function render() {
  const turn = ++renderings;
  const main = byId('main');
  const commit = selectedCommit();
  const view = views().get(currentView());
  applyTheme();
  timeline?.select(commit);
  main.setAttribute('aria-busy', true);
  if (!main.children.length) replace(main, heading(commit), tabs(), note('Reading the manifests…'));

  let body;
  if (view.needsNoSnapshot) {
    body = await view.draw({ commit });
  } else if (commit) {
    const part = await load(`snapshot.${commit.id}`);
    if (turn !== renderings) return; // before the tree unfolds for a snapshot that has been left
    const content = await view.draw({ commit, part, snapshot: part.data });
    body = [trouble(part, 'the manifests and files of this snapshot'), part.data?.warnings?.map((text) => notice('warn', text)), content];
  } else {
    body = await emptyView();
  }
  if (turn !== renderings) return;

  const lost = route.snapshot != null && !table.byId.has(route.snapshot);
  keepingPlace(main, () => replace(main, heading(commit), tabs(), h('.view', { id: 'view', tabindex: -1 },
    table.withheld && notice('info', 'This table is encrypted, so bounds, partition values and the names of its files are left out. ',
      code('bergfs explore --include-values'), ' writes them in the clear.'),
    lost && notice('warn', 'The table has no snapshot ', code(route.snapshot), '; it may have expired.'), body)));
  followSelection(main);
  main.setAttribute('aria-busy', false);
}

// The keys scroll a view, or move in its tree.
const focusView = () => (byId('tree') ?? byId('view')).focus({ preventScroll: true });

// followSelection gives a new view the keys, and brings the details of a newly selected row into sight.
function followSelection(main) {
  const now = { view: currentView(), row: rowKey(route) };
  if (now.view !== drawn.view) {
    main.scrollTop = 0;
    if (!document.activeElement.matches('input')) focusView();
  }
  const [tree, details] = [byId('tree'), byId('inspector')];
  const isBelow = tree && details?.getBoundingClientRect().top >= tree.getBoundingClientRect().bottom;
  if (isBelow && (route.node ?? route.manifest) && (now.row !== drawn.row || now.view !== drawn.view)) tree.scrollIntoView();
  drawn = now;
}

// keepingPlace gives the focus and the tree's scroll position to the elements that succeed their owners.
function keepingPlace(main, redraw) {
  const hadFocus = main.contains(document.activeElement);
  const key = document.activeElement?.dataset.focus;
  const scrolled = byId('tree')?.scrollTop ?? 0;
  redraw();
  if (byId('tree')) {
    byId('tree').scrollTop = scrolled;
    revealTreeRow();
  }
  const heir = [...main.querySelectorAll('[data-focus]')].find((e) => e.dataset.focus === key);
  if (hadFocus && heir) heir.focus({ preventScroll: true });
  else if (hadFocus) focusView();
}

function heading(commit) {
  if (!commit) return h('header.heading', h('h2', 'No snapshots'));
  return h('header.heading',
    badge(operationTone(commit), operationName(commit)), h('h2', { id: 'selected' }, code(commit.id)), commit.refs.slice(0, 8).map(refBadge),
    h('time.faint', moment(commit.time), ' UTC'));
}

function tabs() {
  return h('nav.tabs', { 'aria-label': 'Views' }, [...views()].map(([name, view], i) => h('a', {
    href: fragment(tabRoute(name)), title: `Press ${i + 1}`, 'data-focus': `tab-${name}`, 'aria-current': name === currentView() ? 'page' : null,
    onclick: (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return; // for another tab or window
      event.preventDefault();
      chooseView(name);
    },
  }, view.title)));
}

const tabRoute = (view) => ({ view, file: view === 'manifests' ? null : route.file });

function chooseView(name) {
  drawn = {}; // It gets the keys even if it is on show already.
  go(tabRoute(name));
}

function shortcut(event) {
  if (event.key === 'Escape' && timeline && !event.defaultPrevented) byId('timeline').focus();
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches('input, select')) return;
  const view = /^[1-9]$/.test(event.key) && [...views().keys()][event.key - 1];
  if (view) chooseView(view);
  else if (timeline && (event.key === 'j' || event.key === 'k')) timeline.step(event.key === 'j' ? 1 : -1);
  else if (timeline && event.key === '/') timeline.startSearch();
  else return;
  event.preventDefault();
}

function applyTheme() {
  const chosen = ['light', 'dark'].includes(route.theme) ? route.theme : '';
  const dark = chosen ? chosen === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  document.documentElement.style.colorScheme = chosen;
  replace(byId('theme'), dark ? 'Light theme' : 'Dark theme').onclick = () => {
    route.theme = dark ? 'light' : 'dark';
    applyTheme();
    if (table) go({});
  };
}

async function emptyView() {
  return [
    notice('info', h('strong', 'This table is empty. '), 'Nothing has been committed, so it has no manifests or files. Readers get these columns and no rows.'),
    h('.columns', await columnsCard(table.currentSchema), card('Read it', readRows('current'))),
  ];
}
