// Lines to copy that read a path of the table's directory.

function readRows(relative) {
  const { path, sqlFile, parquetFiles, options = '' } = currentPlace();
  const at = path(relative);
  if (!/^snapshots\/-?\d+\/[^/]+\.parquet$/.test(relative)) return recipes(at, ...parquetFiles(at));
  return recipes(at, `SELECT * FROM read_parquet(${sqlFile(at)});`, `pd.read_parquet(${pythonString(at)}${options})`);
}

// readView reads a JSON array, or only its elements about one file. Ids stay strings, as in the view.
function readView(relative, filePath) {
  const { path, sqlFile, options = '' } = currentPlace();
  const at = path(relative);
  const only = filePath !== undefined;
  return recipes(at,
    `SELECT * FROM read_json(${sqlFile(at)})${only ? ` WHERE path = ${sqlString(filePath)}` : ''};`,
    `pd.read_json(${pythonString(at)}, dtype=False${options})${only ? `.loc[lambda f: f.path == ${pythonString(filePath)}]` : ''}`);
}

function readDocument(relative) {
  const { path, sqlFile, options = '' } = currentPlace();
  const at = path(relative);
  return recipes(at, `SELECT * FROM read_json(${sqlFile(at)});`, `pd.read_json(${pythonString(at)}, typ="series", dtype=False${options})`);
}

let preferredRecipe = 'DuckDB';

function recipes(path, duckdb, pandas) {
  const lines = [['Path', path], ['DuckDB', duckdb], ['pandas', pandas]].map(([label, line]) => {
    const choice = h('button', { type: 'button', onclick: () => choose(label) }, label);
    return { label, line, choice, text: h('code', { 'data-recipe': label }, line) };
  });
  let chosen;
  function choose(label) {
    preferredRecipe = label;
    chosen = lines.find((l) => l.label === label);
    for (const l of lines) {
      l.text.hidden = l !== chosen;
      l.choice.setAttribute('aria-pressed', l === chosen);
    }
  }
  choose(preferredRecipe);
  const first = currentPlace().note;
  return [
    h('.recipes', h('.line', lines.map((l) => l.choice), h('button.copy', { type: 'button', onclick: (event) => copy(chosen, event.target) }, 'Copy')),
      lines.map((l) => l.text)),
    first && note(first),
  ];
}

async function copy({ line, text }, button) {
  let outcome = 'Copied';
  try {
    await navigator.clipboard.writeText(line);
  } catch {
    getSelection().selectAllChildren(text);
    outcome = 'Selected';
  }
  replace(button, outcome);
  announce(outcome);
  setTimeout(() => replace(button, 'Copy'), 1500);
}
