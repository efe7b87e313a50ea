"""`bergfs views` gives DuckDB every table of a mount or a server, under a name that means no other."""

import os
import re
import subprocess

import duckdb
import pyarrow as pa
import pytest
import small_table
from harness import BINARY, TIMEOUT, bergfs, comparable, eventually, mounted
from pyiceberg.types import StringType
from serving import KEYS, connect_duckdb, served

# The directory of each table, and its view.
NAMED = {
    "db/orders": "db.orders",
    "DB/other": "db.other",
    "db/eu/orders": '"db.eu".orders',
    "top": "top",
    "temp/t": "temp_.t",
    "it's/a\"; DROP VIEW top; --": '"it\'s"."a""; DROP VIEW top; --"',
    "odd/[a]*? 100%": 'odd."[a]*? 100%"',
    "odd/id=7": 'odd."id=7"',
    "odd/line\n.shell false": 'odd."line%0A.shell false"',
    "odd/É": 'odd."É"',
    "odd/é": 'odd."é"',
}
COLLIDING = ["case/Items", "case/items", "a/b/t", "a.b/t"]
BROKEN = {"data": "data/first.parquet", "manifests": "metadata/snap-3.avro", "metadata": "metadata/v1.metadata.json"}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    root = tmp_path_factory.mktemp("tables")
    for name in [*NAMED, *COLLIDING, *(f"broken/{name}" for name in BROKEN)]:
        small_table.write(root / name)
    for name, file in BROKEN.items():
        (root / "broken" / name / file).write_text("damaged")
    return root


@pytest.fixture(scope="module", params=["mount", "server"])
def lake(request, tables):
    """The argument of `bergfs views` for the whole tree."""
    if request.param == "mount":
        with mounted(tables) as point:
            yield str(point)
    else:
        with served(tables) as server:
            yield f"{server.url}/lake"


def views(*args, env=KEYS):
    command = [BINARY, "views", *args]
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, env=os.environ | env)


def load(sql):
    db = connect_duckdb()
    db.create_function("getenv", lambda name: KEYS[name], ["VARCHAR"], "VARCHAR")  # as in DuckDB's shell
    db.execute(sql)
    return db


def rows(db, view):
    return comparable(db.sql(f"FROM {view}").to_arrow_table().to_pylist())


def test_every_table_has_its_own_view(lake, tables, home):
    done = views(lake)
    assert all(line.startswith("CREATE ") for line in done.stdout.splitlines())
    assert not any(key in done.stdout + done.stderr for key in KEYS.values())
    db = load(done.stdout)
    db.execute(done.stdout)  # as on a later day
    for name, view in NAMED.items():
        assert rows(db, view) == comparable(small_table.rows(tables / name)), name

    for name in COLLIDING:
        [view] = re.findall(rf'use (?:.*, or )?("[^ ]*") for {re.escape(name)}\b', done.stderr)
        assert rows(db, view) == comparable(small_table.rows(tables / name)), name
    for shared in '"case".items', '"a.b".t':
        with pytest.raises(duckdb.Error, match="stands for several tables"):
            db.sql(f"SELECT count(*) FROM {shared}").fetchall()

    assert done.returncode == 1
    for name, file in BROKEN.items():
        assert re.search(rf"^bergfs: broken/{name}: .*{file}", done.stderr, re.MULTILINE)
        with pytest.raises(duckdb.Error, match=file):
            db.sql(f"SELECT count(*) FROM broken.{name}").fetchall()


@pytest.mark.parametrize("below", ["db/eu", "db/eu/orders", "db/eu/orders/snapshots/1"])
def test_a_directory_gives_only_its_tables(lake, below):
    done = views(f"{lake}/{below}", "--no-secret")
    assert (done.returncode, done.stderr) == (0, "")
    schema, view = done.stdout.splitlines()
    assert schema == 'CREATE SCHEMA IF NOT EXISTS "db.eu";'
    assert view.startswith('CREATE OR REPLACE VIEW "db.eu"."orders" AS ')
    assert "/db/eu/orders/current/packed/*.parquet'" in view


def test_a_name_that_does_not_exist_is_an_error(lake):
    done = views(f"{lake}/db/nothing")
    assert (done.returncode, done.stdout) == (1, "")
    assert "db/nothing" in done.stderr


def test_a_mount_point_is_only_text(tables, tmp_path):
    point = tmp_path / "id=1/it's [a]*\n?"
    point.mkdir(parents=True)
    bergfs("mount", tables / "top", point, "--cache-dir", tmp_path / "cache")
    try:
        db = load(bergfs("views", point))
        assert rows(db, r'''"it's [a]*\n?"''') == comparable(small_table.rows(tables / "top"))
    finally:
        bergfs("unmount", point)


def test_views_follow_commits(catalog, warehouse, mount, home):
    table = catalog.create_table("db.t", pa.schema([("id", pa.int64()), ("old", pa.string())]))
    source = warehouse / "catalog.db", "--refresh", "0"
    with served(*source) as server:
        databases = [load(views(lake).stdout) for lake in (mount(*source), server.url)]
        assert [rows(db, "db.t") for db in databases] == [[], []]
        table.append(pa.table({"id": [1], "old": ["a"]}))
        with table.update_schema() as update:
            update.rename_column("old", "new").add_column("more", StringType())
        want = [{"id": 1, "new": "a", "more": None}, {"id": 2, "new": "b", "more": "c"}]
        table.append(pa.Table.from_pylist(want[1:]))
        eventually(lambda: all(rows(db, "db.t") == comparable(want) for db in databases))


def test_a_server_needs_its_keys(tables):
    with served(tables) as server:
        missing = views(server.url, env=dict.fromkeys(KEYS, ""))
        wrong = views(server.url, env=KEYS | {"BERGFS_SECRET_ACCESS_KEY": "wrong"})
    gone = views(server.url)
    for done, cause in (missing, "set BERGFS_ACCESS_KEY_ID"), (wrong, "key"), (gone, "connection refused"):
        assert (done.returncode, done.stdout) == (1, "")
        assert cause in done.stderr
