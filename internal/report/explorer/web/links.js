// Links to other places in the page.

const link = (changes, ...children) => h('a', { href: fragment(changes) }, children);

function snapshotLink(id) {
  return table.byId.has(id) ? link({ snapshot: id, ...NO_NODE }, code(id)) : [code(id), h('span.faint', ' (expired)')];
}

// fileLink leads to a file in the tree, if the snapshot has it.
function fileLink(file, count) {
  const name = h('span.clip', { title: file.path }, baseName(file.path));
  const content = [kindBadge(file.kind), name, h('span.amount', count(file))];
  if (!file.manifest) return h('li', h('span.line', content));
  return h('li', h('a.line', { href: fragment({ view: 'files', filter: null, node: null, manifest: file.manifest, file: file.position }) }, content));
}

const fileList = (list, noun, count = records) => [h('ul.files', (list.items ?? []).map((file) => fileLink(file, count))), cutNote(list, noun)];
