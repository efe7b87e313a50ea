// Loading parts: from inside the page if it is a bundle, and otherwise as scripts from the mount.

const PAGE_SIZE = 100; // files in a part
const KEPT_PARTS = 300;
const PATIENCE = 700; // milliseconds until the page says that it is waiting

const bundled = byId('parts') && new Map(Object.entries(JSON.parse(byId('parts').textContent)));
const parts = new Map(); // from a name to a promise, the least recently used first
const delivered = new Map();
const overdue = new Set();

// Each script calls this.
function bergfs(name, part) {
  delivered.set(name, part);
}

// load resolves to {data, error}, of which either may be missing, or to {omitted}. It never rejects.
function load(name) {
  const part = parts.get(name) ?? (bundled ? unbundle(name) : runScript(name));
  parts.delete(name);
  parts.set(name, part);
  if (parts.size > KEPT_PARTS) parts.delete(parts.keys().next().value);
  return part;
}

async function unbundle(name) {
  return bundled.has(name) ? JSON.parse(byId(`part-${bundled.get(name)}`).textContent) : { omitted: true };
}

async function runScript(name) {
  const src = `metadata/explorer/${name}.js`;
  const isFile = location.protocol === 'file:';
  // A static server gives every script one old date, so a browser would keep it for years. A new address gets past that.
  const script = h('script', { src: isFile ? src : `${src}?${Math.random().toString(36).slice(2)}` });
  await waitFor(new Promise((resolve) => {
    script.onload = script.onerror = resolve;
    document.head.append(script);
  }));
  script.remove();
  const cause = isFile
    ? "This page works only in a table's directory in a running mount, with a browser that may read there."
    : 'The server or its mount may have stopped. If bergfs serve was started again, open the new link that it printed.';
  const part = delivered.get(name) ?? {
    error: `${src} could not be read. ${cause} For a page that works anywhere, run: bergfs explore SOURCE TABLE -o FILE`,
  };
  delivered.delete(name);
  return part;
}

// waitFor tells the user for as long as some part is slow to come.
async function waitFor(arrival) {
  const show = () => replace(byId('waiting'), overdue.size > 0 && 'Waiting for bergfs to read the table…');
  const timer = setTimeout(() => {
    overdue.add(arrival);
    show();
  }, PATIENCE);
  await arrival;
  clearTimeout(timer);
  if (overdue.delete(arrival)) show();
}

// trouble explains why a part is missing or incomplete, or is false.
function trouble(part, what) {
  if (part.omitted) {
    return notice('info', `To stay small, this file leaves out ${what}. Open explorer.html in a mount of the table to see everything.`);
  }
  const retry = () => {
    parts.clear();
    if (table) render();
    else start();
  };
  return !!part.error && h('p.notice.bad', { role: 'alert' }, h('strong', `Cannot show ${what}. `), part.error, ' ',
    !bundled && h('button', { type: 'button', onclick: retry }, 'Try again'));
}
