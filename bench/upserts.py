"""What a commit with equality deletes costs the next query, on large files and on a stream of small ones.

ROOT/bench/upsert     equality, and a last commit that deletes 20 rows of the last file
ROOT/exported-upsert  the rows that it leaves
ROOT/bench/stream-N   N commits that each replace 500 random keys, of which the last two have not expired
"""

import dataclasses
import subprocess
import uuid
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import mounted
from pyiceberg import types as t
from pyiceberg.schema import Schema
from tablewriter import EQUALITY_DELETES, File, Table, arrow_schema, long_bounds

from bench import measure
from bench.measure import Answer, Sample, Setup, timed
from bench.warehouse import SCHEMA, Warehouse

LAST_DELETES = 20
KEYS_A_COMMIT = 500
PEER_SECONDS = 30
STREAM_SCHEMA = Schema(t.NestedField(1, "id", t.StringType()), t.NestedField(2, "price", t.DoubleType()))


def run(setup: Setup) -> None:
    measure.heading("After a commit", "Reader / baseline", "Baseline", "First", "Repeated")
    for name, columns in (("all columns", measure.ALL_COLUMNS), ("one column", measure.ONE_COLUMN)):
        if setup.only in f"after a commit, {name}":
            table, plain = _upsert(setup.warehouse)
            measure.select(columns, plain)  # loads the table into the page cache
            rounds = [_after_a_commit(table, plain, columns) for _ in range(setup.runs)]
            seconds, first, repeated = map(median, zip(*rounds, strict=True))
            measure.row(f"DuckDB, {name} / plain Parquet", f"{seconds:.3f} s", f"{first:.2f}", f"{repeated:.2f}")

    measure.heading("A stream of upserts", "Commits", "iceberg-go", "First query", "CPU", "One commit later", "CPU")
    for commits in (max(2, setup.warehouse.sizes.commits // 10), max(2, setup.warehouse.sizes.commits)):
        if setup.only in f"stream of {commits}":
            table = _stream(setup.warehouse, commits)
            want = _newest_rows(table)
            rounds = [_two_queries(table, commits, want) for _ in range(setup.runs)]
            measure.row(
                f"{commits:,}",
                _iceberg_go(table, want),
                *(f"{median(seconds):.2f} s" for seconds in zip(*rounds, strict=True)),
            )


def _after_a_commit(table: Path, plain: Path, columns: str) -> tuple[float, ...]:
    """Returns the baseline's seconds, and as multiples of them two reads by a mount that has read the commit before."""
    baseline = timed(measure.select, columns, plain)
    with mounted(table) as point:
        measure.select(columns, point / "snapshots/2")
        reads = [timed(measure.select, columns, point / "snapshots/3") for _ in range(2)]
    for read in reads:
        measure.agree("after a commit", read.answer, baseline.answer)
    return baseline.seconds, *(read.seconds / baseline.seconds for read in reads)


def _newest_rows(table: Path) -> Answer:
    """Works out the answer from the data files alone, as the last row that was written for each key."""
    files, commit = measure.literal(table / "data/part-*"), r"regexp_extract(filename, '(\d+)\.parquet$', 1)::int"
    rows = f"select arg_max(price, {commit}) as price from read_parquet({files}, filename = true) group by id"
    return measure.sql(f"select {measure.ONE_COLUMN} from ({rows})")


def _iceberg_go(table: Path, want: Answer) -> str:
    """Returns the time of one scan. On a long stream it would go on to take all of the machine's memory."""
    try:
        sample = measure.peer(measure.ICEBERG_GO, "scan", table / "metadata/v1.metadata.json", timeout=PEER_SECONDS)
    except subprocess.TimeoutExpired:
        return f"over {PEER_SECONDS} s"
    measure.agree(table.name, sample.answer, want)
    return f"{sample.seconds:.2f} s"


def _two_queries(table: Path, commits: int, want: Answer) -> tuple[float, ...]:
    """Returns the seconds and bergfs's CPU for each of the last two snapshots."""
    with mounted(table) as point:
        first, later = (_query(point, snapshot) for snapshot in (commits - 1, commits))
    measure.agree(table.name, later.answer, want)
    return first.seconds, first.cpu, later.seconds, later.cpu


def _query(point: Path, snapshot: int) -> Sample:
    def read() -> Answer:
        return measure.select(measure.ONE_COLUMN, point / f"snapshots/{snapshot}")

    before = measure.daemon_cpu(point)
    return dataclasses.replace(timed(read), cpu=measure.daemon_cpu(point) - before)


def _upsert(warehouse: Warehouse) -> tuple[Path, Path]:
    """Returns the table and its plain rows, generating both if they are not there."""
    root, plain = warehouse.root / "bench/upsert", warehouse.root / "exported-upsert"
    if (root / "metadata/version-hint.text").exists():
        return root, plain
    *untouched, last = sorted(warehouse.plain("equality").iterdir())
    plain.mkdir(exist_ok=True)
    for path in untouched:
        (plain / path.name).unlink(missing_ok=True)  # left by an interrupted run
        (plain / path.name).hardlink_to(path)
    rows, group_rows = pq.read_table(last), pq.read_metadata(last).row_group(0).num_rows
    pq.write_table(rows[:-LAST_DELETES], plain / last.name, group_rows, compression="zstd", store_schema=False)

    table, data = Table(root, SCHEMA), []
    for path in sorted(warehouse.plain("clean").iterdir()):
        ids = pq.read_table(path, columns=["id"])["id"].to_numpy()
        data.append(File(path, len(ids), bounds={1: long_bounds(ids.min(), ids.max())}))
    keys = sorted((warehouse.table("equality") / "data").iterdir())
    table.commit(data)
    table.commit([File(p, pq.read_metadata(p).num_rows, EQUALITY_DELETES, extra={"equality_ids": [1]}) for p in keys])
    table.commit([table.equality_deletes("last", "id", rows["id"][-LAST_DELETES:].to_pylist())])
    table.publish()
    return root, plain


def _stream(warehouse: Warehouse, commits: int) -> Path:
    """Returns the table, generating it if it is not there. A key is written twice on average."""
    root = warehouse.root / f"bench/stream-{commits}"
    if (root / "metadata/version-hint.text").exists():
        return root
    rng, table = np.random.default_rng(0), Table(root, STREAM_SCHEMA)
    every_key = pa.array(str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(commits * KEYS_A_COMMIT // 2))
    for number in range(1, commits + 1):
        keys = every_key.take(rng.choice(len(every_key), KEYS_A_COMMIT, replace=False))
        rows = pa.table([keys, rng.random(len(keys))], schema=arrow_schema(STREAM_SCHEMA))
        path = root / f"data/part-{number}.parquet"
        pq.write_table(rows, path, compression="zstd", store_schema=False)
        deletes = table.equality_deletes(str(number), "id", keys.to_pylist())
        table.commit([File(path, len(rows))], [deletes], expired=number < commits - 1)
    table.publish()
    return root
