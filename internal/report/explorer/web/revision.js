// Finding a snapshot by a revision, as the command line does. internal/table/revision.go has the grammar,
// and internal/table/testdata/revisions.json holds both to the same cases.

const MAX_REVISION_LENGTH = 1024;
const MIN_ID_DIGITS = 4; // of the start of an id; a shorter number is more likely a count

// As a revision, 0 is the table before its first commit.
const idRevision = (id) => (id === '0' ? '00' : id);

// resolveRevision returns {commit} or {problem}. If the revision is a time, it returns that too.
function resolveRevision(name, now) {
  if (name.length > MAX_REVISION_LENGTH) return { problem: `A revision may have at most ${MAX_REVISION_LENGTH} bytes.` };
  // A ref may have a ~ in its name, so the longest start that names one wins.
  let [start, steps] = [name, 0];
  while (!refNamed(start)) {
    const [, rest, count] = /^(.+)~(\d*)$/s.exec(start) ?? [];
    if (!rest) break;
    [start, steps] = [rest, steps + Number(count || 1)];
  }
  const found = resolveStart(start, now);
  return found.commit && steps > 0 ? ancestor(start, found.commit, steps) : found;
}

function refNamed(name) {
  const tests = [
    (ref) => baseName(ref.dir) === name, (ref) => ref.name === unescaped(name), (ref) => ref.name === name,
    (ref) => name === 'current' && ref.name === 'main',
  ];
  return tests.map((test) => table.refs.find(test)).find(Boolean);
}

// An id comes before a ref of the same name, and that before the start of an id or a time.
function resolveStart(name, now) {
  const isId = /^(00|-?[1-9]\d*)$/.test(name);
  const id = name === '00' ? '0' : name;
  if (table.byId.has(id)) return withId(id);
  const ref = name !== '0' && refNamed(name);
  if (ref) return withId(ref.snapshot);
  if (['0', 'main', 'current'].includes(name)) return { problem: `${name} has no commits.` };
  if (isId) return withIdStart(name);

  // A number is a time only after an @, or a mistyped id would lead to another snapshot.
  const isMarked = name.startsWith('@');
  const time = isInteger(name.trim()) ? undefined : parseTime(name.slice(isMarked ? 1 : 0), now);
  if (time !== undefined) return asOf(time);
  return { problem: isMarked || /^\d{4}[-/.]/.test(name) ? notATime(name) : unknownRevision(name) };
}

function withId(id) {
  if (table.byId.has(id)) return { commit: table.byId.get(id) };
  return { problem: `Snapshot ${id} has expired${table.commits.length < table.commitCount ? ', or is older than the timeline reaches' : ''}.` };
}

// Expired ids count too, so that the start of one does not pass to another snapshot.
function withIdStart(digits) {
  const mentioned = [...table.commits.flatMap((commit) => [commit.id, commit.parent]), ...(table.log.items ?? []).map((entry) => entry.snapshot)];
  const fits = [...new Set(mentioned.filter((id) => id?.startsWith(digits)))];
  if (fits.includes(digits)) return withId(digits);
  if (!fits.length) return { problem: `The table has no snapshot ${digits}.` };
  if (fits.length > 1) return { problem: `${digits} is the start of ${number(fits.length)} snapshot ids. Give more digits.` };
  if (digits.length < MIN_ID_DIGITS) return { problem: `${digits} is too short for the start of an id. Give at least ${MIN_ID_DIGITS} digits.` };
  return withId(fits[0]);
}

// asOf goes by the snapshot log alone. The times of snapshots know nothing of rollbacks, and include other branches.
function asOf(time) {
  const log = table.log.items ?? [];
  const entry = log.find((e) => e.time <= time);
  if (table.byId.has(entry?.snapshot)) return { ...withId(entry.snapshot), time };
  const cause = entry
    ? withId(entry.snapshot).problem
    : `The snapshot log${log.length < table.log.count ? ', as far as this page holds it,' : ''} has no entry at or before ${moment(time)} UTC.`;
  const next = log.findLast((e) => e.time > time && table.byId.has(e.snapshot));
  return { problem: next ? `${cause} The next time that can be read is ${new Date(next.time).toJSON()}.` : cause };
}

function ancestor(name, commit, steps) {
  const line = ancestry(commit);
  if (steps < line.length) return { commit: line[steps] };
  const { parent } = line.at(-1);
  const oldest = `${name}~${line.length - 1}`;
  if (!parent || table.byId.has(parent)) return { problem: `${oldest} has no parent on record.` };
  return { problem: `${withId(parent).problem} The oldest that can be reached is ${oldest}.` };
}

const notATime = (name) => `“${name}” is not a time. Write one like 2024-03-01, 2024-03-01T10:30+01:00, yesterday or 7d.`;

function unknownRevision(name) {
  const guess = table.refs.find((ref) => ref.name.toLowerCase().includes(name.toLowerCase()));
  const remedy = guess ? `Did you mean ${guess.name}?` : 'Try a name such as main~2, the start of an id, or a time such as 2024-03-01 or 7d.';
  return `The table has no snapshot, branch or tag “${name}”. ${remedy}`;
}
