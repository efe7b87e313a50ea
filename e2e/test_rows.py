"""What `rows` and `export` write has the rows and the types of the mount, and is never taken for more than it is."""

import csv
import datetime
import io
import json
import pty
import shutil
import subprocess
import uuid
from decimal import Decimal

import duckdb
import mixed_table
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq
import pytest
import variant_table
from harness import BINARY, READERS, REPO, TIMEOUT, bergfs, comparable, mounted
from pyiceberg import types as t
from pyiceberg.schema import Schema
from tablewriter import File, Table, arrow_schema

SAMPLE = REPO / "testdata/warehouse"
PARSERS = {
    "arrow": lambda data: pa.ipc.open_stream(data).read_all(),
    "parquet": lambda data: pq.read_table(io.BytesIO(data)),
}

TEXT_READERS = {
    "csv": (pd.read_csv, pl.read_csv, pa.csv.read_csv, lambda path: duckdb.read_csv(str(path)).fetchall()),
    "jsonl": (pa.json.read_json, pl.read_ndjson, lambda path: duckdb.read_json(str(path)).fetchall()),
}

_PAIR = t.StructType(
    t.NestedField(12, "n", t.IntegerType(), required=True),
    t.NestedField(13, "words", t.ListType(14, t.StringType(), element_required=False)),
)
TYPED = Schema(
    t.NestedField(1, "id", t.LongType(), required=True),
    t.NestedField(2, "key", t.UUIDType()),
    t.NestedField(3, "at", t.TimestamptzNanoType()),
    t.NestedField(4, "clock", t.TimeType()),
    t.NestedField(5, "day", t.DateType()),
    t.NestedField(6, "code", t.FixedType(3)),
    t.NestedField(7, "amount", t.DecimalType(38, 9)),
    t.NestedField(8, "pairs", t.ListType(11, _PAIR, element_required=False)),
    t.NestedField(9, "ratio", t.FloatType()),
    t.NestedField(10, "local", t.TimestampType()),
    t.NestedField(15, "local_ns", t.TimestampNanoType()),
    t.NestedField(16, "cents", t.DecimalType(18, 2)),
)
TYPED_ROWS = 10_000  # several batches, which end inside the pages of the lists


def typed_row(i):
    pairs = [None if j == 2 else {"n": j, "words": [None, [], ["a", None, "é"]][(i + j) % 3]} for j in range(i % 5)]
    values = {
        "key": uuid.UUID(int=i << 100).bytes,
        "at": 1_700_000_000_000_000_001 + i,
        "clock": datetime.time(i % 24, microsecond=i),
        "day": datetime.date.fromordinal(715_000 + i),
        "code": i.to_bytes(3),
        "amount": Decimal(i - 50).scaleb(i % 30 - 9),
        "pairs": pairs,
        "ratio": i / 4,
        "local": -i,
        "local_ns": i - 5,
        "cents": Decimal(50 - i**4).scaleb(-2),
    }
    return {"id": i} | {name: None if (i + n) % 7 == 0 else v for n, (name, v) in enumerate(values.items())}


def commit(table, *parts):
    files = [File(table.root / f"data/{i}.parquet", len(rows)) for i, rows in enumerate(parts)]
    for file, rows in zip(files, parts, strict=True):
        pq.write_table(rows, file.path, data_page_size=3000, store_schema=False)
    table.commit(files)
    table.publish()


def run(*args, stdout=subprocess.PIPE):
    return subprocess.run([BINARY, *args], stdout=stdout, stderr=subprocess.PIPE, timeout=TIMEOUT)


def printed(format_, *args):
    done = run("rows", *args, "--format", format_)
    assert done.returncode == 0, done.stderr
    table = PARSERS[format_](done.stdout)
    table.validate(full=True)
    return table


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """Three tables, their mount, and the live rows of the one that has deletes."""
    root = tmp_path_factory.mktemp("lake")
    live = mixed_table.write(root / "db/mixed")
    typed = Table(root / "db/typed", TYPED)
    rows = pa.Table.from_pylist([typed_row(i) for i in range(TYPED_ROWS)], arrow_schema(TYPED))
    typed.version = 3
    commit(typed, rows)
    variant_table.write(root / "db/variant", "geography(EPSG:4326, karney)")
    with mounted(root) as point:
        yield root, point, live


@pytest.mark.parametrize("format_", PARSERS)
@pytest.mark.parametrize(
    "path", ["mixed/current", "mixed/current/packed", "typed/current", "typed/current/where/id.lt.0"]
)
def test_rows_and_types_are_those_of_the_mount(lake, format_, path):
    root, point, _ = lake
    got, want = printed(format_, root, f"db/{path}"), pq.read_table(point / "db" / path)
    assert got.schema == want.schema
    assert [field.metadata for field in got.schema] == [field.metadata for field in want.schema]
    assert got.equals(want)


def test_variants_and_shapes_keep_their_types(lake, tmp_path):
    root, point, _ = lake
    stream = printed("arrow", root, "db/variant")
    assert stream.to_pylist() == pq.read_table(point / "db/variant/current").to_pylist()
    variant, shape = (stream.field(name).metadata for name in "vg")
    assert variant[b"ARROW:extension:name"] == b"arrow.parquet.variant"
    assert shape[b"ARROW:extension:name"] == b"geoarrow.wkb"
    parameters = json.loads(shape[b"ARROW:extension:metadata"])
    assert (parameters["edges"], parameters["crs"]["id"]["code"]) == ("karney", 4326)

    bergfs("export", root, "db/variant", tmp_path / "a.parquet")
    assert variant_table.documents(tmp_path) == list(variant_table.LIVE.items())
    assert pq.read_metadata(tmp_path / "a.parquet").schema.equals(
        pq.read_metadata(next((point / "db/variant/current").iterdir())).schema
    )
    for format_ in PARSERS:
        plain = printed(format_, root, "db/variant", "--plain-types")
        assert {row["id"]: json.loads(row["v"]) for row in plain.to_pylist()} == variant_table.LIVE


@pytest.mark.parametrize("format_", PARSERS)
@pytest.mark.parametrize("limit", [0, 4097])
def test_the_limit_on_one_file(lake, format_, limit):
    root, point, _ = lake
    (file,) = (point / "db/typed/current").iterdir()
    assert printed(format_, root, file.relative_to(point), "-n", str(limit)).equals(pq.read_table(file)[:limit])


def test_text_keeps_its_order_across_batches(lake):
    rows = [json.loads(line) for line in bergfs("rows", lake[0], "db/typed", "--format", "jsonl").splitlines()]
    assert [(row["id"], row["pairs"]) for row in rows] == [(i, typed_row(i)["pairs"]) for i in range(TYPED_ROWS)]


def test_each_reader_reads_one_exported_file(lake, tmp_path):
    root, _, live = lake
    for name in ("a.parquet", "a.arrow", "a.arrows", "a.csv"):
        bergfs("export", root, "db/mixed", tmp_path / name)
    assert comparable(pq.read_table(tmp_path / "a.parquet").to_pylist()) == comparable(live)
    footer = pq.read_metadata(tmp_path / "a.parquet")
    assert (footer.num_row_groups, footer.row_group(0).column(0).compression) == (1, "ZSTD")

    want = [(len(live), sum(row["total"] or 0 for row in live))]
    frames = [pl.read_parquet(tmp_path / "a.parquet"), pl.read_ipc(tmp_path / "a.arrow")]
    for frame in (*frames, pl.read_ipc_stream(tmp_path / "a.arrows")):
        assert frame.select(pl.len(), pl.sum("total")).rows() == want
    with duckdb.connect() as db, pa.ipc.open_stream(tmp_path / "a.arrows") as stream:
        for relation in (db.read_parquet(str(tmp_path / "a.parquet")), db.from_arrow(stream)):
            assert relation.aggregate("count(*), sum(total)").fetchall() == want
    with (tmp_path / "a.csv").open() as text:
        assert sorted(int(row["id"]) for row in csv.DictReader(text)) == sorted(row["id"] for row in live)


@pytest.mark.parametrize("format_", PARSERS)
def test_binary_formats_refuse_a_terminal(format_):
    ours, theirs = pty.openpty()
    with open(ours), open(theirs) as terminal:
        for args in (("rows", SAMPLE, "db/orders"), ("export", SAMPLE, "db/orders", "-")):
            done = run(*args, "--format", format_, stdout=terminal)
            assert done.returncode == 2
            assert b"is binary" in done.stderr


@pytest.mark.parametrize("lost", [0, 1, 2])
def test_output_that_fails_part_way_is_refused(tmp_path, lost):
    schema = Schema(t.NestedField(1, "id", t.LongType()))
    table = Table(tmp_path / "t", schema)
    commit(table, *(pa.table({"id": [i]}, arrow_schema(schema)) for i in range(3)))
    order = [json.loads(line)["id"] for line in bergfs("rows", table.root, "--format", "jsonl").splitlines()]
    for file in table.root.glob("**/*.parquet"):
        if pq.read_table(file)["id"].to_pylist() == [order[lost]]:
            file.unlink()
    if lost:  # What lies beyond the limit is not read.
        assert printed("arrow", table.root, "-n", str(lost))["id"].to_pylist() == order[:lost]
    for format_, polars_read in (("arrow", pl.read_ipc_stream), ("parquet", pl.read_parquet)):
        done = run("rows", table.root, "--format", format_)
        assert done.returncode == 1
        assert b"no such file" in done.stderr
        with pytest.raises((pa.ArrowInvalid, OSError)):
            PARSERS[format_](done.stdout)
        with pytest.raises((pl.exceptions.PolarsError, OSError)):
            polars_read(io.BytesIO(done.stdout))
    for format_, readers in TEXT_READERS.items():
        with (out := tmp_path / f"out.{format_}").open("wb") as file:
            assert run("export", table.root, ".", "-", "--format", format_, stdout=file).returncode == 1
        for read in readers:
            with pytest.raises((ValueError, duckdb.Error, pl.exceptions.PolarsError)):
                read(out)


@pytest.mark.parametrize("reader", READERS)
def test_readers_pass_over_the_record_and_stop_at_the_marker(tmp_path, reader):
    """The Go tests of internal/cli/export show that a kill leaves one of these states."""
    read, out = READERS[reader], tmp_path / "out"
    bergfs("export", SAMPLE, "db/orders/tags/launch", out)
    assert len(list(read(out))) == 80

    (out / ".bergfs-export/INCOMPLETE").write_text("An export is running.\n")
    (out / ".bergfs-export/staged").mkdir()
    shutil.copy(next(out.glob("*.parquet")), out / ".bergfs-export/staged/0")
    if reader == "polars":  # It looks into hidden directories.
        with pytest.raises(pl.exceptions.PolarsError):
            read(out)
    else:
        assert len(list(read(out))) == 80

    (out / ".bergfs-export/INCOMPLETE").rename(out / "INCOMPLETE-run-bergfs-export-again.parquet")
    shutil.rmtree(out / ".bergfs-export/staged")
    with pytest.raises((pa.ArrowInvalid, duckdb.Error, pl.exceptions.PolarsError)):
        read(out)

    bergfs("export", SAMPLE, "db/orders", out, "--sync")
    assert len(list(read(out))) == len(printed("arrow", SAMPLE, "db/orders"))
