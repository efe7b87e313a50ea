"""A table of a few rows in two files, with deletes."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from harness import Row
from pyiceberg import types as t
from pyiceberg.schema import Schema
from tablewriter import File, Table, arrow_schema

SCHEMA = Schema(t.NestedField(1, "id", t.LongType()), t.NestedField(2, "name", t.StringType()))

# Snapshot 1 has the ids 0 to 4, snapshot 2 adds 5 to 9, and snapshot 3 deletes two.
DELETED = [1, 3]
LIVE = [key for key in range(10) if key not in DELETED]


def rows(root: Path, ids: list[int] | range = LIVE) -> list[Row]:
    """Each row names its table, so that another table's rows cannot pass for it."""
    return [{"id": key, "name": f"{root.parent.name}/{root.name} {key}"} for key in ids]


def write(root: Path) -> None:
    table = Table(root, SCHEMA)
    files = []
    for name, ids in ("first", range(5)), ("second", range(5, 10)):
        files.append(File(root / f"data/{name}.parquet", len(ids)))
        pq.write_table(pa.Table.from_pylist(rows(root, ids), arrow_schema(SCHEMA)), files[-1].path, store_schema=False)
        table.commit(files[-1:])
    table.commit([table.position_deletes(files[0], DELETED)])
    table.publish()
