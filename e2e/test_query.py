"""--where gives the rows that DuckDB gives, --columns and --count agree with them, and tables fit a terminal."""

import datetime
import io
import math
import os
import pty
import subprocess
import termios
import uuid
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import mixed_table
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import BINARY, REPO, TIMEOUT, bergfs
from pyiceberg import types as t
from pyiceberg.schema import Schema
from tablewriter import File, Table, arrow_schema, long_bounds

SAMPLE = REPO / "testdata/warehouse"
NOON = datetime.datetime(2024, 3, 1, 12, tzinfo=datetime.UTC)
TIMES = [NOON + datetime.timedelta(hours=12 * i, microseconds=i % 3) for i in range(-2, 4)]
FLOATS = [-math.inf, -0.0, 0.1, 1.5, 16777216.0, math.inf, math.nan]
COLUMNS: dict[str, tuple[t.IcebergType, list[Any]]] = {
    "qty": (t.IntegerType(), [-(2**31), -2, -1, 0, 1, 2, 2**31 - 1]),
    "big": (t.LongType(), [-(2**63), 0, 2**53, 2**53 + 1, 2**63 - 1]),
    "price": (t.DecimalType(5, 2), [Decimal(text) for text in ("-999.99", "-0.01", "1.50", "1.51", "999.99")]),
    "f": (t.FloatType(), FLOATS),
    "d": (t.DoubleType(), FLOATS),
    "day": (t.DateType(), [at.date() for at in TIMES]),
    "ts": (t.TimestamptzType(), TIMES),
    "local": (t.TimestampType(), [at.replace(tzinfo=None) for at in TIMES]),
    "clock": (t.TimeType(), [at.time() for at in TIMES]),
    "Full Name": (t.StringType(), ["", "O'Brien", "a,b", "eu", "EU", "é", "日本"]),
    "ok": (t.BooleanType(), [True, False]),
    "key": (t.UUIDType(), [uuid.UUID(int=i << 126).bytes for i in range(4)]),
    "raw": (t.BinaryType(), [b"", b"ab", b"\x00\xff"]),
    "who": (t.StructType(t.NestedField(99, "org", t.IntegerType())), [{"org": 7}, {"org": None}, {"org": 8}]),
}
CONDITIONS = """
qty > 1.5; qty >= 1.5; qty < -1.5; qty <= -0.5; qty = 1.5; qty <> 1.5; qty == 2.0; -1 <= QTY; 1.5 > qty; qty = '2'
qty < 3000000000; qty > 3000000000; qty >= -3e9; qty != 3000000000; qty = -2147483648; qty between -1.5 and +1.5
qty in (1, 1.5, null); qty not in (1, 2.5, -2); qty not in (1, null); qty = null; qty is null; qty between 2 and 1
big = 9007199254740993; big > 9223372036854775806.5; big >= -9223372036854775809; big < 1_000
price = 1.5; price > 1.505; price <= -0.005; price < 1000; price >= 1000; price in (1.51, 1.511)
f = 0.1; f <= 0.1; f = 1e-1; f > 1e-1; f = 16777217; f > 1; f < 1e300; f != 1.5; f = 0; f >= 'inf'
d > 1; d >= 0.1; d < 1.5; d between 0 and 2; d = 'NaN'; d <> 'nan'; d < 'nan'; d <= 'nan'; d > 'nan'
d in ('nan', 1.5); d not in ('nan', 1.5); d not in (0.1, 1.5)
day = '2024-03-01'; day > DATE '2024-03-01'; day >= timestamp '2024-03-01 10:00:00'; day = timestamp '2024-03-02'
ts >= '2024-03-02'; ts < date '2024-03-02'; ts = '2024-03-01 13:00:00+01'; ts > TIMESTAMP '2024-03-02 00:00:00.000001'
local <= '2024-03-01T12:00:00'; local > timestamptz '2024-03-01 13:00:00+02'; clock >= time '12:00:00'; clock = '12:00'
"Full Name" = 'O''Brien'; "full name" in ('a,b', ''); "Full Name" > 'eu'; "Full Name" not in ('eu', 'EU')
ok; not ok; ok = TRUE; ok is false; ok <> 1; ok < true
key > '40000000-0000-0000-0000-000000000000'; raw = 'ab'; raw = '\\x00\\xFF'; raw > ''
who.org = 7; WHO."org" IS NULL; who.org is not null and ((id < 20) AND (ok and id between 3 and 99))
"""


@pytest.fixture(scope="module")
def typed(tmp_path_factory: pytest.TempPathFactory) -> tuple[Path, Any]:
    """A table of every value in COLUMNS, in several files and row groups, and its rows."""
    fields = [t.NestedField(i, name, kind) for i, (name, (kind, _)) in enumerate(COLUMNS.items(), 2)]
    schema = Schema(t.NestedField(1, "id", t.LongType()), *fields)
    records = [
        {"id": i} | {name: [*values, None][i % (len(values) + 1)] for name, (_, values) in COLUMNS.items()}
        for i in range(32)
    ]
    rows = pa.Table.from_pylist(records, arrow_schema(schema))
    table = Table(tmp_path_factory.mktemp("query") / "t", schema)
    files = [File(table.root / f"data/{i}.parquet", 16, bounds={1: long_bounds(i, i + 15)}) for i in (0, 16)]
    pq.write_table(rows[:16], files[0].path, row_group_size=1, store_schema=False)
    pq.write_table(rows[16:], files[1].path, store_schema=False)
    table.commit(files)
    table.publish()
    return table.root, rows


def test_where_gives_the_rows_of_duckdb(typed: tuple[Path, Any]) -> None:
    root, rows = typed
    db = duckdb.connect()
    db.execute("SET TimeZone = 'UTC'")
    db.from_arrow(rows).create("t")
    conditions = [c.strip() for line in CONDITIONS.strip().splitlines() for c in line.split(";")]

    def ids(condition: str) -> list[int]:
        return sorted(map(int, bergfs("rows", root, "--where", condition, "--columns=id", "--format=csv").split()[1:]))

    with ThreadPoolExecutor(4) as pool:
        got = dict(zip(conditions, pool.map(ids, conditions), strict=True))
    assert got == {c: [i for (i,) in db.sql(f"SELECT id FROM t WHERE {c} ORDER BY id").fetchall()] for c in conditions}


def test_columns_and_counts_with_every_kind_of_delete(tmp_path: Path) -> None:
    root = tmp_path / "mixed"
    mixed_table.write(root)
    bergfs("export", root, ".", tmp_path / "whole.parquet")
    whole = pq.read_table(tmp_path / "whole.parquet")
    columns = whole.column_names[:0:-1]  # without the first, by which equality deletes select
    assert int(bergfs("rows", root, "--count")) == len(whole)

    condition = f"{whole.column_names[0]} > 10.5"
    want = whole.filter([value > 10.5 for value in whole[0].to_pylist()]).select(columns)
    flags = ("--where", condition, "--columns", ",".join(columns))
    assert 0 < int(bergfs("rows", root, *flags, "--count")) == len(want) < len(whole)
    bergfs("export", root, ".", tmp_path / "out", *flags)
    stream = subprocess.check_output([BINARY, "rows", root, *flags, "--format=parquet"], timeout=TIMEOUT)
    for got in pq.read_table(tmp_path / "out"), pq.read_table(io.BytesIO(stream)):
        assert got.schema == want.schema
        assert sorted(map(str, got.to_pylist())) == sorted(map(str, want.to_pylist()))


@pytest.mark.parametrize("args", [("rows", SAMPLE, "db/events"), ("diff", SAMPLE, "db.orders", "launch..main")])
def test_tables_fit_a_terminal(args: tuple[str | Path, ...]) -> None:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 60))
    with open(ours, "rb", buffering=0) as screen:
        with open(theirs, "w") as terminal:
            env = os.environ | {"NO_COLOR": "1"}
            subprocess.run([BINARY, *args, "--limit=3"], stdout=terminal, env=env, timeout=TIMEOUT)
            print("end", file=terminal, flush=True)
            text = b""
            while not text.endswith(b"end\r\n"):
                text += screen.read(4096)
    assert max(map(len, text.decode().splitlines())) <= 60
    assert b"Left out" in text
