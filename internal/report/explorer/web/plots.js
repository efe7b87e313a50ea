// Plots. They are laid out by CSS, so their text keeps its size in any window.

const share = (part, whole) => `${whole > 0 ? (100 * part) / whole : 0}%`;

// shareBar divides one bar among [{tone, size, title}].
function shareBar(pieces) {
  const whole = pieces.reduce((sum, piece) => sum + piece.size, 0);
  return h('.share', { role: 'img', 'aria-label': pieces.map((piece) => piece.title).join('; ') },
    pieces.filter((piece) => piece.size > 0).map(({ tone, size, title }) => h(`span.${tone}`, { title, style: { width: share(size, whole) } })));
}

// histogram stands [{tone, size, label, title}] side by side. A label belongs to its column's left edge.
function histogram(columns) {
  const most = Math.max(...columns.map((column) => column.size));
  return h('.histogram', { role: 'list' }, columns.map(({ tone, size, label, title }) => h('.column', { role: 'listitem', title, 'aria-label': title },
    h('.pillar', size > 0 && h(`span.${tone}`, { style: { height: share(size, most) } }, h('b', brief(size)))),
    h('span.tick', label))));
}

// barChart lists [{label, size, title, href}] from top to bottom. One with an href is a link.
function barChart(bars) {
  const most = Math.max(...bars.map((bar) => bar.size));
  return h('.bars', bars.map(({ label, size, title, href }) => h(href ? 'a.bar' : '.bar', { title, href },
    h('span.clip', label), h('span.track', h('span.blue', { style: { width: share(size, most) } })), h('span.number', number(size)))));
}

// trend plots a measure of commits, oldest first, as steps over time. A click travels to the commit under it.
function trend({ title, tone, commits, selected, measure, spell }) {
  const points = commits.map((commit) => ({ commit, y: measure(commit) })).filter((point) => Number.isFinite(point.y));
  if (!points.length) return h('figure.trend', h('figcaption', title), note('The writers did not record this.'));

  const LAST = 97; // percent of the width, which leaves the last step some
  const [start, end] = [commits[0].time, commits.at(-1).time];
  const most = points.reduce((max, point) => Math.max(max, point.y), 0);
  // Writers' clocks can disagree, and a line must not run backwards.
  points.reduce((left, point) => (point.x = Math.max(left, Math.min(LAST, end > start ? (LAST * (point.commit.time - start)) / (end - start) : LAST))), 0);
  for (const point of points) point.top = 100 - (most > 0 ? (92 * point.y) / most : 0);
  const left = end > start ? points[0].x : 0;
  const line = `M${left} ${points[0].top}${points.map((point) => `H${point.x.toFixed(2)}V${point.top.toFixed(2)}`).join('')}H100`;

  const [reading, dot] = [h('span.amount'), h('span.dot')];
  const show = (point) => {
    replace(reading, point && [h('span.faint', moment(point.commit.time).slice(0, -3), ' '), h('strong', spell(point.y))]);
    Object.assign(dot.style, { left: `${point?.x}%`, top: `${point?.top}%`, display: point ? '' : 'none' });
  };
  const rest = () => show(points.find((point) => point.commit === selected));
  const under = ({ clientX, currentTarget }) => {
    const box = currentTarget.getBoundingClientRect();
    const distance = (point) => Math.abs(point.x - (100 * (clientX - box.left)) / box.width);
    return points.reduce((best, point) => (distance(point) <= distance(best) ? point : best));
  };
  rest();
  return h('figure.trend', h('figcaption.line', title, reading),
    h(`.plot.${tone}`, {
      role: 'img', 'aria-label': `${title}: from ${spell(points[0].y)} to ${spell(points.at(-1).y)}, at most ${spell(most)}`,
      onpointermove: (event) => show(under(event)), onpointerleave: rest, onclick: (event) => travel(under(event).commit.id),
    },
    svg('svg', { viewBox: '0 0 100 100', preserveAspectRatio: 'none' }, svg('path.area', { d: `${line}V100H${left}Z` }), svg('path.stroke', { d: line })),
    most > 0 && h('span.peak', spell(most)), dot),
    h('.line.small.faint', moment(start).slice(0, -3), h('span.amount', moment(end).slice(0, -3))));
}
