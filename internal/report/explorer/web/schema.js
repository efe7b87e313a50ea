// Columns, and when the schema and the partitioning changed.

async function schemaView({ commit }) {
  const id = commit?.schema ?? table.currentSchema;
  const [columns, part] = await Promise.all([columnsCard(id), load('evolution')]);
  return h('.columns.even', columns, h('.stack', trouble(part, 'the history of the schema'), part.data && evolutionCards(part.data, commit)));
}

async function columnsCard(schemaID) {
  const part = await load(`schema.${schemaID}`);
  const row = (c) => [
    c.id, h('div', { style: { paddingLeft: `${Math.min(c.depth, 10)}em` } }, value(c.name), c.doc && h('p.small.faint', c.doc)),
    [code(c.type), c.required && h('span.faint', ' required')],
  ];
  return card(`Columns of schema ${schemaID}`, trouble(part, 'the columns'),
    part.data && [grid(['#Id', 'Name', 'Type'], (part.data.items ?? []).map(row)), cutNote(part.data, 'field')]);
}

function evolutionCards({ schemas, specs, unread, failure }, commit) {
  const schemaStep = (step, i) => historyStep(step, `schema ${step.id}`,
    [i === 0 && badge('blue', 'current'), step.id === commit?.schema && badge('grey', 'this snapshot')], schemaChanges(step));
  const specStep = (step, i) => historyStep(step, `spec ${step.id}`, i === 0 && badge('blue', 'current'),
    diffLine(step.isFirst ? 'grey' : 'blue', step.isFirst ? '·' : '~', step.words));
  return [
    failure && trouble({ error: failure }, 'all dates'),
    card('Schema history', { id: 'schemas' }, schemas.items.map(schemaStep), cutNote(schemas, 'step', 'newest')),
    card('Partition history', { id: 'specs' }, (specs.items ?? []).map(specStep), cutNote(specs, 'step', 'newest')),
    note('Times are UTC, and come from the table’s earlier metadata files and its snapshots. ',
      unread > 0 && `${plural(unread, 'earlier file')} ${unread === 1 ? 'is' : 'are'} gone or unread. `,
      'Where no file remains, a change that was undone may be missing.'),
  ];
}

function historyStep(step, name, badges, lines) {
  return h('.step', h('.line', h('h4', stepTime(step)), badges, h('span.amount.faint', step.isRevert && 'back to ', name)), lines);
}

const dayFormat = new Intl.DateTimeFormat('en-GB', { dateStyle: 'long', timeZone: 'UTC' });

function stepTime({ earliest, latest }) {
  const spell = (ms) => (Number.isNaN(new Date(ms).getTime()) ? String(ms) : `${dayFormat.format(ms)}, ${moment(ms).slice(-8, -3)}`);
  if (earliest === undefined) return `On or before ${spell(latest)}`;
  return spell(earliest) === spell(latest) ? spell(latest) : `Between ${spell(earliest)} and ${spell(latest)}`;
}

function schemaChanges({ isFirst, columns, changes }) {
  if (isFirst) return note(`The oldest on record, with ${plural(columns, 'column')}.`);
  if (!changes.count) return note('Only the order, comments or defaults of columns changed, or which of them identify a row.');
  return [changes.items.map(schemaChange), cutNote(changes, 'change')];
}

const diffLine = (tone, sign, ...words) => h(`p.diff.${tone}`, h('b', { 'aria-hidden': true }, sign), h('span', words));

function schemaChange({ change, column, from, to }) {
  const words = (text) => h('span.faint', ` ${text} `);
  if (change === 'added') return diffLine('green', '+', value(column), words('added, of type'), to);
  if (change === 'dropped') return diffLine('red', '−', value(column), words('dropped, of type'), from);
  if (change === 'renamed') return diffLine('blue', '~', value(column.slice(0, column.length - to.length) + from), words('renamed to'), value(column));
  if (change.startsWith('made_')) return diffLine('blue', '~', value(column), words('made'), to);
  return diffLine('blue', '~', value(column), words(change === 'promoted' ? 'widened from' : 'changed from'), from, words('to'), to);
}
