// The history as a graph, newest first. Only the rows in sight are in the document.

const ROW_HEIGHT = 56;
const LANE_WIDTH = 14;
const MAX_LANES = 6; // the rest share the last
const MAX_REF_BUTTONS = 6;

// assignLanes keeps main in the first lane. Each other line of descent takes the first lane that is free
// from its newest commit down to the commit where it forked. It returns the number of lanes.
function assignLanes() {
  const freeFrom = [0]; // by lane, a row
  const place = (tip, lane) => {
    let last = tip;
    for (let c = tip; c && c.lane === undefined; c = table.byId.get(c.parent)) [c.lane, last] = [lane, c];
    freeFrom[lane] = Math.max(last.row + 1, table.byId.get(last.parent)?.row ?? 0);
  };
  if (table.head) place(table.head, 0);
  for (const commit of table.commits) {
    if (commit.lane !== undefined) continue;
    const free = freeFrom.findIndex((row) => row <= commit.row);
    place(commit, free >= 0 ? free : Math.min(freeFrom.length, MAX_LANES - 1));
  }
  return freeFrom.length;
}

function makeTimeline(root) {
  const { commits } = table;
  const margin = LANE_WIDTH * (assignLanes() + 1) + 4;
  const canvas = h('.canvas', { style: { height: `${commits.length * ROW_HEIGHT}px` } });
  const box = h('.commits', { id: 'timeline', role: 'listbox', tabindex: 0, 'aria-label': 'Snapshots, newest first', onscroll: draw, onkeydown }, canvas);
  let selected;

  function draw() {
    const first = Math.max(0, Math.floor(box.scrollTop / ROW_HEIGHT) - 4);
    const shown = commits.slice(first, first + Math.ceil(box.clientHeight / ROW_HEIGHT) + 9);
    replace(canvas, shown.map((commit) => commitRow(commit, commit === selected, margin)), graph(shown, margin, selected));
  }

  function select(commit) {
    if (commit === selected) return;
    selected = commit;
    const top = commit.row * ROW_HEIGHT;
    const distance = Math.max(box.scrollTop - top, top + ROW_HEIGHT - box.scrollTop - box.clientHeight);
    if (distance > ROW_HEIGHT) box.scrollTop = top - (box.clientHeight - ROW_HEIGHT) / 2;
    else if (distance > 0) box.scrollTop += top < box.scrollTop ? -distance : distance;
    box.setAttribute('aria-activedescendant', `commit-${commit.row}`);
    draw();
  }

  function moveTo(row) {
    if (!commits[row]) return;
    select(commits[row]);
    glide({ snapshot: selected.id, ...NO_NODE });
  }

  function onkeydown(event) {
    const row = nextIndex(event, selected.row, commits.length);
    if (row === undefined) return;
    event.preventDefault();
    moveTo(row);
  }

  root.hidden = false;
  replace(root, finder(), refButtons(), box, cutNote({ items: commits, count: table.commitCount }, 'snapshot', 'newest'),
    h('p.keys', h('kbd', 'j'), h('kbd', 'k'), ' snapshots ', h('kbd', '1'), '–', h('kbd', '6'), ' views ', h('kbd', '/'), ' find'));
  new ResizeObserver(draw).observe(box);
  return { select, step: (rows) => moveTo(selected.row + rows) };
}

const travel = (id) => go({ snapshot: id, ...NO_NODE });

function commitRow(commit, isSelected, margin) {
  const { addedRows, removedRows, addedDeletes } = commit;
  return h('.commit', {
    id: `commit-${commit.row}`, role: 'option', 'aria-selected': isSelected, 'aria-posinset': commit.row + 1, 'aria-setsize': table.commits.length,
    'data-id': commit.id, title: [commit.id, ...commit.notes ?? []].join('\n'), onclick: () => travel(commit.id),
    style: { top: `${commit.row * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px`, paddingLeft: `${margin}px` },
  },
  h('.line', h('strong.clip', operationName(commit)), commit.refs.slice(0, 2).map(refBadge),
    commit.refs.length > 2 && h('span.faint', `+${commit.refs.length - 2}`), commit.notes && h('i.faint.clip', commit.notes[0]),
    h('span.amount',
      addedRows > 0 && h('span.green', ` +${brief(addedRows)}`), removedRows > 0 && h('span.red', ` −${brief(removedRows)}`),
      addedDeletes > 0 && h('span.amber', ` ${brief(addedDeletes)} del`))),
  h('.line.small.faint', h('time', moment(commit.time)), h('code.amount', commit.id.length > 9 ? `${commit.id.slice(0, 8)}…` : commit.id)));
}

// graph draws the edges that pass the shown rows. A dotted stub leads to a parent that has expired.
function graph(shown, width, selected) {
  if (!shown.length) return null;
  const [first, last] = [shown[0].row, shown.at(-1).row];
  const x = (commit) => LANE_WIDTH * (commit.lane + 1) + 2;
  const y = (row) => (Math.max(first - 1, Math.min(last + 2, row)) - first + 0.5) * ROW_HEIGHT;
  const edges = new Map(); // by path, since lanes beyond the last overlap
  for (let row = 0; row <= last; row++) {
    const commit = table.commits[row];
    const parent = table.byId.get(commit.parent);
    if (parent && parent.row >= first) {
      const bend = y(parent.row) - ROW_HEIGHT * 0.75;
      const halfway = bend + ROW_HEIGHT * 0.45;
      edges.set(`M${x(commit)} ${y(row)}V${bend}C${x(commit)} ${halfway} ${x(parent)} ${halfway - 8} ${x(parent)} ${y(parent.row)}`, `lane${commit.lane}`);
    } else if (!parent && commit.parent && row >= first) {
      edges.set(`M${x(commit)} ${y(row)}v${ROW_HEIGHT / 2 - 2}`, `lane${commit.lane}.expired`);
    }
  }
  return svg('svg.graph', { width, height: shown.length * ROW_HEIGHT, 'aria-hidden': true, style: { top: `${first * ROW_HEIGHT}px` } },
    [...edges].map(([d, classes]) => svg(`path.${classes}`, { d })),
    shown.map((commit) => svg(`circle.${operationTone(commit)}`, { cx: x(commit), cy: y(commit.row), r: commit === selected ? 7 : 5.5 })));
}

function refButtons() {
  const refs = table.refs.filter((ref) => table.byId.has(ref.snapshot));
  return h('.refs',
    refs.slice(0, MAX_REF_BUTTONS).map((ref) => h('button.plain', { type: 'button', onclick: () => travel(ref.snapshot) }, refBadge(ref))),
    refs.length > MAX_REF_BUTTONS && h('button.plain.faint', { type: 'button', onclick: () => go({ view: 'table' }) }, `${number(refs.length - MAX_REF_BUTTONS)} more`));
}

function finder() {
  const problem = h('p.note.red', { role: 'status' });
  const onkeydown = (event) => {
    if (event.key === 'Escape') byId('timeline').focus();
    const text = event.target.value.trim();
    if (event.key !== 'Enter' || !text) return;
    const commit = findCommit(text);
    replace(problem, !commit && 'No branch, tag, snapshot id or time matches.');
    if (!commit) return;
    travel(commit.id);
    byId('timeline').focus();
  };
  const label = 'Go to a branch, tag, id or date';
  return h('.finder', h('input', { id: 'find', type: 'search', placeholder: label, 'aria-label': label, autocomplete: 'off', onkeydown }), problem);
}

// findCommit takes the start of a time, such as 2024-03, for the last commit up to its end.
function findCommit(text) {
  const ofRef = (matches) => table.byId.get(table.refs.find((ref) => matches(ref.name))?.snapshot);
  const time = /^\d{4}-\d\d/.test(text) && text.toUpperCase().replace('T', ' ').replace(/Z$/, '');
  return ofRef((name) => name === text) ?? table.commits.find((commit) => commit.id.startsWith(text)) ??
    table.commits.find((commit) => time && moment(commit.time).slice(0, time.length) <= time) ??
    ofRef((name) => name.toLowerCase().includes(text.toLowerCase()));
}
