// What is selected, kept in the URL's fragment.

// node is "metadata", "snapshot" or "list"; a manifest, and a file's position in it, take its place.
const ROUTE_KEYS = ['snapshot', 'view', 'node', 'manifest', 'file', 'theme'];
const NO_NODE = { node: null, manifest: null, file: null };

// A held key repeats faster than this, in milliseconds, so the steps on the way load nothing.
const SETTLE = 120;

let route = {};
let settling;

function readRoute() {
  const params = new URLSearchParams(location.hash.slice(1));
  route = Object.fromEntries(ROUTE_KEYS.map((key) => [key, params.get(key)]));
}

// The snapshot is always named, so that the address shows the same one after the next commit.
function fragment(changes) {
  const next = { ...route, snapshot: route.snapshot ?? selectedCommit()?.id, ...changes };
  return `#${new URLSearchParams(ROUTE_KEYS.filter((key) => next[key] != null).map((key) => [key, next[key]]))}`;
}

function go(changes) {
  clearTimeout(settling);
  location.hash = fragment(changes);
}

// glide is go for the arrow keys: it waits for them to rest, and leaves no entry in the browser's history.
function glide(changes) {
  Object.assign(route, changes);
  byId('main').setAttribute('aria-busy', true);
  clearTimeout(settling);
  settling = setTimeout(() => {
    history.replaceState(null, '', fragment({}));
    readRoute();
    render();
  }, SETTLE);
}

const link = (changes, ...children) => h('a', { href: fragment(changes) }, children);

function snapshotLink(id) {
  return table.byId.has(id) ? link({ snapshot: id, ...NO_NODE }, code(id)) : [code(id), h('span.faint', ' (expired)')];
}

// fileLink leads to a file in the tree, if the snapshot has it.
function fileLink(file) {
  const name = h('span.clip', { title: file.path }, baseName(file.path));
  const content = [kindBadge(file.kind), name, h('span.amount', records(file))];
  if (!file.manifest) return h('li', h('span.line', content));
  return h('li', h('a.line', { href: fragment({ view: 'files', node: null, manifest: file.manifest, file: file.position }) }, content));
}

const fileList = (list, noun) => [h('ul.files', (list.items ?? []).map(fileLink)), cutNote(list, noun)];

// holdStill calls off the drawing that glide has put off.
function holdStill() {
  clearTimeout(settling);
  renderings++;
  byId('main').setAttribute('aria-busy', false);
}
