// What is selected, kept in the URL's fragment. Each view that is drawn gets one entry in the browser's history.

// node is "metadata", "snapshot" or "list"; a manifest, and a file's position in it, take its place.
const ROUTE_KEYS = ['snapshot', 'view', 'node', 'manifest', 'file', 'filter', 'key', 'theme'];
const NO_NODE = { node: null, manifest: null, file: null };

// A held key repeats faster than this, in milliseconds, so the steps on the way load nothing.
const SETTLE = 120;

let route = {};
let settling;

// The theme is no step in the history, so going back keeps it.
function readRoute() {
  clearTimeout(settling);
  const params = new URLSearchParams(location.hash.slice(1));
  route = { ...Object.fromEntries(ROUTE_KEYS.map((key) => [key, params.get(key)])), theme: route.theme ?? params.get('theme') };
}

// The snapshot is always named, so that the address shows the same one after the next commit.
function fragment(changes) {
  const next = { ...route, snapshot: route.snapshot ?? selectedCommit()?.id, ...changes };
  return `#${new URLSearchParams(ROUTE_KEYS.filter((key) => next[key] != null).map((key) => [key, next[key]]))}`;
}

// destination is the same for two routes that show the same.
const destination = () => fragment({ view: currentView(), theme: null });

function go(changes) {
  const [next, address] = [{ ...route, ...changes }, fragment(changes)];
  readRoute(); // A glide may have moved the selection, but the address is still what was last drawn.
  const before = destination();
  route = next;
  if (destination() === before) history.replaceState(null, '', address);
  else history.pushState(null, '', address);
  readRoute();
  render();
}

// glide is go for keys that repeat: it waits for them to rest.
function glide(changes) {
  Object.assign(route, changes);
  renderings++; // What is still loading is no longer wanted.
  byId('main').setAttribute('aria-busy', true);
  clearTimeout(settling);
  settling = setTimeout(() => go({}), SETTLE);
}
