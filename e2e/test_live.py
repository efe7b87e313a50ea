"""A mount follows what PyIceberg commits, through the kernel's caches and through an outage."""

import concurrent.futures
import json
import os
import sqlite3
import subprocess
import time

import duckdb
import pyarrow as pa
import pytest
from harness import PLACEHOLDER, bergfs
from pyiceberg.table import TableProperties

SCHEMA = pa.schema([("id", pa.int64()), ("commit", pa.int64())])
REFRESH = 0.5  # seconds


def rows(commit, count):
    return pa.table({"id": range(count), "commit": [commit] * count}, SCHEMA)


def commits(directory):
    """The number of rows from each commit."""
    with duckdb.connect() as db:
        return dict(db.sql(f"SELECT commit, count(*) FROM '{directory}/*.parquet' GROUP BY ALL").fetchall())


def status(lake):
    return json.loads(bergfs("status", lake, "--json"))


@pytest.fixture
def table(catalog):
    table = catalog.create_table("db.t", SCHEMA, properties={TableProperties.METADATA_PREVIOUS_VERSIONS_MAX: "1"})
    table.append(rows(0, 1))
    return table


@pytest.fixture
def lake(table, warehouse, mount, tmp_path, monkeypatch):
    """The catalog, mounted by its name."""
    (tmp_path / ".pyiceberg.yaml").write_text(f"catalog:\n  default:\n    uri: sqlite:///{warehouse}/catalog.db\n")
    monkeypatch.setenv("PYICEBERG_HOME", str(tmp_path))
    return mount("default", "--refresh", str(REFRESH))


def test_queries_during_200_commits(table, warehouse, mount):
    current = mount(warehouse / "catalog.db", "--refresh", "20ms") / "db/t/current"
    states = [{0: 1}]

    def write():
        for commit in range(1, 201):
            # Every fifth commit replaces all files, so a query that mixed two states would show.
            replaces = commit % 5 == 0
            states.append(({} if replaces else states[-1]) | {commit: commit})
            with table.transaction() as transaction:
                if replaces:
                    transaction.delete("commit >= 0")
                transaction.append(rows(commit, commit))
            if commit % 20 == 0:  # PyIceberg slows down with each snapshot that it keeps.
                table.maintenance.expire_snapshots().by_ids([s.snapshot_id for s in table.snapshots()[:-1]]).commit()

    seen = []
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        while not writer.done():
            seen.append(commits(current))
            assert seen[-1] in states
        writer.result()
    newest = [max(state) for state in seen]
    assert newest == sorted(newest)
    assert len(set(newest)) > 10
    time.sleep(0.1)
    assert commits(current) == {200: 200}
    assert status(current)["errors"] == []


def test_new_names_appear_within_the_refresh(catalog, table, lake):
    first = table.current_snapshot().snapshot_id
    new = [lake / name for name in ["other", "other/u", "db/v", "db/t/branches/b", "db/t/tags/g"]]

    def visible():
        return [(path.exists(), path.parent.exists() and path.name in os.listdir(path.parent)) for path in new]

    assert visible() == [(False, False)] * len(new)
    catalog.create_namespace("other")
    catalog.create_table("other.u", SCHEMA)
    catalog.create_table("db.v", SCHEMA)
    table.append(rows(1, 2))
    visible()  # so that the kernel has just been told what is missing
    table.manage_snapshots().create_branch(first, "b").create_tag(first, "g").commit()
    time.sleep(REFRESH * 1.5)
    assert visible() == [(True, True)] * len(new)
    assert commits(lake / "db/t/current") == {0: 1, 1: 2}
    assert commits(lake / "db/t/branches/b") == {0: 1}


def test_recreated_table_is_a_new_table(catalog, lake):
    old = [*(lake / "db/t/current").iterdir(), *(lake / "db/t/snapshots").iterdir()]
    assert [path.exists() for path in old] == [True, True]
    catalog.drop_table("db.t")
    catalog.create_table("db.t", SCHEMA).append(rows(7, 3))
    time.sleep(REFRESH * 1.5)
    assert commits(lake / "db/t/current") == {7: 3}
    assert [path.exists() for path in old] == [True, False]  # a reader would pass over an absent file
    with pytest.raises(FileNotFoundError):
        old[0].read_bytes()

    catalog.drop_table("db.t")
    time.sleep(REFRESH * 1.5)
    assert not (lake / "db/t").exists()
    assert os.listdir(lake / "db") == []


def test_outage_serves_the_last_state(table, warehouse, lake):
    assert commits(lake / "db/t/current") == {0: 1}
    (warehouse / "catalog.db").rename(warehouse / "away")
    time.sleep(REFRESH * 1.5)
    assert commits(lake / "db/t/current") == {0: 1}
    assert [stale["path"] for stale in status(lake)["stale"]] == [".", "db", "db/t"]
    assert "stale     db/t (last confirmed" in bergfs("status", lake)

    (warehouse / "away").rename(warehouse / "catalog.db")
    table.append(rows(1, 2))
    time.sleep(REFRESH * 1.5)
    assert commits(lake / "db/t/current") == {0: 1, 1: 2}
    assert status(lake)["stale"] == []


def test_long_listing_of_10000_tables_loads_none(table, warehouse, mount):
    db = sqlite3.connect(warehouse / "catalog.db")
    with db:  # Their metadata is missing, so each load would show in the status.
        db.executemany(
            "INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location)"
            " VALUES ('default', 'big', ?, ?)",
            [(f"t{i}", f"{warehouse}/lost.metadata.json") for i in range(10_000)],
        )
    db.close()
    lake = mount(warehouse / "catalog.db")
    listing = subprocess.run(["ls", "-l", "--color=always", lake / "big"], capture_output=True, text=True, check=True)
    assert listing.stdout.count("\ndrwx") == 10_000
    assert status(lake)["errors"] == []

    assert os.listdir(lake / "big/t7/current") == [PLACEHOLDER]
    assert [error["path"] for error in status(lake)["errors"]] == ["big/t7"]
    assert commits(lake / "db/t/current") == {0: 1}
