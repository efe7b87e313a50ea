// Where the page is, and so how a program can reach the table's files.
//
// A place has path(relative); sqlFile(path), which names one file to DuckDB; and parquetFiles(path), which returns
// a DuckDB line and a pandas line that read a directory. It may have options, which pandas needs for every read,
// and a note on what has to come first.

function currentPlace() {
  if (bundled) return futureMount();
  if (location.protocol === 'file:') return mountAt(unescaped(location.pathname).replace(/\/[^/]*$/, ''));
  return /\/_browse\/[^/]+\//.test(location.pathname) ? bucket() : webServer();
}

// JSON's escapes are Python's too, and so are the ones for what cannot be seen.
const pythonString = (text) => visible(JSON.stringify(text));

function sqlString(text) {
  const quoted = `'${text.replaceAll("'", "''")}'`;
  return quoted.replace(UNSEEN, (c) => `' || chr(${c.charCodeAt(0)}) || '`);
}

// DuckDB takes every path for a pattern, and a backslash in one for a separator.
const sqlPath = (path, pattern = '') => sqlString(path.replace(/[[*?]/g, '[$&]').replaceAll('\\', '?') + pattern);

const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;

const mountAt = (directory) => ({
  path: (relative) => `${directory}/${relative}`,
  sqlFile: sqlPath,
  parquetFiles: (path) => [`SELECT * FROM read_parquet(${sqlPath(path, '/*.parquet')});`, `pd.read_parquet(${pythonString(path)})`],
});

// The one-file copy names the metadata file that it was made from, which can be mounted as it is.
function futureMount() {
  const file = table.metadataFile;
  const isUsable = /^(\/|\w+:)/.test(file) && !file.includes(MASK) && visible(file) === file;
  const directory = isUsable || table.path === '.' ? 'lake' : `lake/${table.path}`;
  const command = h('code', { 'data-recipe': 'mount' }, `bergfs mount ${isUsable ? shellWord(file) : 'SOURCE'} lake`);
  return { ...mountAt(directory), note: ['This file holds no rows. First run ', command, ', with any flags that the table needs.'] };
}

// Behind `bergfs serve`, the tree is the bucket lake. The page is never told the keys.
function bucket() {
  const options = ', storage_options=lake';
  return {
    path: (relative) => `s3://lake/${table.path === '.' ? '' : `${table.path}/`}${relative}`,
    sqlFile: sqlPath,
    parquetFiles: (path) => [`SELECT * FROM read_parquet(${sqlPath(path, '/*.parquet')});`, `pd.read_parquet(${pythonString(`${path}/`)}${options})`],
    options,
    note: ['First paste the lines that ', code('bergfs serve'), ' printed for your client. They hold the keys.'],
  };
}

// HTTP has no patterns, so both lines take the names of the files from the server's page for the directory.
function webServer() {
  const directory = location.origin + location.pathname.replace(/[^/]*$/, '').replace(/[[\]*]/g, (c) => `%${c.charCodeAt(0).toString(16)}`);
  return {
    path: (relative) => directory + relative.split('/').map(encodeURIComponent).join('/'),
    sqlFile: sqlString,
    parquetFiles: (path) => [
      `SET VARIABLE files = (SELECT list(DISTINCT ${sqlString(`${path}/`)} || name) FROM read_text(${sqlString(`${path}/`)}), ` +
        `unnest(regexp_extract_all(content, '([^"/]+[.]parquet)"', 1)) t(name));\nSELECT * FROM read_parquet(getvariable('files'));`,
      `pd.concat(map(pd.read_parquet, fsspec.filesystem("http").glob(${pythonString(`${path}/*.parquet`)})))`,
    ],
    note: 'These lines read through this web server. For a directory, it has to list the files, and pandas needs fsspec.',
  };
}
