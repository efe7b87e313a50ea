"""`bergfs log --where` for one row, against the DuckDB query over a mount's changes/ that answers the same question.

ROOT/bench/history-N  N commits that each add new rows, and replace some recent ones by key
"""

import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import bergfs, mounted
from pyiceberg import types as t
from pyiceberg.schema import Schema
from tablewriter import File, Table, arrow_schema, long_bounds

from bench import measure
from bench.measure import Answer, Sample, Setup
from bench.warehouse import Warehouse

NEW_ROWS, REPLACED_ROWS = 500, 50  # in each commit
RECENT_COMMITS = 5  # whose rows a commit may replace
SCHEMA = Schema(t.NestedField(1, "id", t.LongType()), t.NestedField(2, "price", t.DoubleType()))


def run(setup: Setup) -> None:
    commits = max(2 * RECENT_COMMITS, setup.warehouse.sizes.commits // 2)
    table, key = _table(setup.warehouse, commits), _followed_key(commits)
    files = list((table / "data").iterdir())
    measure.heading(f"The history of a row in {commits:,} commits", "Way", "Time", "CPU", "Data and delete files read")
    results = []
    for name, ask, runs in (("`bergfs log --where`", _log, setup.runs), ("DuckDB over `changes/`", _glob, 1)):
        for file in files:
            os.utime(file, (0, file.stat().st_mtime))  # The kernel then records the next read, even under relatime.
        samples = [ask(table, key) for _ in range(runs)]
        read = sum(file.stat().st_atime > 0 for file in files)
        seconds, cpu = median(s.seconds for s in samples), median(s.cpu for s in samples)
        counted = f"{read:,} of {len(files):,}" if read else "not recorded under noatime"
        measure.row(name, f"{seconds:.2f} s", f"{cpu:.2f} s", counted)
        results.append(Sample(samples[0].answer, seconds, cpu=cpu))
    ours, theirs = results
    measure.agree("the history of a row", ours.answer, theirs.answer)
    measure.row("Ratio", f"{ours.seconds / theirs.seconds:.3f}", f"{ours.cpu / theirs.cpu:.3f}", "")


def _flatten(changes: list[tuple[int, bool, float]]) -> Answer:
    """Takes each row that a commit added or removed as the commit's id, whether it was added, and its price."""
    if not changes:
        raise SystemExit("the row has no history")
    return [value for change in sorted(changes) for value in change]


def _timed(work: Callable[[], Answer], other_cpu: Callable[[], float] = lambda: 0) -> Sample:
    """Counts the CPU time of this process, of the children that end meanwhile, and any other."""
    before = sum(os.times()[:4]) + other_cpu()
    sample = measure.timed(work)
    return Sample(sample.answer, sample.seconds, cpu=sum(os.times()[:4]) + other_cpu() - before)


def _log(table: Path, key: int) -> Sample:
    def ask() -> Answer:
        commits = json.loads(bergfs("log", table, "--where", f"id = {key}", "--json", "--cache-dir", cache))
        return _flatten(
            [
                (int(commit["snapshot_id"]), side == "after", change[side]["price"])
                for commit in commits
                for change in commit["changes"]
                for side in ("before", "after")
                if change[side]
            ]
        )

    with tempfile.TemporaryDirectory() as cache:
        return _timed(ask)


def _glob(table: Path, key: int) -> Sample:
    def ask() -> Answer:
        sides = ", ".join(measure.parquet(point / "changes/*" / side) for side in ("added", "removed"))
        query = f"""select split_part(parse_path(filename)[-3], '..', 2)::bigint, parse_path(filename)[-2] = 'added',
                    price from read_parquet([{sides}], union_by_name = true, filename = true) where id = {key}"""
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as db:
            db.execute("set enable_progress_bar = false")
            return _flatten(db.sql(query).fetchall())

    with mounted(table) as point:
        return _timed(ask, lambda: measure.daemon_cpu(point))


def _followed_key(commits: int) -> int:
    """Returns the id that the middle commit adds first. Each of the next two replaces it."""
    return commits // 2 * NEW_ROWS


def _table(warehouse: Warehouse, commits: int) -> Path:
    """Returns the table, generating it if it is not there."""
    root = warehouse.root / f"bench/history-{commits}"
    if (root / "metadata/version-hint.text").exists():
        return root
    rng, table, key = np.random.default_rng(0), Table(root, SCHEMA), _followed_key(commits)
    for number in range(commits):
        first = number * NEW_ROWS
        recent = np.arange(max(0, first - RECENT_COMMITS * NEW_ROWS), first)
        replaced = rng.permutation(recent)[:REPLACED_ROWS]
        if key < first <= key + 2 * NEW_ROWS:
            replaced = np.union1d(replaced, [key])
        ids = np.concatenate([replaced, np.arange(first, first + NEW_ROWS)])
        path = root / f"data/part-{number}.parquet"
        rows = pa.table([ids, rng.random(len(ids))], schema=arrow_schema(SCHEMA))
        pq.write_table(rows, path, compression="zstd", store_schema=False)
        manifests = [[File(path, len(ids), bounds={1: long_bounds(ids.min(), ids.max())})]]
        if len(replaced):
            deletes = table.equality_deletes(str(number), "id", replaced.tolist())
            deletes.bounds = {1: long_bounds(replaced.min(), replaced.max())}
            manifests.append([deletes])
        table.commit(*manifests)
    table.publish()
    return root
