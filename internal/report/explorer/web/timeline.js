// The history as a list, newest first. Only the rows in sight are in the document.

const ROW_HEIGHT = 56;
const MAX_REF_BUTTONS = 6;

function makeTimeline(root) {
  const { commits } = table;
  const lanes = assignLanes();
  const margin = LANE_WIDTH * (lanes + 1) + 4;
  const canvas = h('.canvas', { style: { height: `${commits.length * ROW_HEIGHT}px` } });
  const box = h('.commits', { id: 'timeline', role: 'listbox', tabindex: 0, 'aria-label': 'Snapshots, newest first', onscroll: draw, onkeydown }, canvas);
  const finder = makeFinder();
  let selected;

  function draw() {
    const first = Math.max(0, Math.floor(box.scrollTop / ROW_HEIGHT) - 4);
    const shown = commits.slice(first, first + Math.ceil(box.clientHeight / ROW_HEIGHT) + 9);
    replace(canvas, shown.map((commit) => commitRow(commit, commit === selected, margin)), graph(shown, margin, selected));
  }

  function select(commit) {
    if (commit === selected) return;
    selected = commit;
    finder.follow(commit);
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
  root.style.setProperty('--more-lanes', `${LANE_WIDTH * Math.max(0, lanes - 2)}px`);
  replace(root, finder.element, refButtons(), box, cutNote({ items: commits, count: table.commitCount }, 'snapshot', 'newest'),
    lanes > OWN_LANES && note('Branches that share the last lane are drawn only when chosen.'),
    h('p.keys', h('kbd', 'j'), h('kbd', 'k'), ' snapshots ', h('kbd', '1'), '–', h('kbd', views().size), ' views ', h('kbd', '/'), ' find'));
  new ResizeObserver(draw).observe(box);
  return { select, startSearch: finder.start, step: (rows) => moveTo(selected.row + rows) };
}

const travel = (id) => go({ snapshot: id, ...NO_NODE });

function commitRow(commit, isSelected, margin) {
  return h('.commit', {
    id: `commit-${commit.row}`, role: 'option', 'aria-selected': isSelected, 'aria-posinset': commit.row + 1, 'aria-setsize': table.commits.length,
    'data-id': commit.id, title: [commit.id, effectSentence(commit.effect), ...commit.notes ?? []].filter(Boolean).join('\n'), onclick: () => travel(commit.id),
    style: { top: `${commit.row * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px`, paddingLeft: `${margin}px` },
  },
  h('.line', h('strong.clip', operationName(commit)), commit.refs.slice(0, 2).map(refBadge),
    commit.refs.length > 2 && h('span.faint', `+${commit.refs.length - 2}`), commit.notes && h('i.faint.clip', commit.notes[0]),
    h('span.amount', briefEffect(commit.effect))),
  h('.line.small.faint', h('time', moment(commit.time)), h('code.amount', commit.id.length > 9 ? `${commit.id.slice(0, 8)}…` : commit.id)));
}

function refButtons() {
  const refs = table.refs.filter((ref) => table.byId.has(ref.snapshot));
  return h('.refs',
    refs.slice(0, MAX_REF_BUTTONS).map((ref) => h('button.plain', { type: 'button', onclick: () => travel(ref.snapshot) }, refBadge(ref))),
    refs.length > MAX_REF_BUTTONS && h('button.plain.faint', { type: 'button', onclick: () => go({ view: 'table' }) }, `${number(refs.length - MAX_REF_BUTTONS)} more`));
}
