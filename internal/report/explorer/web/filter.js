// Finding files by partition, by bounds or by name, in the Files view.

const MAX_FILTER = 150; // bytes, which in base64 still fit a script's name

const utf8 = (text) => new TextEncoder().encode(text);
const base64URL = (text) => btoa(String.fromCharCode(...utf8(text))).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
const filterRoute = (filter) => ({ view: 'files', filter: filter || null, ...NO_NODE });

// filterAddress is null if there is no filter, or none that can be answered.
const filterAddress = (filter) => (filter && !bundled && utf8(filter).length <= MAX_FILTER ? fragment(filterRoute(filter)) : null);
const filterLink = (filter, content) => (filterAddress(filter) ? link(filterRoute(filter), content) : content);

function filterBar() {
  const input = h('input', {
    id: 'filter', type: 'search', 'data-focus': 'filter', 'aria-label': 'Filter the files', spellcheck: false, autocomplete: 'off',
    placeholder: bundled ? 'To filter the files, open explorer.html in a mount' : 'Filter by partition or file name: 2024-03-02, region=eu, id>100',
    onkeydown: ({ key }) => key === 'Enter' && go(filterRoute(input.value.trim())),
    oninput: () => route.filter && !input.value && go(filterRoute(null)),
  });
  input.disabled = !!bundled;
  input.value = bundled ? '' : route.filter ?? '';
  return h('.filter', input);
}

async function filteredView(commit, snapshot) {
  const { manifest, file } = route;
  // Of a pasted path, only the name counts.
  const filter = /\.(parquet|avro|orc|puffin)$/i.test(route.filter) ? baseName(route.filter) : route.filter;
  const refuse = (reason) => [filterBar(), h('p.notice.warn', { role: 'alert' }, reason)];
  if (utf8(filter).length > MAX_FILTER) return refuse(`A filter may have at most ${MAX_FILTER} bytes. Give a part of the name.`);

  const level = `${commit.id} filter ${filter}`;
  if (unfolded.level !== level) unfolded = { level, pageCount: 1 };
  const state = unfolded;
  const pages = await Promise.all(Array.from({ length: state.pageCount }, (_, n) => load(`find.${commit.id}.${n}.${base64URL(filter)}`)));
  const failed = pages.find((page) => !page.data);
  if (failed) return [filterBar(), trouble(failed, 'the files that match')];
  const { invalid, totals, where } = pages[0].data;
  if (invalid) return refuse(invalid);
  const hits = pages.flatMap((page) => page.data.hits);
  if (!hits.length) return [filterBar(), h('p.notice.info', { id: 'matches' }, 'No file of this snapshot matches. ', link(filterRoute(null), 'Show all files'))];

  const rows = hits.map((hit) => ({ level: 1, route: { node: null, manifest: hit.manifest, file: hit.position }, content: fileLabel(hit), amount: records(hit), hit }));
  if (pages.at(-1).data.more) {
    rows.push(moreRow(1, `Show more files (${number(totals.dataFiles + totals.deleteFiles - hits.length)} to go)`, () => {
      state.pageCount++;
      render();
    }));
  }
  const selected = rows.find((row) => row.route && rowKey(row.route) === rowKey({ manifest, file })) ?? rows[0];
  const details = [where && whereCard(commit, where), await inspectHit(commit, selected.hit)];
  return [filterBar(), foundNote(totals, snapshot.totals), treePanel('Files that match', rows, state, selected, null, details)];
}

function foundNote(found, all) {
  return h('p.note', { id: 'matches' }, `${number(found.dataFiles)}${all ? ` of ${number(all.dataFiles)}` : ''} data files, `,
    `with ${plural(found.rows, 'row')} before deletes in ${bytes(found.dataBytes)}`,
    found.deleteFiles > 0 && `, and ${plural(found.deleteFiles, 'delete file')}`, '. ', link(filterRoute(null), 'Show all files'));
}

function whereCard(commit, filters) {
  return card('Read the rows that match', { id: 'where' }, readRows(`snapshots/${commit.id}${filters.map((name) => `/where/${name}`).join('')}`));
}

async function inspectHit(commit, { manifest, index, position }) {
  const page = await load(`files.${commit.id}.${index}.${Math.floor(position / PAGE_SIZE)}`);
  return page.data ? inspectFile(commit, { name: manifest }, page.data.files[position % PAGE_SIZE]) : trouble(page, 'this file');
}
